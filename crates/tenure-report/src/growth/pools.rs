//! Memory outside the heap, each kind of which is a series of its own.

use serde::Serialize;

use super::heap::Evidence;
use super::steps::{last_step, rhythm, without_step};
use super::tolerance::{Scale, Tolerance};
use super::trend::{FEW, Trend, before_shutdown};
use super::{Verdict, late_part};
use crate::recording::memory::Sizes;

/// Compilers take memory and give some back. Such a size wanders by this many of its largest fall.
const SWINGS: f64 = 6.0;

/// A kind of memory outside the heap that keeps growing.
#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct GrowingPool {
    pub name: String,
    /// Whether objects on the heap own it.
    pub owned: bool,
    pub held_bytes: u64,
    pub growth_bytes: u64,
}

#[derive(Default)]
pub struct Pools {
    pub verdict: Verdict,
    pub growing: Vec<GrowingPool>,
    /// Of those that objects own: their size, and the pace at which they may grow.
    pub held: u64,
    pub unseen: f64,
}

impl Pools {
    /// Those that objects own are judged as the `heap` is. The others may also gain what is `allowed`.
    pub fn judge(evidence: &Evidence, heap: (Scale, Tolerance), allowed: f64) -> Self {
        let (run, span) = (evidence.search.run, evidence.search.span);
        let mut all = Self { verdict: Verdict::Steady, ..Self::default() };
        let Some(memory) = evidence.memory else { return all };
        let largest = |sizes: &[Sizes]| sizes.iter().map(|at| at.heap_bytes).max().unwrap_or(0);
        let garbage = largest(&memory.sizes).saturating_sub(largest(&memory.live));
        let uncounted = garbage as f64 * run.capabilities().runtime.uncounted_copies;
        for (at, pool) in memory.pools.iter().enumerate() {
            let size = |point: &Sizes| Some((point.work_ms, point.outside_bytes[at]?));
            let points = |all: &[Sizes]| span.points(all.iter().filter_map(size));
            let error = if pool.owned { heap.0 } else { Scale::UNOWNED }.error;
            // Garbage may own some too, so only the sizes after collections can show growth.
            let collected = points(&memory.live);
            let (count, collected) = (collected.len(), before_shutdown(&collected, error));
            let Some(&(_, held)) = collected.last() else { continue };
            let mut trend = Trend::of(collected, error);
            // A few sizes that rise may be a batch if they then fall, or a runner's start-up. No ages tell.
            let is_few = (collected.len() < count || run.has_runner()) && trend.points < FEW;
            trend.low = (trend.low - 2.0 * trend.swing).min(if is_few { 0.0 } else { f64::MAX });
            let verdict = if pool.owned {
                trend = rhythm(collected).filter(|it| it.low > trend.low).unwrap_or(trend);
                trend.high = trend.high.max(last_step(collected)).min(held);
                (all.held, all.unseen) = (all.held + held as u64, all.unseen + trend.high.max(0.0));
                heap.1.verdict(trend)
            } else {
                // Over a few collections, it may rise with a compiler's work alone.
                let seen = if trend.points < FEW { 0.0 } else { trend.best };
                let sizes = points(&memory.sizes);
                let working = before_shutdown(&sizes, error);
                trend = Trend::of(&without_step(working, 0.0, f64::MAX), error);
                let low = trend.low.min(seen) - uncounted - SWINGS * trend.swing;
                // It is too rough to be inconclusive, and stand in the way of a verdict on the heap.
                let is_growing = low > Scale::UNOWNED.tolerance(held).growing.max(allowed);
                if is_growing { Verdict::Growing } else { Verdict::Steady }
            };
            all.verdict = all.verdict.max(verdict);
            if verdict == Verdict::Growing {
                let (name, held_bytes, growth_bytes) =
                    (pool.name.clone(), held as u64, late_part(trend.best));
                all.growing.push(GrowingPool { name, owned: pool.owned, held_bytes, growth_bytes });
            }
        }
        all
    }
}
