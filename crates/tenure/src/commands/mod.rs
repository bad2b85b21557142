//! What each command does.

mod export;
#[cfg(unix)]
mod record;
mod recording;

use std::process::ExitCode;

use crate::cli::Command;
use crate::error::Result;

pub fn run(command: Command) -> Result<ExitCode> {
    match command {
        #[cfg(unix)]
        Command::Record(args) => return record::run(&args),
        #[cfg(not(unix))]
        Command::Record(_) => Err(crate::error::Error::CannotRecord),
        Command::Report(args) => recording::report(&args),
        Command::Histogram(args) => recording::histogram(&args),
        Command::Allocs(args) => recording::allocs(&args),
        Command::Timeline(args) => recording::timeline(&args),
        Command::Lifetimes(args) => recording::lifetimes(&args),
        Command::Export(args) => export::run(&args),
    }
    .map(|()| ExitCode::SUCCESS)
}
