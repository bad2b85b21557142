//! `tenure record` and `tenure attach`.

mod closing;
mod external;
mod folder;
mod lua;
mod lua_command;
mod on_dump;
mod profiles;
mod stats_stream;
mod status;

use std::process::ExitCode;

pub use external::{attach, dump_once, list};
use lua_command::LuaCommand;

use crate::cli::record::Record;
use crate::error::{Error, Result};
use crate::output;

pub fn run(args: &Record) -> Result<ExitCode> {
    match LuaCommand::of(&args.command)? {
        Some(launch) => lua::record(args, launch),
        None => {
            tenure_runtimes::fit_into_limits(&args.command, output::notice)
                .map_err(Error::Runtime)?;
            external::record(args)
        }
    }
}
