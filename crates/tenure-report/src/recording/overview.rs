//! Everything worth knowing about a recording, with the finding first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{ClassId, Event};

use super::allocs::{Order, SiteRow, SiteTally, StackTallies, Tally};
use super::histogram::{Histogram, HistogramAnalysis};
use super::lifetimes::{Curve, CurveAnalysis};
use super::replay::{Death, Object, Run, SiteId};
use super::series::Series;
use super::{About, Analysis, Place, entry};
use crate::Selection;

/// The heap is growing if the run's last third added this much, and a twentieth of its final size.
const LEAST_GROWTH: u64 = 16_000;
const FINDING_FRAMES: usize = 12;

#[derive(Debug, Serialize)]
pub struct Overview {
    pub recording: About,
    pub coverage: Option<&'static str>,
    pub timing: Option<&'static str>,
    pub clock: &'static str,
    /// Null unless the live size rises through the last third of the run.
    pub finding: Option<Finding>,
    /// These four are null for a recording without allocations.
    pub total: Option<Tally>,
    pub curve: Option<Curve>,
    pub live_sites: Option<Vec<LiveSite>>,
    pub busy_sites: Option<Vec<SiteRow>>,
    pub histogram: Histogram,
}

/// The site whose live bytes grew most.
#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub site: LiveSite,
    /// How much the site, and the whole heap, grew in the last third of the run.
    pub growth_bytes: u64,
    pub heap_growth_bytes: u64,
    /// The inner end of the stack with the most live bytes, innermost first.
    pub stack: Vec<Place>,
}

#[derive(Debug, Serialize)]
pub struct LiveSite {
    #[serde(flatten)]
    pub row: SiteRow,
    /// The class with the most live bytes here, and how many of it there are.
    pub class: String,
    pub class_count: u64,
    /// The site's live bytes at evenly spaced times, and at the end.
    pub trend: Vec<u64>,
}

/// Live bytes by site.
type Trend = Series<64>;

#[derive(Default)]
pub struct OverviewAnalysis {
    selection: Selection,
    histogram: HistogramAnalysis,
    curve: CurveAnalysis,
    tallies: StackTallies,
    trends: Vec<Trend>,
}

impl OverviewAnalysis {
    pub fn new(selection: Selection) -> Self {
        Self { histogram: HistogramAnalysis::new(selection.clone()), selection, ..Self::default() }
    }

    #[inline]
    fn trend(&mut self, run: &Run, object: &Object) -> &mut Trend {
        entry(&mut self.trends, run.catalog.site(object.stack).index())
    }
}

impl Analysis for OverviewAnalysis {
    type Report = Overview;

    fn event(&mut self, run: &Run, event: &Event) {
        self.histogram.event(run, event);
    }

    #[inline]
    fn born(&mut self, run: &Run, object: &Object) {
        self.curve.born(run, object);
        self.trend(run, object).add(run.now, object.total_bytes() as i64);
    }

    #[inline]
    fn resized(&mut self, run: &Run, object: &Object, before: u64) {
        self.curve.resized(run, object, before);
        let change = object.total_bytes() as i64 - object.weigh(before) as i64;
        self.trend(run, object).add(run.now, change);
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.curve.freed(run, object, death);
        self.tallies.freed(object);
        self.trend(run, object).add(death.latest + 1, -(object.total_bytes() as i64));
    }

    fn finish(mut self, run: &Run) -> Overview {
        self.tallies.finish(run);
        let sites = Sites { run, trends: self.trends, classes: main_classes(run) };
        let ranked = |order| {
            let mut ranked = self.tallies.by_site(run, order);
            ranked.retain(|site| {
                order.figure(&site.tally) != 0
                    && run.catalog.site_place(site.site).is_in(&self.selection)
            });
            ranked
        };
        let (mut live, mut busy) = (ranked(Order::Live), ranked(Order::Bytes));
        let curve = self.curve.finish(run);
        let finding = sites.finding(&curve, &live);
        self.selection.cut(&mut live);
        self.selection.cut(&mut busy);

        let known = run.coverage.is_some();
        Overview {
            recording: run.about.clone(),
            coverage: run.coverage_name(),
            timing: run.timing_name(),
            clock: run.clock_name(),
            finding,
            total: known.then(|| self.tallies.total()),
            curve: known.then_some(curve),
            live_sites: known.then(|| live.iter().map(|site| sites.describe(site)).collect()),
            busy_sites: known.then(|| busy.iter().map(|site| SiteRow::new(run, site)).collect()),
            histogram: self.histogram.finish(run),
        }
    }
}

/// For each site, the class with the most live bytes, and its live count.
fn main_classes(run: &Run) -> FxHashMap<SiteId, (u64, u64, ClassId)> {
    let mut totals = FxHashMap::<_, (u64, u64)>::default();
    for object in run.live() {
        let total = totals.entry((run.catalog.site(object.stack), object.class)).or_default();
        *total = (total.0.saturating_add(object.total_bytes()), total.1 + object.count());
    }
    let mut main = FxHashMap::default();
    for ((site, class), (bytes, count)) in totals {
        let best = main.entry(site).or_insert((bytes, count, class));
        *best = (bytes, count, class).max(*best);
    }
    main
}

struct Sites<'a> {
    run: &'a Run,
    trends: Vec<Trend>,
    classes: FxHashMap<SiteId, (u64, u64, ClassId)>,
}

impl Sites<'_> {
    fn trend(&self, site: SiteId) -> Vec<u64> {
        let trend = self.trends.get(site.index()).cloned().unwrap_or_default();
        trend.samples(self.run.now).into_iter().map(|(_, bytes)| bytes).collect()
    }

    fn describe(&self, site: &SiteTally) -> LiveSite {
        let (_, class_count, class) = self.classes[&site.site];
        LiveSite {
            row: SiteRow::new(self.run, site),
            class: self.run.catalog.classes[class.index()].name.clone(),
            class_count,
            trend: self.trend(site.site),
        }
    }

    fn finding(&self, curve: &Curve, live: &[SiteTally]) -> Option<Finding> {
        let sizes: Vec<_> =
            curve.points.iter().map(|p| p.live_bytes.unwrap_or(p.heap_bytes)).collect();
        let heap_growth_bytes = late_growth(&sizes);
        if heap_growth_bytes < LEAST_GROWTH.max(sizes.last()? / 20) {
            return None;
        }
        let growths = live.iter().map(|site| (late_growth(&self.trend(site.site)), site));
        let (growth_bytes, site) = growths.min_by_key(|&(growth, _)| Reverse(growth))?;
        let frames = self.run.catalog.outwards(site.heaviest).take(FINDING_FRAMES);
        (growth_bytes != 0).then(|| Finding {
            site: self.describe(site),
            growth_bytes,
            heap_growth_bytes,
            stack: frames.map(|frame| self.run.catalog.place(frame)).collect(),
        })
    }
}

/// How far the last size lies above the highest of the first two thirds. Comparing with the
/// highest keeps a size that merely swings from passing for growth.
fn late_growth(sizes: &[u64]) -> u64 {
    let earlier = sizes[..sizes.len() * 2 / 3].iter().max();
    sizes.last().zip(earlier).map_or(0, |(last, earlier)| last.saturating_sub(*earlier))
}
