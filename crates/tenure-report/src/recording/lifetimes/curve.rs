//! The true live size over time, beside the size of the heap that held it.

use serde::Serialize;

use super::peak::Peak;
use crate::recording::replay::Run;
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
pub struct CurveLog {
    live: Series<POINTS>,
    heap: Series<POINTS>,
    peak_live: Peak,
    peak_heap: Moment,
    heap_bytes: u64,
}

impl Run {
    /// A birth is a change from 0.
    #[inline]
    pub(crate) fn resize_in_curve(&mut self, before: u64, after: u64) {
        let (curve, now) = (&mut self.curve, self.now);
        let Some(bytes) = after.checked_sub(before) else {
            return self.free_in_curve(now, before - after);
        };
        curve.live.add(now, bytes as i64);
        curve.heap.add(now, bytes as i64);
        curve.peak_live.rise(now, bytes);
        curve.heap_bytes = curve.heap_bytes.wrapping_add(bytes);
        if curve.heap_bytes > curve.peak_heap.bytes {
            curve.peak_heap = Moment { time: now, bytes: curve.heap_bytes };
        }
    }

    /// The bytes still count at `died` in the live size, and at this tick in the heap's. A
    /// millisecond has many births, so counting them in it would add what never was there together.
    #[inline]
    pub(crate) fn free_in_curve(&mut self, died: u64, bytes: u64) {
        let curve = &mut self.curve;
        curve.live.add(died + 1, -(bytes as i64));
        curve.heap.add(self.now + u64::from(self.about.capabilities.ticks), -(bytes as i64));
        curve.peak_live.fall(died, bytes);
        curve.heap_bytes = curve.heap_bytes.wrapping_sub(bytes);
    }

    pub fn curve(&self) -> Curve {
        let CurveLog { live, heap, peak_live, peak_heap, .. } = &self.curve;
        let (exact, until) = (self.capabilities().death_times(), self.deaths_known_until());
        let samples = live.samples(self.now).into_iter().zip(heap.samples(self.now));
        let points: Vec<_> = samples
            .map(|((time, live), (_, heap_bytes))| Point {
                time,
                live_bytes: (exact && time <= until).then_some(live),
                heap_bytes,
            })
            .collect();
        // If the peak may be garbage, the highest point that is known has to do.
        let known = points.iter().filter_map(|point| Some((point.time, point.live_bytes?)));
        let peak = Some(peak_live.highest()).filter(|&(time, _)| time <= until);
        let peak = peak.or_else(|| known.max_by_key(|&(_, bytes)| bytes)).filter(|_| exact);
        Curve {
            peak_live: peak.map(|(time, bytes)| Moment { time, bytes }),
            peak_heap: *peak_heap,
            points,
        }
    }
}
