//! `tenure record`.

mod folder;
mod launch;
mod stats_stream;

use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use folder::Folder;
use launch::Launch;
use stats_stream::StatsStream;
use tenure_lua::{Settings, Verification};
use tenure_recorder::{DumpError, DumpFormat, Error as RecorderError, Level, Options, Recorder};
use tenure_report::Selection;
use tenure_report::recording::overview::OverviewAnalysis;

use super::recording::OVERVIEW_ROWS;
use crate::cli::{self, Record};
use crate::error::{Error, Result};
use crate::text::units::count;
use crate::{output, source, text};

pub fn run(args: &Record) -> Result<ExitCode> {
    let launch = Launch::of(&args.command)?;
    let command = match tenure_lua::Command::parse(&launch.words) {
        Ok(command) => command,
        Err(error) => {
            output::aside(&format!("{}: {error}\n", launch.words[0].display()));
            return Ok(ExitCode::FAILURE);
        }
    };
    let program = command.script().unwrap_or_else(|| "lua".into());
    let stream = args.stats_stream.as_deref().map(StatsStream::open).transpose()?;
    let folder = Folder::make(args.output.as_deref(), &program)?;
    let mut options = options(args, program, folder.shown.clone());
    if let Some(stream) = stream {
        options = options.stats(stream);
    }
    let sink = tenure_recorder::Folder::new(&folder.absolute)
        .map_err(Error::on("record into", &folder.shown))?;
    let recorder = Recorder::with_sink(options, &folder.name, sink)
        .map_err(Error::on("record into", &folder.shown))?;

    let dumps = folder.absolute.clone();
    let settings = Settings {
        verify: args.verify,
        trace: args.trace,
        memory_limit: args.memory_limit.map(|limit| limit.0),
        more_paths: launch.more_paths,
        on_dump: Some(Rc::new(move |event, written| {
            let failed =
                |error: &DumpError| output::notice(&format!("no {} dump: {error}", event.name()));
            written.inspect_err(failed).ok().map(|name| dumps.join(name))
        })),
        ..Settings::default()
    };
    let outcome = tenure_lua::run(&command, &settings, recorder);

    let status = ExitCode::from(outcome.status as u8);
    if matches!(outcome.recording, Err(RecorderError::Forked)) {
        return Ok(status);
    }
    if !args.quiet && outcome.started {
        closing_report(&folder);
    }
    let verified =
        outcome.verification.is_none_or(|verification| report_verification(&verification));
    Ok(if verified { status } else { ExitCode::FAILURE })
}

fn options(args: &Record, program: String, folder: PathBuf) -> Options {
    let level = if args.trace { Level::Trace } else { Level::Exact };
    let options = Options::new(tenure_lua::RUNTIME, program, level)
        .dump_on(args.dump_on.clone())
        .dump_format(match args.dump_format {
            cli::DumpFormat::Heapsnapshot => DumpFormat::HeapSnapshot,
            cli::DumpFormat::Hprof => DumpFormat::Hprof,
        })
        .on_failure(move |error| {
            output::notice(&format!(
                "cannot write to {}: {error}. Recording has stopped, and what was written is \
                 kept. The program runs on.",
                folder.display()
            ));
        });
    args.dump_limit.into_iter().fold(options, |options, limit| options.dump_limit(limit.0))
}

/// Whatever goes wrong here, the exit status stays the program's.
fn closing_report(folder: &Folder) {
    let selection = Selection { limit: Some(OVERVIEW_ROWS), filter: None };
    let report = match source::analyse(&folder.recording(), OverviewAnalysis::new(selection)) {
        Ok(analysed) => analysed.report,
        Err(error) => return output::notice(&error.to_string()),
    };
    let on_dumps = if report.recording.dumps.is_empty() { "" } else { "|top|path" };
    output::aside(&format!(
        "\n{}\nMore: tenure histogram|allocs|timeline|lifetimes{on_dumps} {}\n",
        text::recording::overview(&report),
        text::shell_word(&folder.shown.to_string_lossy()),
    ));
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
