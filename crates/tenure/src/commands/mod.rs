//! What each command does.

mod check;
mod dump;
pub mod export;
mod generate;
mod leaks;
#[cfg(unix)]
mod record;
mod recording;
mod redact;
mod request;
mod simulate;
mod verdict;
mod view;

use std::process::ExitCode;

use crate::cli::{self, Command};
use crate::error::Result;
use crate::source::{self, Series, Sharing, Source, Wanted};
use crate::{output, text};

pub fn run(command: Command) -> Result<ExitCode> {
    // A Lua program runs in this process, and must get its signals as it would alone.
    if !matches!(command, Command::Record(_)) {
        crate::destination::survive_size_limit();
    }
    let unmeasured = command.sources().into_iter().map(source::unmeasured);
    let unmeasured = unmeasured.collect::<Result<Vec<_>>>()?.concat();
    match command.has_fixed_layout() {
        true => output::aside(&text::unmeasured(&unmeasured)),
        false if command.sources().is_empty() => {}
        false => output::name_in_reports(unmeasured),
    }
    match command {
        #[cfg(unix)]
        Command::Record(args) => return record::run(&args),
        #[cfg(unix)]
        Command::Attach(args) => record::attach(&args),
        #[cfg(not(unix))]
        Command::Record(_) | Command::Attach(_) => Err(crate::error::Error::CannotRecord),
        Command::Dump { pid } => request::run(pid),
        Command::Report(mut args) => match &args.html {
            Some(path) => {
                args.report.reading.sharing = (!args.include_data).then(Sharing::with_censuses);
                view::write_html(&args, path)
            }
            None => report(&args.report),
        },
        Command::View(args) => view::run(&args),
        Command::Leaks(args) => leaks::run(&args),
        Command::Check(mut args) => {
            args.leaks.report.reading.sharing = (!args.include_data).then(Sharing::default);
            return check::run(&args);
        }
        Command::Histogram(args) => histogram(&args),
        Command::Allocs(args) => recording::allocs(&args),
        Command::Timeline(args) => recording::timeline(&args),
        Command::Lifetimes(args) => recording::lifetimes(&args),
        Command::Simulate(args) => simulate::run(&args),
        Command::Top(args) => dump::top(&args),
        Command::Path(args) => dump::path(&args),
        Command::Inspect(args) => dump::inspect(&args),
        Command::Diff(args) => dump::diff(&args),
        Command::Strings(args) => dump::strings(&args),
        Command::Redact(args) => redact::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Generate { what } => generate::run(what),
        #[cfg(unix)]
        Command::GuardDart => {
            tenure_runtimes::guard_dart();
            Ok(())
        }
    }
    .map(|()| ExitCode::SUCCESS)
}

fn report(args: &cli::Report) -> Result<()> {
    if source::is_recorded_folder(&args.source) {
        return recording::report(None, args);
    }
    let folder = Series::in_folder(&args.source, &args.reading)?;
    if folder.dumps.len() > 1 {
        let (leaks, last) = leaks::of_folder(&folder, &args.reading, &[])?;
        return dump::report(&last, Some(leaks), args);
    }
    let path = folder.dumps.first().unwrap_or(&args.source);
    match Source::open(path, Wanted::Either, &args.reading)? {
        source if source.is_recording() => recording::report(Some(source), args),
        source if source.is_profile() => recording::sites(source, args),
        source => dump::report(&source.heap()?, None, args),
    }
}

fn histogram(args: &cli::Histogram) -> Result<()> {
    let wanted = if args.retained || args.live { Wanted::Dump } else { Wanted::Either };
    match Source::open(&args.report.source, wanted, &args.report.reading)? {
        source if source.is_recording() => recording::histogram(source, args),
        source if source.is_profile() && wanted == Wanted::Either => {
            recording::profile_total(source, &args.report)
        }
        source => dump::histogram(source, args),
    }
}
