//! `tenure record`.

mod folder;
mod launch;
mod stats_stream;

use std::process::ExitCode;

use folder::Folder;
use launch::Launch;
use stats_stream::StatsStream;
use tenure_lua::{Settings, Verification};
use tenure_recorder::{Error as RecorderError, Level, Options, Recorder};
use tenure_report::Selection;
use tenure_report::recording::overview::OverviewAnalysis;

use super::recording::OVERVIEW_ROWS;
use crate::cli::Record;
use crate::error::Result;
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
    let folder = Folder::make(args.output.as_deref(), &program)?;

    let shown = folder.shown.clone();
    let mut options =
        Options::new(tenure_lua::RUNTIME, program, Level::Exact).on_failure(move |error| {
            output::notice(&format!(
                "cannot write to {}: {error}. Recording has stopped, and what was written is kept. \
             The program runs on.",
                shown.display()
            ));
        });
    if let Some(path) = &args.stats_stream {
        options = options.stats(StatsStream::open(path)?);
    }
    let recorder = Recorder::new(options, folder.create_recording()?)?;
    let settings =
        Settings { verify: args.verify, more_paths: launch.more_paths, ..Settings::default() };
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

/// Whatever goes wrong here, the exit status stays the program's.
fn closing_report(folder: &Folder) {
    let selection = Selection { limit: Some(OVERVIEW_ROWS), filter: None };
    match source::analyse(&folder.recording, OverviewAnalysis::new(selection)) {
        Ok(analysed) => output::aside(&format!(
            "\n{}\nMore: tenure histogram|allocs|timeline|lifetimes {}\n",
            text::recording::overview(&analysed.report),
            text::shell_word(&folder.shown.to_string_lossy()),
        )),
        Err(error) => output::notice(&error.to_string()),
    }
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
