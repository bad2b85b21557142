//! All that the viewer draws against time: the timeline, with sizes, classes, collections and dumps.

mod clock;
mod collections;

use std::cmp::Reverse;

use clock::WallClock;
use collections::Collections;
pub use collections::Marks;
use serde::Serialize;
use tenure_recording::{Collection, Event};

use super::Analysis;
use super::class_totals::ClassTotals;
use super::lifetimes::CurveAnalysis;
use super::memory::{MemoryAnalysis, MemoryHistory};
use super::replay::{Death, Object, Run};
use super::timeline::{Timeline, TimelineAnalysis};
use crate::Selection;

/// More bands than this cannot be told apart by colour.
const MOST_CLASSES: usize = 7;
const MOST_DUMPS: usize = 1024;

#[derive(Debug, Serialize)]
pub struct History {
    /// Without its updates, which may be half a million.
    #[serde(flatten)]
    pub timeline: Timeline,
    /// From those, the most that was seen of each interval's objects.
    pub peak_bytes: Option<Vec<u64>>,
    /// Whether single objects' births are known, so that reports can be kept to a range of them.
    pub has_births: bool,
    /// Null for a heap that was recorded from inside its VM.
    pub memory: Option<MemoryHistory>,
    /// For such a heap instead, if it has allocations.
    pub curve: Option<Vec<Size>>,
    pub censuses: Censuses,
    pub collections: Vec<Marks>,
    pub dumps: Vec<DumpMark>,
}

#[derive(Debug, Serialize)]
pub struct Size {
    pub time_ms: f64,
    pub live_bytes: Option<u64>,
    pub heap_bytes: u64,
}

/// Each list of bytes has a figure for each time.
#[derive(Debug, Default, Serialize)]
pub struct Censuses {
    pub times_ms: Vec<f64>,
    /// Those with the highest peaks.
    pub classes: Vec<Band>,
    pub other_bytes: Vec<u64>,
}

#[derive(Debug, Serialize)]
pub struct Band {
    pub name: String,
    pub library: Option<String>,
    pub bytes: Vec<u64>,
}

#[derive(Debug, Serialize)]
pub struct DumpMark {
    pub time_ms: u64,
    pub name: String,
}

#[derive(Default)]
pub struct HistoryAnalysis {
    timeline: TimelineAnalysis,
    memory: MemoryAnalysis,
    curve: CurveAnalysis,
    totals: ClassTotals,
    clock: WallClock,
    collections: Collections,
    dumps: Vec<DumpMark>,
}

impl HistoryAnalysis {
    fn censuses(&self, run: &Run) -> Censuses {
        let (times, mut classes) = self.totals.finish(run, &Selection::default());
        classes.sort_by_key(|class| Reverse(class.bytes.iter().copied().max()));
        let others = classes.split_off(MOST_CLASSES.min(classes.len()));
        let sum = |at| others.iter().fold(0u64, |sum, class| sum.saturating_add(class.bytes[at]));
        Censuses {
            times_ms: times.iter().map(|time| self.clock.ms(run, time.end_ms)).collect(),
            other_bytes: (0..times.len()).map(sum).collect(),
            classes: (classes.into_iter())
                .map(|class| Band { name: class.name, library: class.library, bytes: class.bytes })
                .collect(),
        }
    }
}

impl Analysis for HistoryAnalysis {
    type Report = History;

    fn event(&mut self, run: &Run, event: &Event) {
        self.timeline.event(run, event);
        self.memory.event(run, event);
        self.clock.event(run, event);
        match event {
            Event::Census(changes) => self.totals.census(WallClock::now(run), changes),
            Event::Dump { ms, name } if self.dumps.len() < MOST_DUMPS => {
                self.dumps.push(DumpMark { time_ms: *ms, name: name.clone() });
            }
            _ => {}
        }
    }

    #[inline]
    fn born(&mut self, run: &Run, object: &Object) {
        self.curve.born(run, object);
    }

    #[inline]
    fn resized(&mut self, run: &Run, object: &Object, before: u64) {
        self.curve.resized(run, object, before);
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.curve.freed(run, object, death);
    }

    fn collected(&mut self, run: &Run, collection: Collection) {
        self.collections.add(WallClock::now(run), collection);
    }

    fn finish(self, run: &Run) -> History {
        let censuses = self.censuses(run);
        let Self { timeline, memory, curve, clock, collections, dumps, .. } = self;
        let sizes = curve.finish(run).points.into_iter().map(|point| Size {
            time_ms: clock.ms(run, point.time),
            live_bytes: point.live_bytes,
            heap_bytes: point.heap_bytes,
        });
        let mut timeline = timeline.finish(run);
        let peak_bytes = timeline.updates.take().map(|updates| {
            let mut peaks = vec![0; timeline.intervals.len()];
            updates.iter().for_each(|one| peaks[one.interval] = one.bytes.max(peaks[one.interval]));
            peaks
        });
        History {
            timeline,
            peak_bytes,
            has_births: run.coverage.is_some(),
            memory: memory.finish(run),
            curve: (run.timing.is_some() && run.about.watching.is_none()).then(|| sizes.collect()),
            censuses,
            collections: collections.marks(|time| clock.ms(run, time)),
            dumps,
        }
    }
}
