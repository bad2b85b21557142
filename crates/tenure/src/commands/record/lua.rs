//! Recording a Lua program, which runs inside this process.

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use tenure_lua::{Settings, Verification};
use tenure_recorder::{DumpError, DumpFormat, Error as RecorderError, Level, Options, Recorder};
use tenure_runtimes::{Scanner, UnrecordedList};

use super::closing;
use super::folder::Folder;
use super::lua_command::LuaCommand;
use super::on_dump::OnDump;
use super::profiles::Profiles;
use super::stats_stream::StatsStream;
use crate::cli::record::{self as cli, Record};
use crate::error::{Error, Result};
use crate::output;
use crate::text::units::count;

pub fn record(args: &Record, launch: LuaCommand) -> Result<ExitCode> {
    let command = match tenure_lua::Command::parse(&launch.words) {
        Ok(command) => command,
        Err(error) => {
            output::aside(&format!("{}: {error}\n", launch.words[0].display()));
            return Ok(ExitCode::FAILURE);
        }
    };
    let for_others = [
        (args.track, "--track"),
        (!args.trace_class.is_empty(), "--trace-class"),
        (args.common.totals, "--totals"),
        (args.common.sample_interval.is_some(), "--sample-interval"),
    ];
    for (_, flag) in for_others.iter().filter(|(given, _)| *given) {
        output::notice(&format!(
            "{flag} changes nothing for Lua, whose every allocation is recorded"
        ));
    }
    if args.common.compress {
        output::notice("--compress is for other runtimes, whose dumps are written while they run");
    }
    let program = command.script().unwrap_or_else(|| "lua".into());
    let stream = args.common.stats_stream.as_deref().map(StatsStream::open).transpose()?;
    let folder = Folder::make(args.common.output.as_deref(), &program)?;
    let mut options = options(args, program, folder.shown.clone());
    if let Some(stream) = stream {
        options = options.stats(stream);
    }
    let sink = tenure_recorder::Folder::new(&folder.absolute)
        .map_err(Error::on("record into", &folder.shown))?;
    let recorder = Recorder::with_sink(options, &folder.name, sink)
        .map_err(Error::on("record into", &folder.shown))?;

    let on_dump = OnDump::start(args.common.on_dump.clone());
    let profiles =
        Profiles::start(args.common.pprof_every, folder.absolute.clone(), on_dump.queue());
    let (dumps, queue) = (folder.absolute.clone(), on_dump.queue());
    let settings = Settings {
        verify: args.verify,
        trace: args.trace,
        bounds_pauses: args.dump_on.is_none(),
        memory_limit: args.memory_limit.map(|limit| limit.0),
        more_paths: launch.more_paths,
        on_dump: Some(Rc::new(move |event, written| {
            let failed =
                |error: &DumpError| output::notice(&format!("no {} dump: {error}", event.name()));
            written
                .inspect_err(failed)
                .ok()
                .map(|name| dumps.join(name))
                .inspect(|dump| queue.add(dump))
        })),
        ..Settings::default()
    };
    let mut unrecorded = UnrecordedList::new(&folder.absolute);
    let scanner = Scanner::start(None, move |found| {
        if let Err(error) = unrecorded.presume(found) {
            output::notice(&format!("cannot list an unrecorded process: {error}"));
        }
    });
    let outcome = tenure_lua::run(&command, &settings, recorder);

    let status = ExitCode::from(outcome.status as u8);
    if matches!(outcome.recording, Err(RecorderError::Forked)) {
        // Their threads are the parent's.
        std::mem::forget((scanner, profiles, on_dump));
        return Ok(status);
    }
    drop(scanner);
    profiles.finish();
    if args.common.quiet {
        closing::warn_of_unrecorded(&folder);
    } else if outcome.started {
        closing::report(&folder);
    }
    on_dump.finish();
    tenure_lua::die_if_terminated();
    let verified =
        outcome.verification.is_none_or(|verification| report_verification(&verification));
    Ok(if verified { status } else { ExitCode::FAILURE })
}

fn options(args: &Record, program: String, folder: PathBuf) -> Options {
    let level = if args.trace { Level::Trace } else { Level::Exact };
    let options = Options::new(tenure_lua::RUNTIME, program, level)
        .dump_on(args.dump_on.clone().unwrap_or_default())
        .dump_format(match args.dump_format {
            Some(cli::DumpFormat::Heapsnapshot) | None => DumpFormat::HeapSnapshot,
            Some(cli::DumpFormat::Hprof) => DumpFormat::Hprof,
        })
        .on_failure(move |error| {
            output::notice(&format!(
                "cannot write to {}: {error}. Recording has stopped, and what was written is \
                 kept. The program runs on.",
                folder.display()
            ));
        });
    args.common.dump_limit.into_iter().fold(options, |options, limit| options.dump_limit(limit.0))
}

fn report_verification(verification: &Verification) -> bool {
    let Verification { deaths, inexact, late, survivors, mismatches, examples } = verification;
    examples.iter().for_each(|mismatch| output::notice(&format!("mismatch: {mismatch}")));
    let mut line = format!(
        "verified {} deaths and {} survivors against brute force: {} mismatches",
        count(*deaths),
        count(*survivors),
        count(*mismatches)
    );
    if *inexact != 0 {
        let (inexact, late) = (count(*inexact), count(*late));
        line += &format!("; weak tables made {inexact} inexact, of which {late} were late");
    }
    output::notice(&line);
    *mismatches == 0
}
