//! Everything worth knowing about a recording, with the finding first.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{DumpEvent, Event};

use crate::growth::{Growth, GrowthDetector, LiveSite};
use crate::leaks::{LateSamples, Leaks};
use crate::recording::allocs::{Order, SiteRow, SiteTally, StackTallies, Tally};
use crate::recording::histogram::{ClassRow, Histogram, HistogramAnalysis};
use crate::recording::lifetimes::Curve;
use crate::recording::memory::MemoryHistory;
use crate::recording::peak::PeakSize;
use crate::recording::replay::{Death, Object, Run};
use crate::recording::taken_dumps::DumpTimes;
use crate::recording::{About, Analysis};
use crate::words::{Clock, Coverage, Timing};

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Overview {
    pub recording: About,
    pub coverage: Option<Coverage>,
    pub timing: Option<Timing>,
    pub clock: Clock,
    /// A filter does not change it.
    #[serde(flatten)]
    pub leaks: Leaks,
    /// What it takes to join that to a dump.
    #[serde(skip)]
    pub growth: Growth,
    #[serde(skip)]
    pub samples: LateSamples,
    /// Why the next four are null, and what would supply them.
    pub unavailable: Option<&'static str>,
    pub total: Option<Tally>,
    pub curve: Option<Curve>,
    pub live_sites: Option<Vec<LiveSite>>,
    pub busy_sites: Option<Vec<SiteRow>>,
    pub histogram: Histogram,
    /// Ranked by the last sample, since a mean over the samples hides what grew.
    pub live_classes: Vec<ClassRow>,
    /// Null for a heap that was recorded from inside its VM.
    pub memory: Option<MemoryHistory>,
}

#[derive(Default)]
pub struct OverviewAnalysis {
    histogram: HistogramAnalysis,
    tallies: StackTallies,
    detector: GrowthDetector,
    dumps: DumpTimes,
    /// In the last dump, by id.
    addresses: FxHashMap<u64, u64>,
}

impl Analysis for OverviewAnalysis {
    type Report = Overview;
    const NEEDS_CURVE: bool = true;
    const NEEDS_MILLISECONDS: bool = true;

    fn event(&mut self, run: &Run, event: &Event) {
        self.histogram.event(run, event);
        self.detector.event(run, event);
        self.dumps.event(run, event);
        match event {
            Event::Addresses(rows) => self.addresses.extend(rows.iter().copied()),
            Event::Dump { .. } => self.addresses.clear(),
            _ => {}
        }
    }

    #[inline]
    fn resized(&mut self, run: &Run, object: &Object, before: u64) {
        let change = object.total_bytes() as i64 - object.weigh(before) as i64;
        self.detector.resized(run, object, change);
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.tallies.freed(object);
        self.detector.freed(run, object, death);
    }

    fn finish(mut self, run: &Run) -> Overview {
        self.tallies.finish(run);
        let (curve, memory, selection) = (run.curve(), run.memory(), &run.options.selection);
        let by_live = self.tallies.by_site(run, Order::Live);
        let mut growth = self.detector.judge(run, &by_live, &curve, memory.as_ref());
        growth.rules = *tenure_formats::rules::of_recording(&run.about.runtime).0;
        let peak = |memory| PeakSize::new(run, &self.detector.sites, &by_live, memory);
        growth.peak = memory.as_ref().and_then(peak);
        growth.dumps =
            self.dumps.finish(memory.as_ref(), |time| growth.span.share(run.work_at(time)));
        let skipped = DumpEvent::Exit.skipped();
        growth.skipped_dump = run.about.notes.iter().find(|it| it.starts_with(&skipped)).cloned();

        let sizes = (&self.detector.sites, memory.as_ref());
        let samples = LateSamples::new(run, &self.addresses, sizes, &growth);

        let selected = |mut sites: Vec<SiteTally>, order: Order| {
            sites.retain(|site| {
                order.figure(&site.tally) != 0
                    && run.catalog.site_position(site.site).is_in(selection)
            });
            selection.cut(&mut sites);
            sites
        };
        let live = selected(by_live, Order::Live);
        let busy = selected(self.tallies.by_site(run, Order::Bytes), Order::Bytes);
        let known = run.capabilities().births;
        let histogram = self.histogram.every_row(run);
        Overview {
            recording: run.about.clone(),
            coverage: run.reported_coverage(),
            timing: run.reported_timing(),
            clock: run.reported_clock(),
            leaks: Leaks::of_growth(&growth, run.about.damage.is_some()),
            samples,
            growth,
            unavailable: (!known).then_some(run.capabilities().runtime.no_births),
            total: known.then(|| self.tallies.total()),
            curve: known.then_some(curve),
            live_sites: (known && !run.capabilities().births_only)
                .then(|| live.iter().map(|site| self.detector.sites.describe(run, site)).collect()),
            busy_sites: (known && !run.lacks_totals())
                .then(|| busy.iter().map(|site| SiteRow::new(run, site)).collect()),
            live_classes: histogram.largest_at_end(selection),
            histogram: histogram.page(selection, crate::Ranking::default()),
            memory,
        }
    }
}
