//! Every question, every report, and which leads to which.

mod check;
mod choice;
mod dump;
mod leaks;
mod query;
mod recording;
mod runtime;
mod verdict;

use std::path::PathBuf;

pub use check::Checks;
pub(crate) use choice::Choice;
use serde::{Deserialize, Serialize};
use tenure_report::Unmeasured;
use tenure_report::check::Check;
use tenure_report::dump::explore::{Entry, Grouping, Treemap};
use tenure_report::dump::{self as of_dump, diff::Diff, inspect::Inspection, path::Paths};
use tenure_report::dump::{runtime::RuntimeReport, threads::Threads};
use tenure_report::dump::{strings::StringsReport, top::Top, top::TopView};
use tenure_report::leaks::Leaks;
use tenure_report::overview::Overview;
use tenure_report::recording::allocs::{Allocs, FunctionNode};
use tenure_report::recording::{cycles::Cycles, lifetimes::Lifetimes, memory::HeapSummary};
use tenure_report::recording::{density::Mortality, histogram::Histogram, history::History};
use tenure_report::recording::{simulation::Plan, simulation::Simulation, timeline::Timeline};
pub(crate) use verdict::Judge;

use crate::{Engine, Request, Result};

/// The version of every JSON object's layout. It only ever gains fields.
pub const SCHEMA: u32 = 1;

/// A report's name, and the options that are its own. Each that can be deserialised is a route of
/// the viewer, with these as its parameters and defaults.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub enum Question {
    Report {},
    Leaks {},
    #[serde(skip)]
    Check(Checks),
    Histogram {
        /// Without it, a dump's has retained sizes unless it is `live`.
        retained: Option<bool>,
        #[serde(default)]
        live: bool,
        #[serde(skip)]
        classic: bool,
        by: Option<Grouping>,
    },
    Allocs {
        #[serde(skip)]
        as_tree: bool,
        #[serde(skip)]
        classic: bool,
    },
    Timeline {
        #[serde(default = "yes")]
        charts: bool,
    },
    Lifetimes {
        #[serde(default = "yes")]
        charts: bool,
    },
    Cycles {},
    #[serde(deserialize_with = "recording::plan")]
    Simulate(Plan),
    Top {
        #[serde(default)]
        view: TopView,
    },
    Treemap {},
    Path {},
    Inspect {},
    Diff {
        #[serde(default)]
        live: bool,
    },
    Strings {},
    Threads {},
    Runtime {},
    Query {
        /// Without it, the answer lists the tables.
        sql: Option<String>,
    },
}

fn yes() -> bool {
    true
}

#[derive(Serialize, ts_rs::TS)]
pub struct Answer<R = Report> {
    pub schema: u32,
    /// Whether a source was damaged or cut off.
    pub partial: bool,
    pub unmeasured: Vec<Unmeasured>,
    #[serde(flatten)]
    pub report: R,
}

impl<R> Answer<R> {
    /// The engine adds what was not measured.
    pub(crate) fn new(partial: bool, report: R) -> Self {
        Self { schema: SCHEMA, partial, unmeasured: Vec::new(), report }
    }

    fn map<U>(self, change: impl FnOnce(R) -> U) -> Answer<U> {
        Answer::new(self.partial, change(self.report))
    }
}

#[derive(Serialize, ts_rs::TS)]
#[serde(untagged)]
#[expect(clippy::large_enum_variant, reason = "a request makes only one")]
pub enum Report {
    #[ts(as = "Overview")]
    Overview {
        #[serde(flatten)]
        overview: Overview,
        /// If there are several, each by its file's name, with this one first.
        #[serde(skip)]
        heaps: Vec<(String, HeapSummary)>,
    },
    #[ts(as = "of_dump::overview::Overview")]
    DumpOverview {
        #[serde(flatten)]
        overview: of_dump::overview::Overview,
        #[serde(skip)]
        file: PathBuf,
    },
    Leaks(Leaks),
    Check {
        #[serde(flatten)]
        check: Check,
        /// Whether paths have their values and keys.
        #[serde(skip)]
        has_data: bool,
    },
    Histogram(Histogram),
    ClassicHistogram(Histogram),
    /// A sampling profile has a total and no classes.
    ProfileTotal(Histogram),
    DumpHistogram(of_dump::histogram::Histogram),
    AllocSites(Allocs),
    AllocTree(Allocs),
    #[serde(skip)]
    ClassicAllocs(Vec<FunctionNode>),
    Timeline(Timeline),
    TimelineCharts(History),
    Lifetimes(Lifetimes),
    LifetimeCharts(Mortality),
    Cycles(Cycles),
    Simulation(Simulation),
    Top(Top),
    Objects(Top<Entry>),
    Treemap(Treemap),
    Paths(Paths),
    Inspection(Inspection),
    Diff(Diff),
    Strings(StringsReport),
    Threads(Threads),
    Runtime(RuntimeReport),
    Rows(crate::sql::Rows),
}

impl Engine {
    pub(crate) fn report(&self, request: &Request) -> Result<Answer> {
        match request.question {
            Question::Report {} => self.overview(request),
            Question::Leaks {} => self.leaks(request),
            Question::Check(ref checks) => self.check(request, checks),
            Question::Histogram { by: Some(by), live, .. } => self.groups(request, by, live),
            Question::Histogram { retained, live, classic, by: None } => {
                self.histogram(request, retained, live, classic)
            }
            Question::Allocs { as_tree, classic } => self.allocs(request, as_tree, classic),
            Question::Timeline { charts } => self.timeline(request, charts),
            Question::Lifetimes { charts } => self.lifetimes(request, charts),
            Question::Cycles {} => self.cycles(request),
            Question::Simulate(ref plan) => self.simulate(request, plan),
            Question::Top { view } => self.top(request, view),
            Question::Treemap {} => self.treemap(request),
            Question::Path {} => self.path(request),
            Question::Inspect {} => self.inspect(request),
            Question::Diff { live } => self.diff(request, live),
            Question::Strings {} => self.strings(request),
            Question::Threads {} => self.threads(request),
            Question::Runtime {} => self.runtime(request),
            Question::Query { ref sql } => self.query(request, sql.as_deref(), &|| false),
        }
    }
}
