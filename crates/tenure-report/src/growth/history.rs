//! The live bytes of a heap or a site over the work clock, from its objects' lives.

use super::trend::{CELLS, Point, Trend};
use crate::recording::series::Series;

/// An object is old once it was born in this first part of the work so far.
const OLD: f64 = 0.75;

/// Shares of the work after start-up.
const PERIODS: [(f64, f64); 4] = [(0.2, 0.4), (0.4, 0.7), (0.2, 0.7), (0.7, 1.0)];

/// The part of the work that is judged.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u64,
    pub end: u64,
}

impl Span {
    pub fn share(self, work: u64) -> f64 {
        (work as f64 - self.start as f64) / self.end.saturating_sub(self.start).max(1) as f64
    }

    pub fn work(self, share: f64) -> u64 {
        self.start + (self.end.saturating_sub(self.start) as f64 * share) as u64
    }

    /// The sizes that are within it.
    pub fn points(self, sizes: impl IntoIterator<Item = (u64, u64)>) -> Vec<Point> {
        let within = sizes.into_iter().filter(|(work, _)| (self.start..=self.end).contains(work));
        within.map(|(work, bytes)| (self.share(work), bytes as f64)).collect()
    }
}

#[derive(Clone, Default)]
pub struct History<const N: usize> {
    pub live: Series<N>,
    /// A leak leaves old objects from all through the work. Batches and requests leave none.
    pub old: Series<N>,
    /// Those that are alive at the end, from their births on.
    survivors: Series<N>,
    /// Those that have died old, from their deaths on.
    dead: Series<N>,
    pub first_birth: Option<u64>,
}

impl<const N: usize> History<N> {
    /// Bytes that were there from a birth until a death, or else still are `now`.
    #[inline]
    pub fn add(&mut self, born: u64, until: Option<u64>, bytes: i64, now: u64) {
        let old = (born as f64 / OLD) as u64;
        self.live.add(born, bytes);
        self.first_birth = Some(self.first_birth.map_or(born, |first| first.min(born)));
        if old < until.unwrap_or(now + 1) {
            self.old.add(old, bytes);
            if let Some(until) = until {
                self.old.add(until, -bytes);
                self.dead.add(until, bytes);
            }
        }
        match until {
            Some(until) => self.live.add(until, -bytes),
            None => self.survivors.add(born, bytes),
        }
    }

    pub fn died_old(&self, since: u64) -> f64 {
        self.dead.before(u64::MAX).saturating_sub(self.dead.before(since)) as f64
    }

    /// A leak is at least the growth of the old bytes, which are known at the `points` of a size. It is
    /// at most what any period has left alive. `sample` is the bytes that one stands for, or 0.
    pub fn ages(&self, span: Span, points: &[Point], sample: f64) -> Trend {
        let at = |series: &Series<N>, share| series.before(span.work(share)) as f64;
        let old = Vec::from_iter(points.iter().map(|it| (it.0, at(&self.old, it.0) / OLD)));
        let end = points.last().map_or(0.0, |last| last.0);
        // Samples that replace others do so only roughly.
        let replaced = at(&self.dead, end).min(OLD * old.iter().fold(0.0, |a, b| b.1.max(a)));
        let error = (sample * (replaced / 4.0 + sample)).sqrt() / 2.0;
        let trend = Trend::of(&old, error / OLD);
        // What a shutdown let go is missing from the survivors of some period.
        let (share, held) = old.iter().rfind(|point| point.0 < 1.0).copied().unwrap_or_default();
        let released = (held - at(&self.survivors, OLD * share) / OLD).max(0.0) / share.max(0.5);
        let kept = |share: f64| at(&self.survivors, share) + released * share;
        let left = PERIODS.map(|(from, to)| (kept(to) - kept(from), to - from));
        let least = |deviations: f64| {
            let most = |bytes: f64| bytes + deviations * (sample * (bytes + sample)).sqrt();
            left.iter().map(|&(bytes, length)| most(bytes) / length).fold(f64::INFINITY, f64::min)
        };
        let high = least(3.0);
        let low = trend.low.min(high);
        // If the size did not fall, what went was more likely a batch.
        let usual = least(0.0) - if end < 1.0 { 0.0 } else { released };
        let best = if low > 0.0 { trend.best.min(high) } else { usual };
        // With no late measurement in the midst of the work, a leak may have come and gone unseen.
        let is_seen = points.iter().any(|it| (0.5..1.0 - 0.5 / CELLS).contains(&it.0));
        Trend { low, best, high: if is_seen { high } else { f64::INFINITY }, ..trend }
    }
}
