//! Everything worth knowing about a recording, with the finding first.

mod growth;
mod sites;

use serde::Serialize;
use sites::Sites;
pub use sites::{Finding, LiveSite};
use tenure_recording::Event;

use super::allocs::{Order, SiteRow, StackTallies, Tally};
use super::histogram::{Histogram, HistogramAnalysis};
use super::lifetimes::{Curve, CurveAnalysis};
use super::memory::{MemoryAnalysis, MemoryHistory};
use super::replay::{Death, Object, Run};
use super::{About, Analysis};
use crate::Selection;

/// With fewer births, a run is little more than its start-up.
const FEWEST_OBJECTS: u64 = 1000;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub recording: About,
    pub coverage: Option<&'static str>,
    pub timing: Option<&'static str>,
    pub clock: &'static str,
    /// Null unless a site's live bytes keep growing. A filter does not change it.
    pub finding: Option<Finding>,
    /// Why the lack of a finding means nothing, if it does not.
    pub inconclusive: Option<&'static str>,
    /// These four are null for a recording without allocations.
    pub total: Option<Tally>,
    pub curve: Option<Curve>,
    pub live_sites: Option<Vec<LiveSite>>,
    pub busy_sites: Option<Vec<SiteRow>>,
    pub histogram: Histogram,
    /// Null for a heap that was recorded from inside its VM.
    pub memory: Option<MemoryHistory>,
}

#[derive(Default)]
pub struct OverviewAnalysis {
    selection: Selection,
    histogram: HistogramAnalysis,
    memory: MemoryAnalysis,
    curve: CurveAnalysis,
    tallies: StackTallies,
    sites: Sites,
}

impl OverviewAnalysis {
    pub fn new(selection: Selection) -> Self {
        Self { histogram: HistogramAnalysis::new(selection.clone()), selection, ..Self::default() }
    }
}

impl Analysis for OverviewAnalysis {
    type Report = Overview;

    fn event(&mut self, run: &Run, event: &Event) {
        self.histogram.event(run, event);
        self.memory.event(run, event);
    }

    #[inline]
    fn born(&mut self, run: &Run, object: &Object) {
        self.curve.born(run, object);
        self.sites.change(run, object, run.now, object.total_bytes() as i64);
    }

    #[inline]
    fn resized(&mut self, run: &Run, object: &Object, before: u64) {
        self.curve.resized(run, object, before);
        let change = object.total_bytes() as i64 - object.weigh(before) as i64;
        self.sites.change(run, object, run.now, change);
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.curve.freed(run, object, death);
        self.tallies.freed(object);
        self.sites.freed(run, object, death.latest);
    }

    fn finish(mut self, run: &Run) -> Overview {
        self.tallies.finish(run);
        self.sites.count_survivors(run);
        let curve = self.curve.finish(run);
        let until = run.deaths_known_until();
        let inconclusive = if run.newest < FEWEST_OBJECTS && run.about.watching.is_none() {
            Some("the run made too few objects")
        } else if run.lacks_deaths() {
            Some("no deaths were recorded")
        } else {
            (until < run.now / 3).then_some("no major collection came late in the recording")
        };

        let by_live = self.tallies.by_site(run, Order::Live);
        let known_points = curve.points.iter().filter(|point| point.time <= until);
        let heap: Vec<_> = known_points.map(|p| p.live_bytes.unwrap_or(p.heap_bytes)).collect();
        let finding =
            self.sites.finding(run, &by_live, &heap, until).filter(|_| inconclusive.is_none());

        let [live, busy] =
            [(by_live, Order::Live), (self.tallies.by_site(run, Order::Bytes), Order::Bytes)].map(
                |(mut sites, order)| {
                    sites.retain(|site| {
                        order.figure(&site.tally) != 0
                            && run.catalog.site_place(site.site).is_in(&self.selection)
                    });
                    self.selection.cut(&mut sites);
                    sites
                },
            );
        let known = run.coverage.is_some();
        Overview {
            recording: run.about.clone(),
            coverage: run.coverage_name(),
            timing: run.timing_name(),
            clock: run.clock_name(),
            finding,
            inconclusive,
            total: known.then(|| self.tallies.total()),
            curve: known.then_some(curve),
            live_sites: (known && !run.lacks_deaths())
                .then(|| live.iter().map(|site| self.sites.describe(run, site)).collect()),
            busy_sites: (known && !run.lacks_totals())
                .then(|| busy.iter().map(|site| SiteRow::new(run, site)).collect()),
            histogram: self.histogram.finish(run),
            memory: self.memory.finish(run),
        }
    }
}
