//! When what is still here was allocated: survivors per time interval, and how they dwindled.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{Event, IntervalUpdate};

pub use super::class_totals::ClassHistory;
use super::class_totals::ClassTotals;
use super::replay::Run;
use super::{About, Analysis};
use crate::words::{Counted, Coverage};

const MAX_INTERVALS: usize = 1024;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Timeline {
    pub recording: About,
    pub coverage: Coverage,
    /// Whether some of these stand for several of the recording's intervals.
    pub merged: bool,
    pub counts: Counted,
    pub intervals: Vec<Interval>,
    /// Null under a filter, since the history is not kept by class or site.
    pub updates: Option<Vec<Update>>,
    /// Only where there are censuses and no births. Each interval then ends at a census, and has
    /// what it added to the classes' totals for good.
    pub classes: Option<Vec<ClassHistory>>,
    /// How to get more censuses, if there are too few.
    pub advice: Option<&'static str>,
}

impl Timeline {
    /// The ids of the objects of the intervals that start within `born_ms`.
    pub fn ids_born_in(&self, born_ms: &Range<u64>) -> Range<u64> {
        let first_from = |ms| {
            let earlier = self.intervals.partition_point(|interval| interval.start_ms < ms);
            self.intervals[..earlier].last().map_or(0, |interval| interval.last_id) + 1
        };
        first_from(born_ms.start)..first_from(born_ms.end)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, ts_rs::TS)]
pub struct Interval {
    pub start_ms: u64,
    pub end_ms: u64,
    pub live_count: u64,
    pub live_bytes: u64,
    /// The last of the recording's intervals, and of its objects, that belong here.
    #[serde(skip)]
    last_push: u64,
    #[serde(skip)]
    last_id: u64,
}

/// What was left of an interval's objects at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ts_rs::TS)]
pub struct Update {
    pub time_ms: u64,
    pub interval: usize,
    pub count: u64,
    pub bytes: u64,
}

/// A change in count and bytes. It wraps, so that changes of either sign just add up.
#[derive(Clone, Copy, Default, PartialEq)]
struct Change(u64, u64);

impl Change {
    fn add(&mut self, other: Self) {
        *self = Self(self.0.wrapping_add(other.0), self.1.wrapping_add(other.1));
    }
}

#[derive(Default)]
pub struct TimelineAnalysis {
    pushes: u64,
    /// Intervals that start in the same span of this length are merged. 0 until there are too many.
    span_ms: u64,
    intervals: Vec<Interval>,
    /// The latest figures of the recording's intervals that are not empty.
    figures: FxHashMap<u64, (u64, u64)>,
    /// By the interval at whose end it was seen, and the one that changed.
    history: BTreeMap<(usize, usize), Change>,
    totals: ClassTotals,
}

impl TimelineAnalysis {
    /// The limit merges intervals, so that the totals stay whole.
    fn push(&mut self, run: &Run, ms: u64, updates: &[IntervalUpdate]) {
        let start_ms = self.intervals.last().map_or(0, |last| last.end_ms);
        let (end_ms, last_push, last_id) = (ms.max(start_ms), self.pushes, run.newest);
        self.pushes += 1;
        self.append(Interval { start_ms, end_ms, last_push, last_id, ..Interval::default() });
        let most = run.options.selection.limit.unwrap_or(MAX_INTERVALS).clamp(1, MAX_INTERVALS);
        while self.intervals.len() > most {
            self.widen();
        }

        let current = self.intervals.len() - 1;
        for update in updates {
            let before = match update.count {
                0 => self.figures.remove(&update.interval),
                count => self.figures.insert(update.interval, (count, update.bytes)),
            };
            let (count, bytes) = before.unwrap_or_default();
            let change = Change(update.count.wrapping_sub(count), update.bytes.wrapping_sub(bytes));
            let changed = self.intervals.partition_point(|i| i.last_push < update.interval);
            self.history.entry((current, changed)).or_default().add(change);
        }
    }

    /// Returns where the interval went.
    fn append(&mut self, interval: Interval) -> usize {
        let span = |interval: &Interval| interval.start_ms.checked_div(self.span_ms);
        match self.intervals.last_mut() {
            Some(last) if span(last).is_some() && span(last) == span(&interval) => {
                *last = Interval { start_ms: last.start_ms, ..interval };
            }
            _ => self.intervals.push(interval),
        }
        self.intervals.len() - 1
    }

    fn widen(&mut self) {
        self.span_ms = (self.span_ms * 2).max(1);
        let intervals = std::mem::take(&mut self.intervals);
        let moved: Vec<_> = intervals.into_iter().map(|interval| self.append(interval)).collect();
        for ((seen, changed), change) in std::mem::take(&mut self.history) {
            self.history.entry((moved[seen], moved[changed])).or_default().add(change);
        }
    }

    /// Replays the history into the intervals.
    fn apply_history(&mut self) -> Vec<Update> {
        let changes = self.history.iter().filter(|(_, change)| **change != Change::default());
        let updates = changes.map(|(&(seen, interval), &change)| {
            let time_ms = self.intervals[seen].end_ms;
            let Interval { live_count, live_bytes, .. } = &mut self.intervals[interval];
            *live_count = live_count.wrapping_add(change.0);
            *live_bytes = live_bytes.wrapping_add(change.1);
            Update { time_ms, interval, count: *live_count, bytes: *live_bytes }
        });
        updates.collect()
    }

    /// Counts the survivors whose class or site passes the filter.
    fn count_filtered(&mut self, run: &Run) {
        let mut admitted = FxHashMap::default();
        for object in run.live() {
            let site = run.catalog.site(object.stack);
            let admitted = *admitted.entry((object.class, site)).or_insert_with(|| {
                run.options.selection.admits_class(&run.catalog.classes[object.class.index()])
                    || run.catalog.site_position(site).is_in(&run.options.selection)
            });
            let born_in = self.intervals.partition_point(|interval| interval.last_id < object.id);
            if let (true, Some(interval)) = (admitted, self.intervals.get_mut(born_in)) {
                interval.live_count += object.count().max(1);
                interval.live_bytes = interval.live_bytes.saturating_add(object.total_bytes());
            }
        }
    }

    fn of_totals(&self, run: &Run) -> Timeline {
        let (intervals, classes) = self.totals.finish(run, &run.options.selection);
        let advice =
            ["Raise --pause-budget.", "A longer run or a larger --pause-budget gives more."];
        Timeline {
            advice: advice.get(intervals.len()).copied(),
            recording: run.about.clone(),
            coverage: Coverage::All,
            merged: self.totals.is_thinned(),
            counts: Counted::Objects,
            intervals,
            updates: None,
            classes: Some(classes),
        }
    }
}

impl Analysis for TimelineAnalysis {
    type Report = Timeline;

    fn event(&mut self, run: &Run, event: &Event) {
        match event {
            Event::Push { ms, updates } => self.push(run, *ms, updates),
            Event::Census(changes) if run.capabilities().censuses_only() => {
                self.totals.census(run.about.duration_ms, changes);
            }
            _ => {}
        }
    }

    fn finish(mut self, run: &Run) -> Timeline {
        if run.capabilities().censuses_only() {
            return self.of_totals(run);
        }
        // Without births there is nothing to filter by, and the whole is better than zeros.
        let updates = if run.options.selection.filter.is_some() && run.capabilities().births {
            self.count_filtered(run);
            None
        } else {
            Some(self.apply_history())
        };
        Timeline {
            recording: run.about.clone(),
            coverage: run.reported_coverage().unwrap_or(Coverage::All),
            merged: self.pushes > self.intervals.len() as u64,
            counts: if run.live().any(|object| object.count() == 0) {
                Counted::Samples
            } else {
                Counted::Objects
            },
            intervals: self.intervals,
            updates,
            classes: None,
            advice: None,
        }
    }
}
