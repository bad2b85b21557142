//! The reports on a recording.

use serde::Serialize;
use tenure_report::recording::Analysis;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction, FunctionTreeAnalysis, Order};
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::lifetimes::LifetimesAnalysis;
use tenure_report::recording::overview::OverviewAnalysis;
use tenure_report::recording::timeline::TimelineAnalysis;

use crate::cli::{self, ROWS, Sort};
use crate::error::Result;
use crate::output;
use crate::source::analyse;
use crate::text::recording as text;

/// With this many rows in each table, the overview fits one screen.
pub const OVERVIEW_ROWS: usize = 3;

pub fn report(args: &cli::Report) -> Result<()> {
    show(args, OverviewAnalysis::new(args.selection(OVERVIEW_ROWS * 2)), text::overview)
}

pub fn histogram(args: &cli::Histogram) -> Result<()> {
    let analysis = |rows| HistogramAnalysis::new(args.report.selection(rows));
    if args.classic {
        show(&args.report, analysis(0), text::classic_histogram)
    } else {
        show(&args.report, analysis(ROWS), text::histogram)
    }
}

pub fn allocs(args: &cli::Allocs) -> Result<()> {
    if args.classic {
        let tree = analyse(&args.report.source, FunctionTreeAnalysis::default())?.report;
        return output::text(&text::classic_allocs(&tree));
    }
    let order = match args.sort {
        Sort::Live => Order::Live,
        Sort::Bytes => Order::Bytes,
        Sort::Count => Order::Count,
    };
    let direction = if args.bottom_up { Direction::BottomUp } else { Direction::TopDown };
    let as_tree = args.top_down || args.bottom_up;
    let analysis = AllocsAnalysis::new(args.report.selection(ROWS), order, direction);
    show(&args.report, analysis, if as_tree { text::alloc_tree } else { text::alloc_sites })
}

pub fn timeline(args: &cli::Report) -> Result<()> {
    // The limit merges intervals, which a program that reads JSON would rather do itself.
    let rows = if args.json { 0 } else { ROWS };
    show(args, TimelineAnalysis::new(args.selection(rows)), text::timeline)
}

pub fn lifetimes(args: &cli::Report) -> Result<()> {
    // The text has two tables.
    let rows = if args.json { ROWS } else { ROWS / 2 };
    show(args, LifetimesAnalysis::new(args.selection(rows)), text::lifetimes)
}

fn show<A: Analysis<Report: Serialize>>(
    args: &cli::Report,
    analysis: A,
    render: fn(&A::Report) -> String,
) -> Result<()> {
    let analysed = analyse(&args.source, analysis)?;
    output::report(&analysed.report, args.json, analysed.partial, render)
}
