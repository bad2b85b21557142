//! The true live size over time, beside the size of the heap that held it.

use serde::Serialize;

use super::peak::Peak;
use crate::recording::Analysis;
use crate::recording::replay::{Death, Object, Run};
use crate::recording::series::Series;

const POINTS: usize = 1023;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Curve {
    /// The most that was ever reachable. Null unless deaths are exact.
    pub peak_live: Option<Moment>,
    /// The most that was ever allocated and not yet freed.
    pub peak_heap: Moment,
    /// Evenly spaced, and then the end of the program.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ts_rs::TS)]
pub struct Moment {
    pub time: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ts_rs::TS)]
pub struct Point {
    pub time: u64,
    /// Null without death times, and after the last major collection of a partial recording.
    pub live_bytes: Option<u64>,
    pub heap_bytes: u64,
}

#[derive(Default)]
pub struct CurveAnalysis {
    live: Series<POINTS>,
    heap: Series<POINTS>,
    peak_live: Peak,
    peak_heap: Moment,
    heap_bytes: u64,
}

impl CurveAnalysis {
    #[inline]
    fn grow(&mut self, now: u64, bytes: u64) {
        self.live.add(now, bytes as i64);
        self.heap.add(now, bytes as i64);
        self.peak_live.rise(now, bytes);
        self.heap_bytes = self.heap_bytes.wrapping_add(bytes);
        if self.heap_bytes > self.peak_heap.bytes {
            self.peak_heap = Moment { time: now, bytes: self.heap_bytes };
        }
    }

    /// The bytes still count at `died` in the live size, and at this tick in the heap's. A
    /// millisecond has many births, so counting them in it would add what never was there together.
    #[inline]
    fn shrink(&mut self, run: &Run, died: u64, bytes: u64) {
        self.live.add(died + 1, -(bytes as i64));
        self.heap.add(run.now + u64::from(run.capabilities().ticks), -(bytes as i64));
        self.peak_live.fall(died, bytes);
        self.heap_bytes = self.heap_bytes.wrapping_sub(bytes);
    }
}

impl Analysis for CurveAnalysis {
    type Report = Curve;

    #[inline]
    fn born(&mut self, run: &Run, object: &Object) {
        self.grow(run.now, object.total_bytes());
    }

    #[inline]
    fn resized(&mut self, run: &Run, object: &Object, before: u64) {
        let (before, after) = (object.weigh(before), object.total_bytes());
        match after.checked_sub(before) {
            Some(growth) => self.grow(run.now, growth),
            None => self.shrink(run, run.now, before - after),
        }
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.shrink(run, death.latest, object.total_bytes());
    }

    fn finish(self, run: &Run) -> Curve {
        let exact = run.capabilities().death_times();
        let until = run.deaths_known_until();
        let samples = self.live.samples(run.now).into_iter().zip(self.heap.samples(run.now));
        let points: Vec<_> = samples
            .map(|((time, live), (_, heap_bytes))| Point {
                time,
                live_bytes: (exact && time <= until).then_some(live),
                heap_bytes,
            })
            .collect();
        // If the peak may be garbage, the highest point that is known has to do.
        let known = points.iter().filter_map(|point| Some((point.time, point.live_bytes?)));
        let peak = Some(self.peak_live.highest()).filter(|&(time, _)| time <= until);
        let peak = peak.or_else(|| known.max_by_key(|&(_, bytes)| bytes)).filter(|_| exact);
        Curve {
            peak_live: peak.map(|(time, bytes)| Moment { time, bytes }),
            peak_heap: self.peak_heap,
            points,
        }
    }
}
