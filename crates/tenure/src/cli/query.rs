//! The grammar of `query` and `mcp`, and of the commands that they take in their turn.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};
use tenure_engine::{Filters, Question, Request};

use super::options::{Common, Reading};
use super::{Cli, Command};

#[derive(Args)]
#[command(mut_arg("filter", |arg| arg.help("Show only rows with a text that matches")))]
pub struct Query {
    #[command(flatten)]
    pub common: Common,
    /// One SELECT, in SQLite's dialect. Without it, statements and commands are read from standard input
    pub sql: Option<String>,
    /// Skip this many rows
    #[arg(long, value_name = "N", default_value = "0", hide_default_value = true)]
    offset: usize,
}

#[derive(Args)]
pub struct Mcp {
    /// The files and folders that it may open
    #[arg(value_name = "SOURCE", default_value = ".")]
    pub sources: Vec<PathBuf>,
    /// Let the client see strings, keys, and names that may have come from data
    #[arg(long)]
    pub include_data: bool,
    #[command(flatten)]
    pub reading: Reading,
}

impl Query {
    pub fn request(&self, sql: Option<&str>) -> Request {
        let question = Question::Query { sql: sql.map(Into::into) };
        self.common.request(question, Filters { offset: self.offset, ..Filters::default() })
    }
}

/// The request that a command line stands for, without `tenure`. It must only print a report.
pub fn parse_report(
    words: impl IntoIterator<Item = OsString>,
) -> Result<(Request, Common), clap::Error> {
    let refuse = |why: &dyn std::fmt::Display| {
        clap::Error::raw(clap::error::ErrorKind::InvalidSubcommand, format!("{why}\n"))
    };
    match Cli::try_parse_from(["tenure".into()].into_iter().chain(words))?.command {
        Command::Report(args) if args.html.is_none() => Ok((args.request(), args.common)),
        Command::Other(report) if report.save_to().is_none() => {
            report.translate().map_err(|error| refuse(&error))
        }
        Command::Query(args) => Ok((args.request(args.sql.as_deref()), args.common)),
        _ => Err(refuse(&"only the commands that print a report can be used here")),
    }
}
