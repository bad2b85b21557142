//! `tenure leaks`.

use tenure_report::leaks::{DumpSeries, Leaks};

use crate::cli::{self, ROWS};
use crate::error::Result;
use crate::source::{Source, Wanted};
use crate::{output, text};

/// This many fill about one screen.
pub const SHOWN: usize = 3;

pub fn run(args: &cli::leaks::Leaks) -> Result<()> {
    let report = &args.report;
    let leaks = find(args)?.select(&report.selection(if report.json { ROWS } else { SHOWN }));
    output::report(&leaks, report.json, leaks.partial, text::leaks::leaks)
}

pub fn find(args: &cli::leaks::Leaks) -> Result<Leaks> {
    // Opening all first finds a wrong name before the long work does.
    let open = |path| Source::open(path, Wanted::Dump, &args.report.reading);
    let paths = [&args.report.source].into_iter().chain(&args.later);
    let mut sources = paths.map(|path| open(path)).collect::<Result<Vec<_>>>()?;
    let last = sources.pop().expect("there is a first source");
    let (mut series, count) = (DumpSeries::default(), sources.len());
    for (at, source) in sources.into_iter().enumerate() {
        let heap = source.heap()?;
        heap.checked(series.add(&heap.workspace, &heap.graph, count - at))?;
    }
    let heap = last.heap()?;
    heap.checked(series.finish(&heap.workspace, &heap.graph))
}
