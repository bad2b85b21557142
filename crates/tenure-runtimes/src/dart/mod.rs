//! Dart, through its VM service on loopback.
//!
//! Each VM writes the service's address to a pipe in our private folder, and its isolates wait at
//! their start. An usher gives each isolate group a probe, and lets everything else go on.

mod announcements;
mod command;
mod debugger;
mod guardian;
mod heap;
mod protocol;
mod service;
mod usher;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use announcements::Announcements;
use command::Verdict;
use guardian::Guardian;
pub use guardian::guard_dart;
use tenure_recorder::DumpEvent;
use usher::Host;

use crate::error::{Error, Result};
use crate::session::Plan;
use crate::venue::Venue;

const OUT_OF_MEMORY: &str = "oom.part";
const FLAGS: [&str; 4] = [
    // Otherwise the service prints its address, token and all, on standard output.
    "-DSILENT_VM_SERVICE=true",
    "--enable-vm-service=0/127.0.0.1",
    "--no-dds",
    "--pause-isolates-on-start",
];
/// Room for about 240,000 samples between two reads.
const TRACE_FLAGS: [&str; 2] = ["--profiler", "--sample_buffer_duration=16"];

pub fn prepare(plan: &mut Plan, venue: &Venue) -> Result<()> {
    match command::judge(plan) {
        Verdict::NotDart => return Ok(()),
        Verdict::Clashes(why) => return Err(Error::Unsupported(why)),
        Verdict::Unfit(why) => {
            venue.turn_away(&plan.program().to_string_lossy(), None, why);
            return Ok(());
        }
        Verdict::Fit => {}
    }
    let pipe = venue.private("dart");
    let announcements = Announcements::create(&pipe).map_err(Error::setup("make a pipe"))?;
    let guardian = Guardian::start(&pipe, venue).map_err(Error::setup("start a guardian"))?;
    let host = Arc::new(Host::new(venue.clone(), guardian));

    let mut flags = Vec::from(FLAGS.map(OsString::from));
    flags.push(with_path("--write-service-info=", &pipe));
    let wants = |event| venue.settings.dump_on.has(event);
    if wants(DumpEvent::OutOfMemory) || wants(DumpEvent::Exit) {
        flags.push(with_path("--heap_snapshot_on_oom=", &venue.scratch.join(OUT_OF_MEMORY)));
    }
    if !venue.settings.trace_classes.is_empty() {
        flags.extend(TRACE_FLAGS.map(OsString::from));
    }
    plan.words.splice(1..1, flags);

    let greeter = Arc::clone(&host);
    thread::spawn(move || {
        for address in announcements {
            let host = Arc::clone(&greeter);
            thread::spawn(move || host.receive(&address));
        }
    });
    plan.afterwards.push(Box::new(move || host.close()));
    Ok(())
}

fn with_path(flag: &str, path: &Path) -> OsString {
    [flag.as_ref(), path.as_os_str()].into_iter().collect()
}
