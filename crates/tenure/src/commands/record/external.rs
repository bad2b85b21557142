//! Recording a program that runs in a process of its own.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use tenure_recorder::{DumpEvent, DumpOn, StatsConsumer};
use tenure_recording::files;
use tenure_runtimes::{Outcome, Session, Settings};

use super::closing;
use super::folder::Folder;
use super::on_dump::OnDump;
use super::profiles::Profiles;
use super::stats_stream::StatsStream;
use super::status::Status;
use crate::cli::record::{Attach, Common, Dump, Record};
use crate::error::{Error, Result};
use crate::{output, text};

pub fn record(args: &Record) -> Result<ExitCode> {
    let command = Path::new(&args.command[0]);
    let lua_only = [
        (args.trace, "--trace"),
        (args.verify, "--verify"),
        (args.memory_limit.is_some(), "--memory-limit"),
    ];
    if let Some((_, flag)) = lua_only.iter().find(|(given, _)| *given) {
        return Err(Error::on("record", command)(format!("{flag} works only for Lua programs")));
    }
    if args.dump_format.is_some() {
        output::notice("--dump-format is for Lua; other runtimes write their own format");
    }
    if args.track {
        output::notice(
            "--track takes a stack for every object: expect about ten times the run time",
        );
    }
    let settings = Settings {
        track: args.track,
        trace_classes: args.trace_class.clone(),
        ..settings(&args.common, args.dump_on.as_ref())
    };
    let (folder, outcome, on_dump) =
        run(&args.common, &program_of(&args.command), settings, |session| {
            session.record(&args.command).map_err(|error| match error {
                tenure_runtimes::Error::Spawn { .. } => Error::Runtime(error),
                _ => Error::on("record", command)(error),
            })
        })?;
    match outcome.why_empty {
        Some(why) => {
            output::notice(&format!("nothing was recorded of {}: {why}", command.display()))
        }
        None if args.common.quiet => closing::warn_of_unrecorded(&folder),
        None => closing::report(&folder),
    }
    on_dump.finish();
    let aborted =
        outcome.status.is_some_and(|status| status.signal() == Some(Signal::ABORT.as_raw()));
    let wants_oom = args.dump_on.as_ref().is_some_and(|on| on.has(DumpEvent::OutOfMemory));
    if aborted && !args.common.quiet && !wants_oom {
        output::notice(
            "the program aborted. If it ran out of memory, --dump-on oom dumps at that moment",
        );
    }
    Ok(end_as(outcome.status.unwrap_or_default()))
}

pub fn attach(args: &Attach) -> Result<()> {
    let Some(pid) = args.pid else { return list("attach") };
    let (folder, _, on_dump) = watch(pid, args)?;
    if !args.common.quiet {
        closing::report(&folder);
    }
    on_dump.finish();
    Ok(())
}

pub fn list(command: &str) -> Result<()> {
    output::text(&text::processes(&tenure_runtimes::attachable(), command))
}

/// Attaches for just long enough to take a dump.
pub fn dump_once(pid: u32, args: &Dump) -> Result<PathBuf> {
    let common =
        Common { stable_ids: args.stable_ids, output: args.output.clone(), ..Common::default() };
    let args =
        Attach { pid: Some(pid), duration: Some(Duration::ZERO), dump_on: Some(at_exit()), common };
    let (folder, outcome, _) = watch(pid, &args)?;
    let dumps = outcome.recordings.iter().flat_map(|recording| files::dumps_beside(recording));
    let name = dumps
        .chain(outcome.dumps.clone())
        .next()
        .and_then(|dump| Some(dump.file_name()?.to_owned()));
    let failed = || Error::Process { action: "dump", pid, cause: "no dump was written".into() };
    name.map(|name| folder.shown.join(name)).ok_or_else(failed)
}

fn at_exit() -> DumpOn {
    "exit".parse().expect("it is an event")
}

fn watch(pid: u32, args: &Attach) -> Result<(Folder, Outcome, OnDump)> {
    let dump_on = args.dump_on.clone().unwrap_or_else(at_exit);
    let usual = settings(&args.common, args.dump_on.as_ref());
    let settings = Settings { dump_on, is_attached: true, ..usual };
    let failed = |cause: String| Error::Process { action: "attach to", pid, cause };
    let (folder, outcome, on_dump) =
        run(&args.common, &format!("process-{pid}"), settings, |session| {
            session.attach(pid, args.duration).map_err(|error| failed(error.to_string()))
        })?;
    match outcome.why_empty {
        Some(_) => Err(failed("interrupted before it answered".into())),
        None => Ok((folder, outcome, on_dump)),
    }
}

fn settings(common: &Common, dump_on: Option<&DumpOn>) -> Settings {
    Settings {
        dump_on: dump_on.cloned().unwrap_or_default(),
        events_are_named: dump_on.is_some(),
        is_attached: false,
        stable_ids: common.stable_ids,
        dump_limit: common.dump_limit.map(|limit| limit.0),
        compresses: common.compress,
        pause_budget: common.pause_budget,
        sample_interval: common.sample_interval,
        totals: common.totals,
        track: false,
        trace_classes: Vec::new(),
    }
}

fn run(
    common: &Common,
    program: &str,
    settings: Settings,
    drive: impl FnOnce(Session) -> Result<Outcome>,
) -> Result<(Folder, Outcome, OnDump)> {
    crate::destination::survive_size_limit();
    let stream = common.stats_stream.as_deref().map(StatsStream::open).transpose()?;
    let stats = stream.map(|stream| Box::new(stream) as Box<dyn StatsConsumer>);
    let folder = Folder::make(common.output.as_deref(), program)?;
    let on_dump = OnDump::start(common.on_dump.clone());
    let profiles = Profiles::start(common.pprof_every, folder.absolute.clone(), on_dump.queue());
    let status = Arc::new(Status::new(common.quiet, on_dump.queue()));
    let outcome = Session::new(&folder.absolute, settings, stats, status)
        .map_err(Error::Runtime)
        .and_then(drive);
    profiles.finish();
    folder.remove_if_unused();
    Ok((folder, outcome?, on_dump))
}

/// The script, if the command names one.
fn program_of(command: &[OsString]) -> String {
    let is_script =
        |word: &&OsString| Path::new(word).extension().is_some() && Path::new(word).is_file();
    command.iter().find(is_script).unwrap_or(&command[0]).to_string_lossy().into_owned()
}

/// Whoever started us sees what they would have seen of the program, a fatal signal included.
fn end_as(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // The program's core file is the one that matters.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        tenure_runtimes::die_of(signal);
    }
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
