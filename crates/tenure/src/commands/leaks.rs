//! `tenure leaks`.

use std::path::Path;

use tenure_report::Selection;
use tenure_report::leaks::{DumpSeries, Leaks};

use super::verdict::Judge;
use crate::cli::dump::Reading;
use crate::cli::{self, ROWS, Report};
use crate::error::{Error, Result};
use crate::source::{self, Heap, Series, Source, Wanted};
use crate::{output, text};

/// This many fill about one screen.
pub const SHOWN: usize = 3;

pub fn run(args: &cli::leaks::Leaks) -> Result<()> {
    let report = &args.report;
    let mut leaks = find(args, &[])?;
    leaks.allow_for(output::unmeasured());
    let leaks = leaks.select(&report.selection(if report.json { ROWS } else { SHOWN }));
    output::report(&leaks, report.json, leaks.partial, text::leaks::leaks)
}

/// `accepted` are the fingerprints of the leaks to take out.
pub fn find(args: &cli::leaks::Leaks, accepted: &[String]) -> Result<Leaks> {
    let Report { source: first, reading, .. } = &args.report;
    let judge =
        Judge { reading, selection: Selection::default(), warm_up_ms: args.warm_up_ms(), accepted };
    if args.later.is_empty() && source::is_recorded_folder(first) {
        return Ok(judge.leaks(judge.all(None, first)?));
    }
    let folder = match args.later.is_empty() {
        true => Series::in_folder(first, reading)?,
        false => Series::default(),
    };
    if !folder.dumps.is_empty() {
        refuse_warm_up(args, first)?;
        return of_folder(&folder, reading, accepted).map(|(leaks, _)| leaks);
    }
    let opened = Source::open(
        first,
        if args.later.is_empty() { Wanted::Either } else { Wanted::Dump },
        reading,
    )?;
    if opened.is_recording() {
        return Ok(judge.leaks(judge.all(Some(opened), first)?));
    }
    refuse_warm_up(args, first)?;
    // Opening all first finds a wrong name before the long work does.
    let later = args.later.iter().map(|path| Source::open(path, Wanted::Dump, reading));
    let sources = [Ok(opened)].into_iter().chain(later).collect::<Result<Vec<_>>>()?;
    compare(DumpSeries::default().accepting(accepted), sources.into_iter().map(Ok))
        .map(|(leaks, _)| leaks)
}

/// The verdict on a folder that has dumps, and the last of them.
pub fn of_folder(folder: &Series, reading: &Reading, accepted: &[String]) -> Result<(Leaks, Heap)> {
    let names =
        folder.dumps.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    output::notice(&format!("using {}", names.collect::<Vec<_>>().join(", then ")));
    let sources = folder.dumps.iter().map(|path| Source::open(path, Wanted::Dump, reading));
    compare(DumpSeries::new(folder.is_order_guessed).accepting(accepted), sources)
}

fn compare(
    mut series: DumpSeries,
    mut sources: impl ExactSizeIterator<Item = Result<Source>>,
) -> Result<(Leaks, Heap)> {
    loop {
        let source = sources.next().expect("there is a last source")?;
        if sources.len() == 0 {
            let heap = source.heap()?;
            return Ok((heap.checked(series.finish(&heap.workspace, &heap.graph))?, heap));
        }
        let heap = source.unshown().heap()?;
        heap.checked(series.add(&heap.workspace, &heap.graph, sources.len()))?;
    }
}

/// An option that did nothing would let a check seem more lenient than it is.
fn refuse_warm_up(args: &cli::leaks::Leaks, dump: &Path) -> Result<()> {
    let why = "--warm-up is for recordings. With dumps, take the first after the warm-up";
    args.warm_up.map_or(Ok(()), |_| Err(Error::on("read", dump)(why)))
}
