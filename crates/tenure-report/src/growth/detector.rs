//! Gathers a recording's series as it goes by, and sees whether there is enough to judge.

use itertools::Itertools;
use tenure_recording::Event;

use super::heap::Evidence;
use super::history::{History, Span};
use super::recurrence::Recurrence;
use super::site_search::SiteSearch;
use super::tolerance::Scale;
use super::trend::{before_shutdown, median};
use super::{Growth, SiteSizes};
use crate::recording::allocs::SiteTally;
use crate::recording::class_totals::ClassTotals;
use crate::recording::lifetimes::Curve;
use crate::recording::memory::MemoryHistory;
use crate::recording::replay::{Death, Object, Run};

/// With less work, a run is little more than its start-up.
const MIN_WORK_MS: u64 = 300;
const MIN_OBJECTS: u64 = 1000;

const ALL_WARM_UP: &str =
    "The warm-up takes the whole run. Shorten it, or run the program for longer.";
const TOO_SHORT: &str =
    "The run was too short to judge. Keep the program at work for a few seconds.";
const FEW_OBJECTS: &str = "The run made too few objects to judge. Give the program more work.";
const CUT_EARLY: &str =
    "No major collection came late in the recording. Let the program run to its end.";

/// What is gathered for the verdict as a recording goes by.
#[derive(Default)]
pub struct GrowthDetector {
    pub sites: SiteSizes,
    objects: History<512>,
    censuses: ClassTotals,
    /// When the warm-up ended, on the recording's clock.
    warm_at: Option<u64>,
    /// About how long a VM spent writing dumps, which its own milliseconds include.
    dumping_ms: u64,
    ended_by_itself: bool,
}

impl GrowthDetector {
    pub fn event(&mut self, run: &Run, event: &Event) {
        let now_ms = run.about.duration_ms;
        match event {
            Event::Census(changes) => self.censuses.census(run.census_ms(now_ms), changes),
            Event::Dump { ms, .. } => self.dumping_ms += ms.saturating_sub(now_ms),
            Event::EndedByItself => self.ended_by_itself = true,
            _ if now_ms >= run.options.warm_up_ms => _ = self.warm_at.get_or_insert(run.now),
            _ => {}
        }
    }

    /// An object counts with its last size when it dies, so this takes the change back until now.
    #[inline]
    pub fn resized(&mut self, run: &Run, object: &Object, change: i64) {
        // A watched runtime only corrects a sample's weight, which is no growth.
        if !run.capabilities().watched {
            self.add(run, object, Some(run.now), -change);
        }
    }

    #[inline]
    pub fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.sites.vote(run, object);
        let bytes = object.total_bytes() as i64;
        if !run.capabilities().watched {
            return self.add(run, object, Some(death.latest + 1), bytes);
        }
        if death.earliest > object.born || run.lacks_totals() {
            // What no major collection found alive may have been garbage from the start.
            let died = run.work_at(death.earliest).midpoint(run.work_at(death.latest));
            self.add(run, object, Some(died + 1), bytes);
        }
    }

    /// From its birth, until that much work.
    #[inline]
    fn add(&mut self, run: &Run, object: &Object, until: Option<u64>, bytes: i64) {
        let born = run.work_at(object.born);
        let now = if until.is_some() { 0 } else { run.work() };
        self.objects.add(born, until, bytes, now);
        self.sites.site(run, object).history.add(born, until, bytes, now);
    }

    pub fn judge(
        &mut self,
        run: &Run,
        all: &[SiteTally],
        curve: &Curve,
        memory: Option<&MemoryHistory>,
    ) -> Growth {
        self.sites.finish(run, all);
        run.live().for_each(|object| self.add(run, &object, None, object.total_bytes() as i64));
        let (source, warm_up_ms, end_ms) =
            (run.capabilities(), run.options.warm_up_ms, run.about.duration_ms);
        let has_deaths = source.births && !source.births_only;
        let is_dense = has_deaths && !source.watched;
        let (span, work_ms) = if is_dense {
            let span = Span { start: self.warm_at.unwrap_or(0), end: run.deaths_known_until() };
            (span, end_ms.saturating_sub(warm_up_ms + self.dumping_ms))
        } else {
            let span = Span { start: run.work_at(warm_up_ms), end: run.work_at(end_ms) };
            (span, span.end.saturating_sub(span.start))
        };
        let curve = curve.points.iter().map(|at| (at.time, at.live_bytes.unwrap_or(at.heap_bytes)));
        let sizes = match memory {
            _ if is_dense => span.points(curve),
            Some(all) => span.points(all.live.iter().map(|at| (at.work_ms, at.heap_bytes))),
            None => span.points(self.censuses.sizes()),
        };
        let obstacle = match () {
            () if warm_up_ms > 0 && warm_up_ms >= end_ms => Some(ALL_WARM_UP),
            () if is_dense && run.newest < MIN_OBJECTS => Some(FEW_OBJECTS),
            () if is_dense && (span.end < run.now / 3 || span.end <= span.start) => Some(CUT_EARLY),
            () => (!is_dense && work_ms < MIN_WORK_MS).then_some(TOO_SHORT),
        };
        let samples = run.live().take_while(|_| source.sampled);
        let sample_bytes = median(samples.map(|it| it.total_bytes() as f64));
        let search = SiteSearch { run, sites: &self.sites, all, span, sample_bytes };
        let unwatched = if source.sampled { Scale::SAMPLED } else { Scale::EXACT };
        let scale = if source.watched { Scale::WATCHED } else { unwatched };
        let working = before_shutdown(&sizes, scale.error);
        let [held, (_, left)] = [working, &sizes].map(|all| *all.last().unwrap_or(&(1.0, 0.0)));
        let ended_by_itself = self.ended_by_itself;
        let recurrence = || Recurrence::new(search, held.0, ended_by_itself);
        let recurrence = (has_deaths && source.watched).then(recurrence);
        let objects = has_deaths.then_some(&self.objects);
        let evidence = Evidence { search, sizes: working, held, left, objects, recurrence, memory };
        let mut growth = evidence.judge(scale);
        if let advice @ Some(why) = obstacle {
            let detectable_bytes =
                growth.detectable_bytes.filter(|_| why == TOO_SHORT && ended_by_itself);
            let live_bytes = sizes.last().map(|last| last.1 as u64);
            growth = Growth { advice, live_bytes, detectable_bytes, ..Growth::default() };
        }
        if growth.late_bytes > 0 {
            let busy = all.iter().filter(|site| search.has_risen(site, 2.0 / 3.0));
            let (catalog, gains) = (&run.catalog, self.censuses.gains(growth.late_bytes));
            let place =
                |it: &SiteTally| (catalog.site_position(it.site), catalog.user_frame(it.heaviest));
            growth.busy_sites = busy.map(place).collect();
            growth.large_sites.extend(search.by_size().filter(|_| !growth.released));
            let gains = gains.filter(|it| growth.is_comparable(it.0) && !growth.released);
            let names = catalog.classes.iter().map(|class| class.name.clone());
            growth.class_gains = gains.map(|it| names.zip(it.1).into_grouping_map().sum());
        }
        let (late_ms, recurrence) = (run.duration_of(work_ms) / 3, recurrence.unwrap_or_default());
        Growth { late_ms, ended_by_itself, sizes, held, span, sample_bytes, recurrence, ..growth }
    }
}
