//! The options that several commands share.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use regex::Regex;
use tenure_engine::{Filters, Question, Request, Sharing, Sort, parse_born, parse_size};
use tenure_formats::Layout;

use crate::text::shell_word;

const HEADING: &str = "Reading dumps";

// A doc comment on any of these structs would become the help of every command that has it.
#[derive(Args)]
pub struct Common {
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
    pub reading: Reading,
}

impl Common {
    pub fn request(&self, question: Question, filters: Filters) -> Request {
        let filters = Filters {
            limit: self.limit.or(filters.limit),
            pattern: self.filter.clone(),
            ..filters
        };
        Request::new(question, self.source.clone(), filters)
    }

    /// The limit for a report whose text would otherwise pass a screen.
    pub fn rows_in_text(&self, rows: usize) -> Option<usize> {
        (!self.json).then_some(rows)
    }
}

#[derive(Args)]
pub struct Reading {
    /// Stay within this much memory, such as 400MB, by using temporary files
    #[arg(long, value_name = "SIZE", value_parser = parse_size, help_heading = HEADING)]
    max_memory: Option<ByteSize>,
    /// Count weak and soft references as strong, as Eclipse MAT does
    #[arg(long, help_heading = HEADING)]
    all_strong: bool,
    /// HPROF: the bytes of an object's header, of a reference and of alignment, such as 12,4,8
    #[arg(long, value_name = "H,R,A", help_heading = HEADING)]
    layout: Option<Layout>,
    /// HPROF: which heap to read, if the file has several [default: 1]
    #[arg(long, value_name = "N", help_heading = HEADING, value_parser = ordinal)]
    heap: Option<NonZeroUsize>,
    /// Work out death times again, from the trace that `record --trace` kept
    #[arg(long, help_heading = "Reading traces")]
    replay: bool,
    /// Set by the commands whose output is made for sharing.
    #[arg(skip)]
    pub sharing: Option<Sharing>,
}

impl Reading {
    pub fn is_given(&self) -> bool {
        let Self { max_memory, all_strong, layout, heap, replay, sharing: _ } = self;
        max_memory.is_some() || *all_strong || layout.is_some() || heap.is_some() || *replay
    }
}

impl From<&Reading> for tenure_engine::Reading {
    fn from(reading: &Reading) -> Self {
        let Reading { all_strong, layout, heap, replay, .. } = *reading;
        let (max_memory, sharing) =
            (reading.max_memory.map(|size| size.0), reading.sharing.clone());
        Self { max_memory, all_strong, layout, heap, replay, sharing, keep: false, scope: None }
    }
}

#[derive(Args)]
pub struct WarmUp {
    /// Leave out the start of a recording, such as 30s
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub warm_up: Option<Duration>,
}

#[derive(Args)]
pub struct Born {
    /// Keep to the objects born in this range of milliseconds, such as 200-450
    #[arg(long, value_name = "FROM-TO", value_parser = parse_born)]
    pub born: Option<Range<u64>>,
}

#[derive(Args)]
pub struct Choice {
    #[command(flatten)]
    born: Born,
    /// Keep to the objects that this earlier dump does not have
    #[arg(long, value_name = "DUMP", conflicts_with = "born")]
    old: Option<PathBuf>,
}

impl Choice {
    pub fn filters(&self) -> Filters {
        Filters { born: self.born.born.clone(), old: self.old.clone(), ..Filters::default() }
    }
}

#[derive(Args)]
pub struct Ranking {
    /// The column that ranks rows. For an object, count is how many others it retains
    #[arg(long, value_enum)]
    sort: Option<Column>,
    /// Turn that order round
    #[arg(long)]
    reverse: bool,
    /// Skip this many rows
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
}

impl Ranking {
    pub fn add_to(&self, filters: Filters) -> Filters {
        let sort = self.sort.map(|column| match column {
            Column::Retained => Sort::Retained,
            Column::Bytes => Sort::Bytes,
            Column::Count => Sort::Count,
            Column::Name => Sort::Name,
        });
        Filters { sort, reverse: self.reverse, offset: self.offset.unwrap_or(0), ..filters }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Column {
    Retained,
    Bytes,
    Count,
    Name,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Figure {
    /// Bytes still alive at the end
    Live,
    /// Bytes allocated
    Bytes,
    /// Objects allocated
    Count,
}

impl From<Figure> for Sort {
    fn from(figure: Figure) -> Self {
        match figure {
            Figure::Live => Self::Live,
            Figure::Bytes => Self::Bytes,
            Figure::Count => Self::Count,
        }
    }
}

fn pattern(text: &str) -> Result<Regex, String> {
    let literal = || shell_word(&regex::escape(text));
    Regex::new(text)
        .map_err(|error| format!("{error}\nTo match just that text, give {}", literal()))
}

pub fn ordinal(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "it takes a number from 1")
}
