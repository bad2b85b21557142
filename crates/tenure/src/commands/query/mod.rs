//! `tenure query`.

mod completion;
mod prompt;

use std::io::{IsTerminal, stdout};
use std::process::ExitCode;

use tenure_engine::Request;

use crate::cli::query::Query;
use crate::error::Result;

/// A pipe and JSON get every row.
const ROWS_ON_A_TERMINAL: usize = 100;

pub fn run(args: &Query) -> Result<ExitCode> {
    match &args.sql {
        Some(sql) => super::report::run(&request(args, sql), &args.common),
        None => prompt::run(args),
    }
}

fn request(args: &Query, sql: &str) -> Request {
    let mut request = args.request(Some(sql));
    if stdout().is_terminal() && !args.common.json {
        request.filters.limit.get_or_insert(ROWS_ON_A_TERMINAL);
    }
    request
}
