//! Dart, through its VM service on loopback.
//!
//! Each VM writes the service's address to a pipe in our private folder, and its isolates wait at
//! their start. A supervisor gives each isolate group a probe, and lets everything else go on.

mod announcements;
mod command;
mod debugger;
mod probe;
mod protocol;
mod service;
mod supervisor;
mod watchdog;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use supervisor::IsolateSupervisor;
use tenure_recorder::DumpEvent;
use tenure_recording::files;
use watchdog::Watchdog;
pub use watchdog::guard_dart;

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::runtime::{About, Feature, Runtime};
use crate::session::LaunchPlan;
use crate::unrecorded::{CommandLine, Descendant};

/// No recording has such a name, so no other dump has.
const OUT_OF_MEMORY: &str = "dart+oom";
const FLAGS: [&str; 4] = [
    // Otherwise the service prints its address, token and all, on standard output.
    "-DSILENT_VM_SERVICE=true",
    "--enable-vm-service=0/127.0.0.1",
    "--no-dds",
    "--pause-isolates-on-start",
];
/// Room for about 240,000 samples between two reads.
const TRACE_FLAGS: [&str; 2] = ["--profiler", "--sample_buffer_duration=16"];

pub struct Dart;

impl Runtime for Dart {
    fn about(&self) -> About {
        About {
            name: "Dart",
            versions: Some("3"),
            executables: &["dart", "dartvm", "dartaotruntime"],
            scripts: &[(&["dart"], &["dart", "run"])],
            features: &[Feature::TraceClass],
            ..About::default()
        }
    }

    fn prepare(&self, plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
        if command::is_recordable(plan, host)? { open_service(plan, host) } else { Ok(()) }
    }

    fn program(&self, command: &CommandLine) -> Option<String> {
        match command.first()? {
            "test" => Some(command.script(None)),
            "run" => Some(command.script(Some(command.second()?))),
            // Its compiler and other tools are snapshots in its own folder.
            word if word.contains("/bin/snapshots/") => None,
            word => {
                (word.ends_with(".dart") || word.contains('/')).then(|| command.script(Some(word)))
            }
        }
    }

    fn check_agent_loads(&self, process: &Descendant) -> Result<(), String> {
        let why = "Dart is recorded only if it is the command itself";
        process.has_our_option()?.then_some(()).ok_or(why.into())
    }
}

fn open_service(plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
    let pipe = host.private("dart");
    let made = announcements::make_pipe(&pipe).and_then(|()| announcements::addresses(&pipe));
    let announcements = made.map_err(Error::setup("make a pipe"))?;
    let watchdog = Watchdog::start(&pipe, host).map_err(Error::setup("start a watchdog"))?;
    let supervisor = Arc::new(IsolateSupervisor::new(host.clone(), watchdog));

    let mut flags = Vec::from(FLAGS.map(OsString::from));
    flags.push(with_path("--write-service-info=", &pipe));
    let wants = |event| host.settings.dump_on.has(event);
    if wants(DumpEvent::OutOfMemory) || wants(DumpEvent::Exit) {
        let dump = host.scratch.join(files::part_name(OUT_OF_MEMORY));
        flags.push(with_path("--heap_snapshot_on_oom=", &dump));
    }
    if !host.settings.trace_classes.is_empty() {
        flags.extend(TRACE_FLAGS.map(OsString::from));
    }
    plan.words.splice(1..1, flags);

    let shared = Arc::clone(&supervisor);
    thread::spawn(move || {
        for address in announcements {
            let supervisor = Arc::clone(&shared);
            thread::spawn(move || supervisor.add_vm(&address));
        }
    });
    plan.afterwards.push(Box::new(move || supervisor.close()));
    Ok(())
}

fn with_path(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
