//! The reports on a recording.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tenure_formats::History;
use tenure_recording::files;
use tenure_report::recording::allocs::{AllocsAnalysis, Direction, FunctionTreeAnalysis, Order};
use tenure_report::recording::histogram::HistogramAnalysis;
use tenure_report::recording::lifetimes::LifetimesAnalysis;
use tenure_report::recording::timeline::TimelineAnalysis;

use super::verdict::{Judge, Judged};
use crate::cli::{self, ROWS, Sort};
use crate::error::Result;
use crate::output;
use crate::source::{self, Analysed, Source, Wanted};
use crate::text::recording as text;

/// With this many rows in each table, the overview fits one screen.
pub const OVERVIEW_ROWS: usize = 3;

/// `source` is open already, unless it is a folder.
pub fn report(source: Option<Source>, args: &cli::Report) -> Result<()> {
    let selection = args.selection(OVERVIEW_ROWS * 2);
    let judge = Judge::new(&args.reading, selection);
    let all = judge.all(source, &args.source)?;
    let Judged { path, mut overview, .. } = judge.worst(all);
    overview.leaks.allow_for(output::unmeasured());
    output::report(&overview, args.json, overview.leaks.partial, |overview| {
        text::overview(overview)
            + &ranking(files::recordings(&args.source).unwrap_or_default(), &path)
    })
}

/// A table of a folder's heaps with `first` on top, or nothing if there is only one.
pub fn ranking(recordings: Vec<PathBuf>, first: &Path) -> String {
    if recordings.len() < 2 {
        return String::new();
    }
    let mut heaps = source::ranked(recordings);
    heaps.sort_by_key(|(path, _)| path != first);
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let rows: Vec<_> = heaps.iter().map(|(path, summary)| (name(path), summary)).collect();
    format!("\n{}", text::heaps(&rows))
}

pub fn histogram(source: Source, args: &cli::Histogram) -> Result<()> {
    let analyse = |rows| source.analyse(None, HistogramAnalysis::new(args.report.selection(rows)));
    if args.classic {
        show(analyse(0)?, &args.report, text::classic_histogram)
    } else {
        show(analyse(ROWS)?, &args.report, text::histogram)
    }
}

/// `report` on a sampling profile, whose sites are all that it has.
pub fn sites(source: Source, args: &cli::Report) -> Result<()> {
    let analysis = AllocsAnalysis::new(args.selection(ROWS), Order::Live, Direction::TopDown);
    show(source.analyse(Some(History::Stacks), analysis)?, args, text::alloc_sites)
}

/// `histogram` on a sampling profile, which has a total and no classes.
pub fn profile_total(source: Source, args: &cli::Report) -> Result<()> {
    let analysis = HistogramAnalysis::new(args.selection(ROWS));
    show(source.analyse(Some(History::Stacks), analysis)?, args, text::profile_total)
}

pub fn allocs(args: &cli::Allocs) -> Result<()> {
    let source = open(&args.report)?;
    if args.classic {
        let tree = source.analyse(Some(History::Stacks), FunctionTreeAnalysis::default())?.report;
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
    show(
        source.analyse(Some(History::Stacks), analysis)?,
        &args.report,
        if as_tree { text::alloc_tree } else { text::alloc_sites },
    )
}

pub fn timeline(args: &cli::Report) -> Result<()> {
    // The limit merges intervals, which a program that reads JSON would rather do itself.
    let rows = if args.json { 0 } else { ROWS };
    let analysis = TimelineAnalysis::new(args.selection(rows));
    show(open(args)?.analyse(Some(History::Intervals), analysis)?, args, text::timeline)
}

pub fn lifetimes(args: &cli::Report) -> Result<()> {
    // The text has two tables.
    let rows = if args.json { ROWS } else { ROWS / 2 };
    show(
        open(args)?.analyse(None, LifetimesAnalysis::new(args.selection(rows)))?,
        args,
        text::lifetimes,
    )
}

fn open(args: &cli::Report) -> Result<Source> {
    Source::open(&args.source, Wanted::Either, &args.reading)
}

fn show<T: Serialize>(
    analysed: Analysed<T>,
    args: &cli::Report,
    render: fn(&T) -> String,
) -> Result<()> {
    output::report(&analysed.report, args.json, analysed.partial, render)
}
