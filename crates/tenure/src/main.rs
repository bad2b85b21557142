//! The `tenure` command.

mod cli;
mod commands;
mod destination;
mod error;
mod mcp;
mod output;
mod progress;
mod text;
mod viewer;

use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::run(cli::parse()) {
        Ok(status) => status,
        Err(error) if error.is_closed_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            output::notice(&error.to_string());
            ExitCode::from(2)
        }
    }
}
