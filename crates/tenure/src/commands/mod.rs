//! What each command does.

pub mod export;
mod generate;
mod query;
#[cfg(unix)]
mod record;
mod redact;
mod report;
mod request;

use std::process::ExitCode;

use crate::cli::Command;
use crate::error::Result;
use crate::viewer;

pub fn run(command: Command) -> Result<ExitCode> {
    // A Lua program runs in this process, and must get its signals as it would alone.
    if !matches!(command, Command::Record(_)) {
        crate::destination::survive_size_limit();
    }
    match command {
        #[cfg(unix)]
        Command::Record(args) => return record::run(&args),
        #[cfg(unix)]
        Command::Attach(args) => record::attach(&args),
        #[cfg(not(unix))]
        Command::Record(_) | Command::Attach(_) => Err(crate::error::Error::CannotRecord),
        Command::Dump(args) => request::run(&args),
        Command::Report(args) => match &args.html {
            Some(path) => viewer::write_html(&args, path),
            None => return report::run(&args.request(), &args.common),
        },
        Command::View(args) => viewer::run(&args),
        Command::Other(command) => {
            let save_to = command.save_to();
            let (request, args) = command.translate()?;
            match save_to {
                Some(path) => report::save(&request, &args, &path),
                None => return report::run(&request, &args),
            }
        }
        Command::Query(args) => return query::run(&args),
        Command::Mcp(args) => crate::mcp::run(&args),
        Command::Redact(args) => redact::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Generate { what } => generate::run(what),
        #[cfg(unix)]
        Command::GuardDart => {
            tenure_runtimes::guard_dart();
            Ok(())
        }
        #[cfg(unix)]
        Command::GuardNode { pid, task } => {
            tenure_runtimes::guard_node(pid, &task);
            Ok(())
        }
    }
    .map(|()| ExitCode::SUCCESS)
}
