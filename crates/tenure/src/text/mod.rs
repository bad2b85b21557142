//! Reports as text for a terminal.

pub mod chart;
pub mod dump;
mod escape;
pub mod leaks;
#[cfg(unix)]
mod processes;
mod query;
pub mod recording;
mod scope;
pub mod table;
pub mod units;
mod unmeasured;

pub use escape::{InertJson, printable, shell_word};
#[cfg(unix)]
pub use processes::processes;
use regex::Regex;
pub use scope::scope;
use tenure_engine::Report;
pub use unmeasured::unmeasured;

/// `filter` is the one that the report was made with.
pub fn report(report: &Report, filter: Option<&Regex>) -> String {
    match report {
        Report::Overview { overview, heaps } if heaps.is_empty() => recording::overview(overview),
        Report::Overview { overview, heaps } => {
            format!("{}\n{}", recording::overview(overview), recording::heaps(heaps))
        }
        Report::DumpOverview { overview, file } => dump::overview(overview, file),
        Report::Leaks(report) => leaks::leaks(report),
        Report::Check { check, has_data } => leaks::check(check, *has_data),
        Report::Histogram(report) => recording::histogram(report),
        Report::ClassicHistogram(report) => recording::classic_histogram(report),
        Report::ProfileTotal(report) => recording::profile_total(report),
        Report::DumpHistogram(report) => dump::histogram(report),
        Report::AllocSites(report) => recording::alloc_sites(report),
        Report::AllocTree(report) => recording::alloc_tree(report),
        Report::ClassicAllocs(report) => recording::classic_allocs(report),
        Report::Timeline(report) => recording::timeline(report),
        Report::Lifetimes(report) => recording::lifetimes(report),
        Report::Simulation(report) => recording::simulation(report),
        Report::Top(report) => dump::top(report),
        Report::Objects(report) => dump::objects(report),
        Report::Paths(report) => dump::paths(report),
        Report::Inspection(report) => dump::inspection(report),
        Report::Diff(report) => dump::diff(report),
        Report::Strings(report) => dump::strings(report, filter),
        Report::Threads(report) => dump::threads(report),
        Report::Runtime(report) => dump::runtime(report),
        Report::Rows(rows) => query::rows(rows),
        // These are for drawing, and have no other text.
        Report::TimelineCharts(_) | Report::LifetimeCharts(_) | Report::Treemap(_) => {
            crate::output::inert(report)
        }
    }
}
