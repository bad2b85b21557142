//! The verdict on a heap whose VM reports births and deaths as they happen.

use super::site_search::SiteSearch;
use super::trend::Trend;
use super::{Growth, Tolerance, Verdict};
use crate::recording::lifetimes::Curve;

/// With fewer births, a run is little more than its start-up.
const MIN_OBJECTS: u64 = 1000;
const MIN_GROWTH: u64 = 16_000;

const FEW_OBJECTS: &str = "The run made too few objects to judge. Give the program more work.";
const CUT_EARLY: &str =
    "No major collection came late in the recording. Let the program run to its end.";

pub fn judge(search: SiteSearch, curve: &Curve) -> Growth {
    let SiteSearch { run, span, .. } = search;
    let known = curve.points.iter().filter(|point| (span.start..=span.end).contains(&point.time));
    let sizes: Vec<_> = known.map(|point| point.live_bytes.unwrap_or(point.heap_bytes)).collect();
    let heap = Trend(&sizes);
    if run.newest < MIN_OBJECTS {
        return Growth::inconclusive(FEW_OBJECTS, sizes.last().copied());
    } else if span.end < run.now / 3 || span.end <= span.start {
        return Growth::inconclusive(CUT_EARLY, None);
    }
    let per_mille = if run.capabilities().sampled { 20 } else { 5 };
    let tolerance = Tolerance { bytes: MIN_GROWTH, per_mille };
    let least = tolerance.of(heap.latest());
    let mut sites = search.by_trend(&heap);
    let by_sites: u64 = sites.iter().map(|site| site.growth_bytes).sum();
    // Many sites may each add a little.
    let by_all = heap.steady_growth().saturating_sub(search.loading());
    let is_growing = sites.first().is_some_and(|site| site.growth_bytes >= least)
        || by_all >= least.max(heap.latest() / 20);
    sites.retain(|_| is_growing);
    Growth {
        verdict: if is_growing { Verdict::Growing } else { Verdict::Steady },
        live_bytes: vec![heap.latest() - heap.late_rise(), heap.latest()],
        late_bytes: if is_growing { by_sites.max(by_all) } else { 0 },
        released: sites.first().is_some_and(|site| site.released),
        sites,
        tolerance,
        ..Growth::default()
    }
}
