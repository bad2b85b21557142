//! The command line's grammar.

mod check;
mod help;
pub mod options;
pub mod query;
pub mod record;
mod reports;
pub mod view;

use std::borrow::Cow;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use options::{Figure, Reading, ordinal};
use tenure_engine::parse_size;

use crate::output;
use crate::text::printable;

/// A heap profiler for garbage-collected programs.
#[derive(Parser)]
#[command(name = "tenure", version, max_term_width = 100, after_help = EXAMPLES)]
#[command(override_usage = "tenure <COMMAND>\n       tenure <SOURCE>")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  tenure record app.js             run a program and name what leaks
  tenure record -- npm start       the same for any command that starts Node, a JVM or Python
  tenure tenure-out/app            the same report again
  tenure view tenure-out/app       the same and more, in a browser
  tenure lifetimes tenure-out/app  when objects died, by site and by class
  tenure java_pid42.hprof          what fills a V8, JVM or Dart heap dump
  tenure shop.jfr                  who allocates and what leaks, from Flight Recorder";

#[derive(Subcommand)]
pub enum Command {
    /// Run a program and record its heap
    Record(record::Record),
    /// Watch a running Node, JVM or Python process, and leave it as it was
    Attach(record::Attach),
    /// Dump a Node, JVM or Python process, or one recorded with `--dump-on signal`
    Dump(record::Dump),
    /// Show everything worth knowing, with the finding first
    Report(view::Summary),
    /// Explore recordings and dumps in a browser
    View(view::View),
    #[command(flatten)]
    Other(reports::Report),
    /// Ask with SQL, or open a prompt that keeps the source loaded
    Query(query::Query),
    /// Serve the reports to an AI assistant, by MCP on standard input and output
    Mcp(query::Mcp),
    /// Copy a dump without the program's data, to share it
    Redact(Redact),
    /// Write the data for other tools
    Export(Export),
    /// Print the manual page, or a shell's completions
    Generate {
        #[arg(value_enum)]
        what: Generated,
    },
    /// Internal: `record` starts this, to resume a Dart program if `record` is killed
    #[cfg(unix)]
    #[command(hide = true)]
    GuardDart,
    /// Internal: `attach` starts this, to close Node's inspector even if `attach` is killed
    #[cfg(unix)]
    #[command(hide = true)]
    GuardNode { pid: u32, task: String },
}

#[derive(Args)]
pub struct Redact {
    /// A dump, or a recording's folder
    pub dump: PathBuf,
    /// Where to write the copy, or - for standard output. It is compressed for .gz and .zst
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// JavaScript and Lua: also replace the property names that seem to be the program's own
    #[arg(long)]
    pub all_keys: bool,
    /// Stay within this much memory, such as 400MB, by using temporary files
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_memory: Option<ByteSize>,
    /// HPROF: which heap to copy, if the file has several [default: 1]
    #[arg(long, value_name = "N", value_parser = ordinal)]
    pub heap: Option<NonZeroUsize>,
}

#[derive(Args)]
pub struct Export {
    /// A recording's folder, or a file
    pub source: PathBuf,
    /// The format to write
    #[arg(long, value_enum, value_name = "FORMAT")]
    pub to: ExportFormat,
    /// Where to write it, or - for standard output
    #[arg(short, long, value_name = "PATH", default_value = "-")]
    pub output: PathBuf,
    /// htrace: write the 2012 layout, which has 32-bit words and no clearing stores
    #[arg(long)]
    pub classic: bool,
    /// parquet: also write a dump's strings and the values of its fields
    #[arg(long)]
    pub include_data: bool,
    /// folded: the figure to write [default: live]
    #[arg(long, value_enum)]
    pub weight: Option<Figure>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExportFormat {
    /// One row for each object, with its birth, death and freeing
    Csv,
    /// The complete heap trace, in an extension of the Dart VM's format
    Htrace,
    /// Allocation stacks, or a dump's dominators by class, for pprof, Pyroscope and Parca
    Pprof,
    /// The same as lines of text, for flame graphs
    Folded,
    /// A folder with the tables of `query`, for DuckDB or Spark
    Parquet,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Man,
    Bash,
    Fish,
    Zsh,
    #[value(hide = true)]
    PageTypes,
}

pub fn grammar() -> clap::Command {
    help::group_commands(Cli::command())
}

/// Exits with status 2 on bad usage.
pub fn parse() -> Command {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|first| is_source(Path::new(first))) {
        words.insert(1, "report".into());
    }
    let is_plain = |word: &OsString| matches!(printable(&word.to_string_lossy()), Cow::Borrowed(_));
    let mut grammar = grammar();
    let matches = grammar.try_get_matches_from_mut(&words);
    match matches
        .and_then(|it| Cli::from_arg_matches(&it).map_err(|error| error.format(&mut grammar)))
    {
        Ok(cli) => cli.command,
        // The message quotes what it refuses, and a glob may have supplied that.
        Err(error) if error.use_stderr() && !words.iter().all(is_plain) => {
            error
                .to_string()
                .lines()
                .for_each(|line| output::aside(&format!("{}\n", printable(line))));
            std::process::exit(error.exit_code())
        }
        Err(error) => error.exit(),
    }
}

/// Anything else is left to be a command, so that a misspelt one gets a suggestion.
fn is_source(word: &Path) -> bool {
    let text = word.to_string_lossy();
    let is_command = text == "help" || grammar().find_subcommand(word).is_some();
    text == "-"
        || !is_command && !text.starts_with('-') && (word.exists() || text.contains(['/', '.']))
}
