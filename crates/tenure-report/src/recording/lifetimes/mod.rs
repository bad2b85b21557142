//! When exactly it died: lifetimes by site and by class, and how long the dead waited to be freed.

mod curve;
mod distribution;
mod peak;

use std::cmp::Reverse;

pub(super) use curve::CurveLog;
pub use curve::{Curve, Moment, Point};
pub(super) use distribution::Distribution;
use serde::Serialize;
use tenure_recording::Capabilities;

use super::replay::{Death, Object, Run, SiteId};
use super::{About, Analysis, CodePosition, entry};
use crate::words::{Clock, Counted, Coverage, Timing};

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Lifetimes {
    pub recording: About,
    pub coverage: Option<Coverage>,
    pub timing: Option<Timing>,
    pub clock: Clock,
    pub counts: Counted,
    /// Objects that died before their first measurement are missing.
    pub survivors_only: bool,
    /// Why the fields below are null, and what would supply them.
    pub unavailable: Option<&'static str>,
    /// Over every object, filtered or not.
    pub total: Option<Figures>,
    pub curve: Option<Curve>,
    pub sites: Option<Vec<SiteRow>>,
    pub omitted: usize,
    pub classes: Option<Vec<ClassRow>>,
    pub omitted_classes: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "LifetimesBySite")]
pub struct SiteRow {
    #[serde(flatten)]
    pub position: CodePosition,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "LifetimesByClass")]
pub struct ClassRow {
    pub name: String,
    pub library: Option<String>,
    #[serde(flatten)]
    pub figures: Figures,
}

/// Lifetimes are those of the objects that died, and are null where none did. Where deaths are
/// bracketed, all but `median_low` take the later bound.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Figures {
    pub died: u64,
    pub alive: u64,
    /// How many of the deaths may be late, because of weak references.
    pub inexact: u64,
    /// Where references are counted: how many died in a cycle, and so have only a range of times.
    pub bracketed: u64,
    pub median_low: Option<u64>,
    pub median_high: Option<u64>,
    pub p90: Option<u64>,
    pub p99: Option<u64>,
    pub max: Option<u64>,
    /// From death to being freed. Null unless deaths are exact.
    pub median_wait: Option<u64>,
    pub max_wait: Option<u64>,
    /// How many lived for 0, 1, 2 to 3, 4 to 7, and so on.
    pub distribution: Vec<u64>,
}

#[derive(Clone, Default)]
struct Group {
    lifetimes: Distribution,
    /// For exact deaths, the wait to be freed. For bracketed ones, the shortest possible lifetime.
    second: Distribution,
    alive: u64,
    inexact: u64,
    bracketed: u64,
}

impl Group {
    fn figures(&self, exact: bool) -> Figures {
        Figures {
            died: self.lifetimes.count(),
            alive: self.alive,
            inexact: self.inexact,
            bracketed: self.bracketed,
            median_low: if exact { &self.lifetimes } else { &self.second }.quantile(50),
            median_high: self.lifetimes.quantile(50),
            p90: self.lifetimes.quantile(90),
            p99: self.lifetimes.quantile(99),
            max: self.lifetimes.max(),
            median_wait: self.second.quantile(50).filter(|_| exact),
            max_wait: self.second.max().filter(|_| exact),
            distribution: self.lifetimes.by_doubling(),
        }
    }

    fn objects(&self) -> u64 {
        self.lifetimes.count() + self.alive
    }
}

#[derive(Default)]
pub struct LifetimesAnalysis {
    sites: Vec<Group>,
    classes: Vec<Group>,
    counts_samples: bool,
}

impl LifetimesAnalysis {
    #[inline]
    fn groups(&mut self, run: &Run, object: &Object) -> [&mut Group; 2] {
        let site = run.catalog.site(object.stack);
        [entry(&mut self.sites, site.index()), entry(&mut self.classes, object.class.index())]
    }
}

impl Analysis for LifetimesAnalysis {
    type Report = Lifetimes;
    const NEEDS_CURVE: bool = true;

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        let counts_references = run.capabilities().runtime.counts_references;
        let second =
            if has_waits(run) { run.now - death.latest } else { death.earliest - object.born };
        self.counts_samples |= object.count() == 0;
        for group in self.groups(run, object) {
            group.lifetimes.add(death.latest - object.born, object.count().max(1));
            group.second.add(second, object.count().max(1));
            group.inexact += u64::from(death.doubtful);
            group.bracketed += object.count() * u64::from(death.is_bracketed && counts_references);
        }
    }

    fn finish(mut self, run: &Run) -> Lifetimes {
        for object in run.live() {
            self.counts_samples |= object.count() == 0;
            let count = object.count().max(1);
            self.groups(run, &object).into_iter().for_each(|group| group.alive += count);
        }
        let (exact, selection) = (has_waits(run), &run.options.selection);
        let mut total = Group::default();
        for group in &self.sites {
            total.lifetimes.merge(&group.lifetimes);
            total.second.merge(&group.second);
            (total.alive, total.inexact) =
                (total.alive + group.alive, total.inexact + group.inexact);
            total.bracketed += group.bracketed;
        }

        let mut sites: Vec<_> = largest_first(&self.sites)
            .map(|(index, group)| (run.catalog.site_position(SiteId::from_index(index)), group))
            .filter(|(position, _)| position.is_in(selection))
            .map(|(position, group)| SiteRow { position, figures: group.figures(exact) })
            .collect();
        let mut classes: Vec<_> = largest_first(&self.classes)
            .map(|(index, group)| (&run.catalog.classes[index], group))
            .filter(|(class, _)| selection.admits_class(class))
            .map(|(class, group)| ClassRow {
                name: class.name.clone(),
                library: class.library.clone(),
                figures: group.figures(exact),
            })
            .collect();

        let Capabilities { births, timing, runtime, .. } = *run.capabilities();
        let known = timing.is_some();
        let lack = if births { runtime.no_lifetimes } else { runtime.no_births };
        Lifetimes {
            recording: run.about.clone(),
            coverage: run.reported_coverage(),
            timing: run.reported_timing(),
            clock: run.reported_clock(),
            counts: if self.counts_samples { Counted::Samples } else { Counted::Objects },
            survivors_only: run.lacks_totals(),
            unavailable: (!known).then_some(lack),
            total: known.then(|| total.figures(exact)),
            curve: known.then(|| run.curve()),
            omitted: selection.cut(&mut sites),
            sites: known.then_some(sites),
            omitted_classes: selection.cut(&mut classes),
            classes: known.then_some(classes),
        }
    }
}

/// Where references are counted, an object is freed as it dies, or else nobody knows when it died.
#[inline]
fn has_waits(run: &Run) -> bool {
    run.capabilities().death_times() && !run.capabilities().runtime.counts_references
}

fn largest_first(groups: &[Group]) -> impl Iterator<Item = (usize, &Group)> {
    let mut used: Vec<_> = groups.iter().enumerate().filter(|(_, g)| g.objects() != 0).collect();
    used.sort_by_key(|(_, group)| Reverse(group.objects()));
    used.into_iter()
}
