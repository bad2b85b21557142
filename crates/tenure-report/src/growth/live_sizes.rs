//! Judges a size that was seen only now and then, just after major collections.
//!
//! What happened between two measurements is filled in from the samples that were born and died
//! there. Drawing a straight line instead would accuse every cache that filled up between them.

use super::Tolerance;
use super::trend::largest_fall;
use crate::recording::series::Series;

/// With fewer samples than this between two measurements, their times say too little.
const MIN_SAMPLES: f64 = 8.0;
pub const TOLERANCE: Tolerance = Tolerance { bytes: 300_000, per_mille: 2 };

/// The sampled objects that lived through a major collection.
#[derive(Clone, Default)]
pub struct Turnover {
    pub born_samples: Series<512>,
    pub born_bytes: Series<512>,
    /// At the time that each death was noticed.
    pub died_bytes: Series<512>,
}

/// The part of a run that is judged, on its own clock.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    /// The time at this many sixths of the way.
    pub fn sixth(self, sixths: u64) -> u64 {
        self.start + (self.end.saturating_sub(self.start)) * sixths / 6
    }

    /// From this time on, a program may have done its work and be waiting to exit.
    pub fn winding_down(self) -> u64 {
        self.sixth(5).midpoint(self.end)
    }
}

#[derive(Clone, Copy, Default)]
pub struct LiveSizeSeries<'a> {
    /// Times and sizes, in order. The last is at the end of the span.
    pub points: &'a [(u64, u64)],
    pub span: Span,
    pub turnover: Option<&'a Turnover>,
    /// What the runtime may add or drop by itself.
    pub noise: u64,
}

/// How a size moved in the last two thirds of a run.
#[derive(Clone, Copy, Debug, Default)]
pub struct SizeChange {
    pub latest: u64,
    /// The rise in the middle third, and in each half of the last.
    pub before: u64,
    pub late: [u64; 2],
    /// The rise in the last third, if what died between two measurements was no part of the growth.
    pub pro_rata: u64,
    /// The largest fall, which shows how far the size swings by itself.
    pub swing: u64,
    /// Whether the last third is known from measurements of its own or from samples, and not
    /// guessed.
    pub is_seen: bool,
}

impl LiveSizeSeries<'_> {
    pub fn change(&self) -> SizeChange {
        let sizes = [2, 4, 5, 6].map(|sixths| self.at(self.span.sixth(sixths), true));
        let [third, start, middle, latest] = sizes.map(|(size, _)| size);
        let fall_since = |sixths| {
            let judged = self.points.iter().filter(|point| point.0 >= self.span.sixth(sixths));
            largest_fall(judged.map(|point| point.1))
        };
        // An early fall may be the end of start-up, unless a later one is much like it.
        let (early, later) = (fall_since(1), fall_since(2));
        let swing = if later > self.noise && later >= early / 2 { early } else { later };
        let late = latest.saturating_sub(start);
        let first = middle.saturating_sub(start).min(late);
        SizeChange {
            latest,
            before: start.saturating_sub(third),
            late: [first, late - first],
            pro_rata: latest.saturating_sub(self.between(self.span.sixth(4))),
            swing,
            is_seen: sizes[2].1 || self.points.iter().any(|&(time, _)| self.is_mid_late(time)),
        }
    }

    /// The measurements that came before the program can have begun to wind down.
    pub fn at_work(&self) -> &[(u64, u64)] {
        &self.points[..self.points.partition_point(|point| point.0 < self.span.winding_down())]
    }

    /// How fast the size rose after the last of those, as a share of how fast it rose before.
    /// A leak keeps its pace, and a cache that has filled does not.
    pub fn pace(&self) -> Option<f64> {
        let ([first, .., last], [.., end]) = (self.at_work(), self.points) else { return None };
        let (first, last, end) = (*first, *last, *end);
        let slope = |from: (u64, u64), to: (u64, u64)| {
            (to.1 as f64 - from.1 as f64) / (to.0 - from.0).max(1) as f64
        };
        let is_measured = last.0 - first.0 >= self.span.end / 6 && slope(first, last) > 0.0;
        is_measured.then(|| slope(last, end) / slope(first, last))
    }

    /// The rise in the last third, if every measurement in the second half found more than the one
    /// before, at much the same pace. Then it does not matter what else was born and died
    /// meanwhile.
    pub fn even_rise(&self) -> Option<u64> {
        // Work comes in bursts, so measurements that are far apart are tried first.
        [4, 8].into_iter().find_map(|steps| self.even_rise_in(steps))
    }

    fn even_rise_in(&self, most_late_steps: u64) -> Option<u64> {
        let third = self.span.sixth(2) - self.span.start;
        let mut spaced: Vec<_> = self.points.iter().rev().collect();
        spaced.dedup_by(|earlier, later| later.0 - earlier.0 < (third / most_late_steps).max(1));
        let inner = spaced.get(1)?.0;
        let is_wanted = |pair: &&[&(u64, u64)]| pair[0].0 >= self.span.sixth(3).min(inner);
        let step =
            |pair: &[&(u64, u64)]| (pair[0].1 as f64 - pair[1].1 as f64, pair[0].0 - pair[1].0);
        let mut steps: Vec<_> = spaced.windows(2).take_while(is_wanted).map(step).collect();
        if steps.len() < 2 || inner < self.span.sixth(2).midpoint(self.span.sixth(3)) {
            return None;
        }
        let dip = steps.iter().position(|step| (-(self.noise as f64)..0.0).contains(&step.0));
        dip.filter(|_| steps.len() > 3).map(|at| steps.remove(at));
        let mut rises: Vec<_> =
            steps.iter().map(|&(rise, time)| rise * third as f64 / time as f64).collect();
        let last = rises[0];
        rises.sort_by(f64::total_cmp);
        let usual = rises[rises.len() / 2];
        // Without a measurement in the last third, a slight change of pace may hide a stop.
        let is_even = match inner >= self.span.sixth(4) {
            true => rises[0] > usual / 3.0 && last >= usual / 2.0,
            false => rises[0] > usual * 0.8,
        };
        is_even.then_some(usual.min(last) as u64)
    }

    /// Less than this may be the runtime's own compilers and caches. They add most early in a run,
    /// which takes a measurement in its second half, and one before that, to rule out.
    pub fn least_growth(&self) -> u64 {
        let is_late = |point: &(u64, u64)| (self.span.sixth(3)..self.span.end).contains(&point.0);
        let is_warm = self.points[0].0 < self.span.sixth(4) && self.points.iter().any(is_late);
        let latest = self.points[self.points.len() - 1].1;
        TOLERANCE.of(latest).max(if is_warm { 0 } else { self.noise })
    }

    /// Whether the size stood still over the last measurements, and nothing shows since when.
    pub fn may_have_stopped(&self) -> bool {
        let first = self.points.partition_point(|point| point.0 < self.span.sixth(4));
        let [(time, size), .., (end, latest)] = self.points[first..] else { return false };
        let is_still =
            end - time >= (end - self.span.start) / 16 && latest < size + self.least_growth() / 4;
        is_still && !self.at(time, false).1
    }

    fn is_mid_late(&self, time: u64) -> bool {
        (self.span.sixth(4)..self.span.winding_down()).contains(&time)
    }

    /// The size at `time`, if it changed between two measurements as objects were born.
    pub fn between(&self, time: u64) -> u64 {
        self.at(time, false).0
    }

    /// The size at `time`, and whether samples bear it out. With `deaths_last`, whatever died
    /// between two measurements is taken to have died at the second, so that a rise after `time` is
    /// certain.
    fn at(&self, time: u64, deaths_last: bool) -> (u64, bool) {
        let after = self.points.partition_point(|point| point.0 < time).min(self.points.len() - 1);
        let (to, size) = self.points[after];
        let (from, earlier) = match after.checked_sub(1) {
            Some(before) => self.points[before],
            // What no sample accounts for was there from the start.
            None => (0, size.saturating_sub(self.turnover.map_or(0, |all| all.born_bytes.at(to)))),
        };
        let between = |series: &Series<512>, to| series.at(to) as f64 - series.at(from) as f64;
        let rise = size as f64 - earlier as f64;
        let sampled = self.turnover.filter(|all| between(&all.born_samples, to) >= MIN_SAMPLES);
        let elapsed = (time.saturating_sub(from) as f64 / (to - from).max(1) as f64).min(1.0);
        let so_far = match sampled {
            Some(all) if rise > 0.0 => {
                let born = between(&all.born_bytes, time) / between(&all.born_bytes, to).max(1.0);
                // A few samples fall unevenly by chance, so only a clear departure counts.
                let chance = (elapsed * (1.0 - elapsed) / between(&all.born_samples, to)).sqrt();
                let share = if (born - elapsed).abs() > 2.0 * chance { born } else { elapsed };
                let died = if deaths_last { between(&all.died_bytes, to) } else { 0.0 };
                (share * (rise + died)).min(rise)
            }
            _ => rise * elapsed,
        };
        ((earlier as f64 + so_far) as u64, sampled.is_some())
    }
}

impl SizeChange {
    pub fn rise(self) -> u64 {
        self.late[0] + self.late[1]
    }
}
