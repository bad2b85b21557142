//! `tenure record` and `tenure attach`.

mod closing;
mod folder;
mod launch;
mod lua;
mod outside;
mod stats_stream;
mod status;

use std::process::ExitCode;

use launch::Launch;
pub use outside::{attach, dump_once};

use crate::cli::record::Record;
use crate::error::Result;

pub fn run(args: &Record) -> Result<ExitCode> {
    match Launch::of(&args.command)? {
        Some(launch) => lua::record(args, launch),
        None => outside::record(args),
    }
}
