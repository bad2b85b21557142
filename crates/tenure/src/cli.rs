//! The command line's grammar.

pub mod dump;
pub mod leaks;
pub mod record;
pub mod simulate;
mod size;
mod sources;
pub mod view;

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use regex::Regex;
use tenure_report::Selection;

use crate::output;
use crate::text::{printable, shell_word};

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
  tenure record -- npm start       the same for any command that starts Node or a JVM
  tenure tenure-out/app            the same report again
  tenure view tenure-out/app       the same and more, in a browser
  tenure lifetimes tenure-out/app  when objects died, by site and by class
  tenure java_pid42.hprof          what fills a V8, JVM or Dart heap dump";

#[derive(Subcommand)]
pub enum Command {
    /// Run a program and record its heap
    Record(record::Record),
    /// Watch a running Node or JVM process, and leave it as it was
    Attach(record::Attach),
    /// Take a dump of a Node or JVM process, or of one recorded with `--dump-on signal`
    Dump {
        /// The process id of the program, or of `tenure record`
        pid: u32,
    },
    /// Show everything worth knowing, with the finding first
    Report(view::Summary),
    /// Explore recordings and dumps in a browser
    View(view::View),
    /// Say whether memory keeps growing, what is kept, and which reference to cut
    Leaks(leaks::Leaks),
    /// Fail, with status 1, on a leak or on a heap that is over budget
    Check(leaks::Check),
    /// Show what is on the heap, by class
    Histogram(Histogram),
    /// Show who allocated it, by site or as a tree of stacks
    Allocs(Allocs),
    /// Show when the surviving objects were allocated
    Timeline(Report),
    /// Show how long objects lived, and how long the dead waited to be freed
    Lifetimes(Report),
    /// Show what other collectors and heap sizes would have cost
    Simulate(simulate::Simulate),
    /// Show the objects in a dump that retain the most memory
    Top(dump::Top),
    /// Show what keeps an object alive, or all the objects of a class
    Path(dump::Path),
    /// Show an object's values, references and referrers
    Inspect(dump::Inspect),
    /// Show what grew and what shrank between two dumps
    Diff(dump::Diff),
    /// Search a dump's strings, or show the duplicates and who holds them
    Strings(Report),
    /// Copy a dump without the program's data, to share it
    Redact(dump::Redact),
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
}

/// What every report takes.
#[derive(Args)]
pub struct Report {
    /// A recording's folder, a file, or - for standard input
    pub source: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Show at most N rows, or 0 for all
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Show only rows whose class, function, file or string matches
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    pub filter: Option<Regex>,
    #[command(flatten)]
    pub reading: dump::Reading,
}

fn pattern(text: &str) -> Result<Regex, String> {
    let literal = || shell_word(&regex::escape(text));
    Regex::new(text)
        .map_err(|error| format!("{error}\nTo match just that text, give {}", literal()))
}

/// How many rows a report shows unless it has a reason to differ.
pub const ROWS: usize = 20;

impl Report {
    /// `rows` applies if no limit was given. 0 means all.
    pub fn selection(&self, rows: usize) -> Selection {
        let limit = Some(self.limit.unwrap_or(rows)).filter(|&limit| limit != 0);
        Selection { limit, filter: self.filter.clone() }
    }
}

#[derive(Args)]
pub struct Histogram {
    #[command(flatten)]
    pub report: Report,
    /// Use the layout of the Dart VM's --print_object_histogram
    #[arg(long, conflicts_with = "json")]
    pub classic: bool,
    /// For a dump: add what each class keeps alive, and rank by that
    #[arg(long, conflicts_with = "classic")]
    pub retained: bool,
    /// For a dump: leave out garbage that had not been collected yet
    #[arg(long, conflicts_with_all = ["classic", "retained"])]
    pub live: bool,
}

#[derive(Args)]
pub struct Allocs {
    #[command(flatten)]
    pub report: Report,
    /// Show the tree from the outermost calls down
    #[arg(long, group = "view")]
    pub top_down: bool,
    /// Show the tree from each site up through its callers
    #[arg(long, group = "view")]
    pub bottom_up: bool,
    /// Print the whole tree, by function, in the layout of V8's allocation tracker
    #[arg(long, group = "view", conflicts_with_all = ["json", "limit", "filter", "sort"])]
    pub classic: bool,
    /// The figure to rank by
    #[arg(long, value_enum, default_value = "live")]
    pub sort: Sort,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Sort {
    /// Bytes still alive at the end
    Live,
    /// Bytes allocated
    Bytes,
    /// Objects allocated
    Count,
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
    /// folded: the figure to write [default: live]
    #[arg(long, value_enum)]
    pub weight: Option<Sort>,
    #[command(flatten)]
    pub reading: dump::Reading,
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
    /// A folder with tables of objects and of a dump's references, for DuckDB or Spark
    Parquet,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Generated {
    Man,
    Bash,
    Fish,
    Zsh,
}

pub fn grammar() -> clap::Command {
    Cli::command()
}

/// Exits with status 2 on bad usage.
pub fn parse() -> Command {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.get(1).is_some_and(|first| is_source(Path::new(first))) {
        words.insert(1, "report".into());
    }
    let is_plain = |word: &OsString| matches!(printable(&word.to_string_lossy()), Cow::Borrowed(_));
    match Cli::try_parse_from(&words) {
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
