//! What a front end asks.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use regex::Regex;
use serde::Deserialize;
use tenure_report::recording::ReplayOptions;
use tenure_report::recording::allocs::Order;
use tenure_report::{Column, Page, Ranking, Selection};

use crate::{Error, ErrorKind, Question, Result};

#[derive(Clone, Debug)]
pub struct Request {
    pub question: Question,
    /// A folder, a file, or `-` for standard input.
    pub source: PathBuf,
    /// For a verdict: the dumps that were taken before `source`, oldest first.
    pub earlier: Vec<PathBuf>,
    /// Whether their order rests on the files' times, which copying loses.
    pub is_order_guessed: bool,
    pub filters: Filters,
}

/// One set serves every report, and each takes those that apply to it.
#[derive(Clone, Debug, Default)]
pub struct Filters {
    /// The most rows, or 0 for all. Without it, each report has a number of its own.
    pub limit: Option<usize>,
    pub offset: usize,
    pub pattern: Option<Regex>,
    pub sort: Option<Sort>,
    pub reverse: bool,
    /// An object: its id as the runtime's own tools spell it, or its name in the program.
    pub id: Option<String>,
    /// A class, by its whole name or without its package or outer class.
    pub class: Option<String>,
    /// Keeps to the objects of the intervals that start in this range of milliseconds.
    pub born: Option<Range<u64>>,
    /// Another dump: the one to compare with, or else to keep to the objects that it lacks.
    pub old: Option<PathBuf>,
    /// Leaves the start of a recording out of the verdict.
    pub warm_up: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sort {
    Live,
    Retained,
    Bytes,
    Count,
    Name,
}

/// How many rows a report has unless it has a reason to differ.
pub const ROWS: usize = 20;

impl Request {
    pub fn new(question: Question, source: PathBuf, filters: Filters) -> Self {
        Self { question, source, earlier: Vec::new(), is_order_guessed: false, filters }
    }

    /// Every file and folder that it names.
    pub fn sources(&self) -> Vec<&Path> {
        let all = self.filters.old.iter().chain(&self.earlier).chain([&self.source]);
        all.map(PathBuf::as_path).collect()
    }

    /// `rows` applies if no limit was given.
    pub(crate) fn selection(&self, rows: usize) -> Selection {
        let limit = Some(self.filters.limit.unwrap_or(rows)).filter(|&limit| limit != 0);
        Selection { limit, filter: self.filters.pattern.clone() }
    }

    pub(crate) fn page(&self, selection: &Selection) -> Page {
        Page { offset: self.filters.offset, limit: selection.limit.unwrap_or(usize::MAX) }
    }

    /// The order of a dump's rows.
    pub(crate) fn ranking(&self, usual: Column) -> Result<Ranking> {
        let by = match self.filters.sort {
            None => usual,
            Some(Sort::Retained) => Column::Retained,
            Some(Sort::Bytes) => Column::Bytes,
            Some(Sort::Count) => Column::Count,
            Some(Sort::Name) => Column::Name,
            Some(Sort::Live) => return Err(self.bad("`sort` is retained, bytes, count or name")),
        };
        Ok(Ranking { by, reversed: self.filters.reverse, offset: self.filters.offset })
    }

    /// The order of allocation sites.
    pub(crate) fn order(&self) -> Result<Order> {
        match self.filters.sort {
            None | Some(Sort::Live) => Ok(Order::Live),
            Some(Sort::Bytes) => Ok(Order::Bytes),
            Some(Sort::Count) => Ok(Order::Count),
            Some(Sort::Retained | Sort::Name) => Err(self.bad("`sort` is live, bytes or count")),
        }
    }

    pub(crate) fn id(&self) -> Result<&str> {
        self.filters.id.as_deref().ok_or_else(|| self.bad("this route needs `id`"))
    }

    /// For a report on all of a recording's objects, whenever they were born.
    pub(crate) fn replay_options(&self, rows: usize) -> ReplayOptions {
        let warm_up_ms =
            self.filters.warm_up.unwrap_or_default().as_millis().try_into().unwrap_or(u64::MAX);
        ReplayOptions { selection: self.selection(rows), born_ms: None, warm_up_ms }
    }

    pub(crate) fn bad(&self, why: &str) -> Error {
        ErrorKind::BadRequest.on("read", &self.source, why)
    }
}

/// Reads `FROM-TO`.
pub fn parse_born(text: &str) -> std::result::Result<Range<u64>, &'static str> {
    let range =
        text.split_once('-').and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range
        .filter(|range| !Range::is_empty(range))
        .ok_or("`born` must be a range of milliseconds, as in 200-450")
}

pub fn parse_size(text: &str) -> std::result::Result<ByteSize, &'static str> {
    let why = "it takes a size, such as 200MB or 1.5GB, with a point for decimals and no commas";
    text.parse().map_err(|_| why)
}

pub fn parse_nonzero_size(text: &str) -> std::result::Result<u64, &'static str> {
    Some(parse_size(text)?.0).filter(|&bytes| bytes > 0).ok_or("the size must be at least one byte")
}
