//! Memory outside the heap, each kind of which is a series of its own.

use serde::Serialize;

use super::site_search::SiteSearch;
use super::tolerance::{Scale, Tolerance};
use super::trend::{FEW, Point, Trend, before_shutdown, without_step};
use super::{Verdict, late_part};
use crate::recording::memory::{MemoryHistory, Sizes};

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

pub struct PoolTrend {
    pub pool: GrowingPool,
    pub trend: Trend,
    pub verdict: Verdict,
}

/// Those that objects own are judged as the heap is, with its `scale` and `tolerance`.
pub fn judge(
    memory: &MemoryHistory,
    SiteSearch { run, whole: span, .. }: SiteSearch,
    scale: Scale,
    tolerance: Tolerance,
) -> Vec<PoolTrend> {
    let largest = |sizes: &[Sizes]| sizes.iter().map(|at| at.heap_bytes).max().unwrap_or(0);
    let garbage = largest(&memory.sizes).saturating_sub(largest(&memory.live));
    let uncounted = garbage as f64 * run.capabilities().runtime.uncounted_copies;
    let pools = memory.pools.iter().enumerate().filter_map(|(at, pool)| {
        let size = |point: &Sizes| Some((point.work_ms, point.outside_bytes[at]?));
        let points = |all: &[Sizes]| -> Vec<Point> { span.points(all.iter().filter_map(size)) };
        let scale = if pool.owned { scale } else { Scale::UNOWNED };
        let (collected, error) = (points(&memory.live), scale.error);
        let (count, collected) = (collected.len(), before_shutdown(&collected, error));
        let held = collected.last()?.1;
        // Garbage may own some too, so only the sizes after collections can show growth.
        let mut trend = Trend::of(collected, error);
        // A few sizes that rise may be a batch if they then fall, or a runner's start-up. No ages tell.
        let is_few = (collected.len() < count || run.has_runner()) && trend.points < FEW;
        trend.low = (trend.low - 2.0 * trend.swing).min(if is_few { 0.0 } else { f64::MAX });
        if !pool.owned {
            let all = points(&memory.sizes);
            let all = Trend::of(&without_step(before_shutdown(&all, error), 0.0, f64::MAX), error);
            // Over a few collections, it may rise with a compiler's work alone.
            let seen = if trend.points < FEW { 0.0 } else { trend.best };
            trend = Trend { low: all.low.min(seen) - uncounted - SWINGS * all.swing, ..all };
        }
        // Nothing grows by much more than it has.
        trend.high = trend.high.min(held);
        let verdict = match (pool.owned, scale.tolerance(held).verdict(trend)) {
            (true, _) => tolerance.verdict(trend),
            (false, Verdict::Growing) => Verdict::Growing,
            // It is too rough to stand in the way of a verdict on the heap.
            (false, _) => Verdict::Steady,
        };
        let (name, held_bytes, growth_bytes) =
            (pool.name.clone(), held as u64, late_part(trend.best));
        let pool = GrowingPool { name, owned: pool.owned, held_bytes, growth_bytes };
        Some(PoolTrend { pool, trend, verdict })
    });
    pools.collect()
}
