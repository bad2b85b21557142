//! Cyclic garbage: what reference counting could not free, and so waited for the collector.
//!
//! No hook tells when the last outside reference to a cycle goes. So a wait is an upper bound: it
//! counts from the object's birth, or from the last time that it was shown to be reachable.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{ClassId, ClosingReference, Event};

use super::history::WallClock;
use super::lifetimes::Distribution;
use super::replay::{Death, Object, Run, SiteId};
use super::{About, Analysis, CodePosition};
use crate::words::Coverage;

const MAX_REFERENCES: usize = 3;
const NO_COUNTS: &str = "Only a runtime that counts references, as Python does, frees cycles later \
    than other garbage.";

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Cycles {
    pub recording: About,
    pub coverage: Option<Coverage>,
    /// Why the fields below are null.
    pub unavailable: Option<&'static str>,
    /// Of all the objects that died, in a cycle or not.
    pub freed_bytes: Option<u64>,
    /// Over every site, filtered or not.
    pub total: Option<CycleFigures>,
    /// Those with the most bytes first.
    pub sites: Option<Vec<CycleSite>>,
    pub omitted: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct CycleFigures {
    /// What the collector freed, and what was garbage at the end.
    pub count: u64,
    pub bytes: u64,
    /// The most that a measurement found waiting at one time.
    pub peak_bytes: u64,
    /// Half of the objects waited no longer than the first, and none longer than the second.
    pub median_wait_ms: Option<f64>,
    pub max_wait_ms: Option<f64>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct CycleSite {
    #[serde(flatten)]
    pub position: CodePosition,
    /// The class with the most bytes.
    pub class: Option<String>,
    #[serde(flatten)]
    pub figures: CycleFigures,
    /// What kept its objects, the most first. Empty if no measurement came while any was waiting.
    pub closed_by: Vec<CycleReference>,
}

/// A reference that leads back to the oldest object of a cycle.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct CycleReference {
    pub from: String,
    pub edge: String,
    pub to: String,
}

#[derive(Default)]
struct Group {
    /// In microseconds.
    waits: Distribution,
    bytes: u64,
    peak_bytes: u64,
    classes: FxHashMap<ClassId, u64>,
    references: BTreeMap<ClosingReference, u64>,
}

impl Group {
    fn figures(&self) -> CycleFigures {
        let ms = |microseconds: u64| microseconds as f64 / 1000.0;
        CycleFigures {
            count: self.waits.count(),
            bytes: self.bytes,
            peak_bytes: self.peak_bytes,
            median_wait_ms: self.waits.quantile(50).map(ms),
            max_wait_ms: self.waits.max().map(ms),
        }
    }

    fn row(&self, run: &Run, position: CodePosition) -> CycleSite {
        let name = |class: ClassId| run.catalog.classes[class.index()].name.clone();
        let class = self.classes.iter().max_by_key(|&(&class, &bytes)| (bytes, class));
        let references = self.references.iter().sorted_by_key(|&(_, &bytes)| Reverse(bytes));
        let describe = |(it, _): (&ClosingReference, _)| CycleReference {
            from: name(it.from),
            edge: it.label.clone(),
            to: name(it.to),
        };
        CycleSite {
            position,
            class: class.map(|(&class, _)| name(class)),
            figures: self.figures(),
            closed_by: references.take(MAX_REFERENCES).map(describe).collect(),
        }
    }
}

#[derive(Default)]
pub struct CyclesAnalysis {
    sites: BTreeMap<SiteId, Group>,
    total: Group,
    freed_bytes: u64,
    clock: WallClock,
    /// The deaths since the clock's last reading: the site, the two bounds, and how many.
    untimed: Vec<(SiteId, [u64; 2], u64)>,
}

impl CyclesAnalysis {
    /// A tick has a time only once a later one has.
    fn time_waits(&mut self, run: &Run) {
        for (site, bounds, count) in self.untimed.drain(..) {
            let [earliest, latest] = bounds.map(|time| self.clock.ms(run, time));
            let wait = ((latest - earliest) * 1000.0) as u64;
            self.sites.entry(site).or_default().waits.add(wait, count);
            self.total.waits.add(wait, count);
        }
    }
}

impl Analysis for CyclesAnalysis {
    type Report = Cycles;

    fn event(&mut self, run: &Run, event: &Event) {
        self.clock.event(run, event);
        if let Event::Push { .. } = event {
            self.time_waits(run);
        } else if let Event::Garbage(rows) = event {
            let mut waiting = FxHashMap::<SiteId, u64>::default();
            for row in rows {
                let site = run.catalog.site(row.stack);
                let (group, bytes) =
                    (self.sites.entry(site).or_default(), waiting.entry(site).or_default());
                *bytes = bytes.saturating_add(row.bytes);
                group.peak_bytes = group.peak_bytes.max(*bytes);
                if let Some(reference) = &row.closed_by {
                    let kept = group.references.entry(reference.clone()).or_default();
                    *kept = kept.saturating_add(row.bytes);
                }
            }
            self.total.peak_bytes =
                self.total.peak_bytes.max(waiting.into_values().fold(0, u64::saturating_add));
        }
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        let bytes = object.total_bytes();
        self.freed_bytes = self.freed_bytes.saturating_add(bytes);
        if death.is_bracketed && run.capabilities().runtime.counts_references {
            let site = run.catalog.site(object.stack);
            let group = self.sites.entry(site).or_default();
            let class = group.classes.entry(object.class).or_default();
            for total in [class, &mut group.bytes, &mut self.total.bytes] {
                *total = total.saturating_add(bytes);
            }
            self.untimed.push((site, [death.earliest, death.latest], object.count().max(1)));
        }
    }

    fn finish(mut self, run: &Run) -> Cycles {
        self.time_waits(run);
        let (selection, known) =
            (&run.options.selection, run.capabilities().runtime.counts_references);
        let groups =
            self.sites.iter().sorted_by_key(|(_, it)| Reverse(it.bytes.max(it.peak_bytes)));
        let rows = groups.map(|(&site, group)| group.row(run, run.catalog.site_position(site)));
        let mut sites = Vec::from_iter(rows.filter(|row| row.position.is_in(selection)));
        Cycles {
            recording: run.about.clone(),
            coverage: run.reported_coverage(),
            unavailable: (!known).then_some(NO_COUNTS),
            freed_bytes: known.then_some(self.freed_bytes),
            total: known.then(|| self.total.figures()),
            omitted: selection.cut(&mut sites),
            sites: known.then_some(sites),
        }
    }
}
