//! Memory outside the heap.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::live_sizes::{LiveSizeSeries, Span};
use super::trend::largest_fall;
use crate::recording::memory::{MemoryHistory, Sizes};

const MIN_OWNED_GROWTH: u64 = 300_000;
/// Memory that no object owns is measured roughly, and allocators take it in large pieces.
const MIN_UNOWNED_GROWTH: u64 = 4_000_000;
/// The last two thirds of a run are judged in this many windows.
const WINDOWS: u64 = 8;
/// In a shorter run, a heap may still be finding its size.
const SETTLED_MS: u64 = 60_000;

/// A kind of memory outside the heap that keeps growing.
#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct GrowingPool {
    pub name: String,
    /// Whether objects on the heap own it.
    pub owned: bool,
    pub held_bytes: u64,
    pub growth_bytes: u64,
}

/// The times of the major collections, and the sizes that they left, with what objects own.
pub fn live_sizes(memory: &MemoryHistory) -> Vec<(u64, u64)> {
    let mut sizes: Vec<_> = memory.live.iter().map(|at| (at.time_ms, at.heap_bytes)).collect();
    // A collection that the runtime began by itself may come without the pools' sizes.
    for (at, _) in memory.pools.iter().enumerate().filter(|(_, pool)| pool.owned) {
        let points = after_collections(memory, at);
        let series = LiveSizeSeries { points: &points, ..LiveSizeSeries::default() };
        for (time, size) in sizes.iter_mut().filter(|_| !points.is_empty()) {
            *size = size.saturating_add(series.between(*time));
        }
    }
    sizes
}

fn size_of(pool: usize) -> impl Fn(&Sizes) -> Option<(u64, u64)> {
    move |point| Some((point.time_ms, point.outside_bytes[pool]?))
}

fn after_collections(memory: &MemoryHistory, pool: usize) -> Vec<(u64, u64)> {
    memory.live.iter().filter_map(size_of(pool)).collect()
}

pub fn growing(memory: &MemoryHistory, heap: &LiveSizeSeries) -> Vec<GrowingPool> {
    let LiveSizeSeries { span, turnover, .. } = *heap;
    let pools = memory.pools.iter().enumerate().filter_map(|(at, pool)| {
        // Garbage may own memory outside the heap, so only a measurement after a collection counts.
        let points = after_collections(memory, at);
        // The heap's samples cannot say how much of a pool was there from the start.
        let turnover =
            turnover.filter(|_| points.first().is_some_and(|first| first.0 < span.sixth(4)));
        let moved = (!points.is_empty())
            .then(|| LiveSizeSeries { points: &points, turnover, ..*heap }.change())?;
        let growth_bytes = match pool.owned {
            true => Some(moved.rise()).filter(|&rise| rise >= MIN_OWNED_GROWTH),
            false => native_growth(memory, at, span).filter(|&growth| moved.rise() >= growth / 2),
        }?;
        let (name, owned) = (pool.name.clone(), pool.owned);
        Some(GrowingPool { name, owned, held_bytes: moved.latest, growth_bytes })
    });
    pools.collect()
}

/// The growth in the last third, if the size rises all the time. A runtime's own native memory
/// rises too, but in a few steps, as its compiler and collector first need it.
fn native_growth(memory: &MemoryHistory, pool: usize, span: Span) -> Option<u64> {
    let sizes = memory.sizes.iter().filter_map(size_of(pool));
    let (start, mut floors) = (span.sixth(2), [None; WINDOWS as usize]);
    for (time, size) in sizes.filter(|(time, _)| (start..span.end).contains(time)) {
        let floor = &mut floors[((time - start) * WINDOWS / (span.end - start)) as usize];
        *floor = Some((size, time).min(floor.unwrap_or((size, time))));
    }
    let (floors, times): (Vec<u64>, Vec<u64>) = floors.into_iter().collect::<Option<_>>()?;
    let rises: Vec<_> = floors.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    let (whole, late) = (rises.iter().sum::<u64>(), floors[7].saturating_sub(floors[3]));
    let flat_windows = rises.iter().filter(|&&rise| rise < whole / (3 * WINDOWS)).count();
    let is_settled = span.end >= SETTLED_MS;
    let left = if is_settled { 0 } else { left_by_heap(memory, pool, times[3]..=times[7]) };
    let own = late.saturating_sub(left);
    (own >= MIN_UNOWNED_GROWTH.max(floors[7] / 16) && flat_windows <= 1).then_some(late)
}

/// What the pool gained just as the heap shrank. Collectors and `malloc` keep freed pages for
/// later, and those stop counting as the heap's without leaving the process.
fn left_by_heap(memory: &MemoryHistory, pool: usize, times: RangeInclusive<u64>) -> u64 {
    let late = memory.sizes.iter().filter(|point| times.contains(&point.time_ms));
    let sizes: Vec<_> = late
        .filter_map(|point| Some((memory.owned_bytes(point), point.outside_bytes[pool]?)))
        .collect();
    let falls = sizes.windows(2).filter(|pair| pair[1].0 < pair[0].0);
    let gained: i128 = falls.map(|pair| i128::from(pair[1].1) - i128::from(pair[0].1)).sum();
    let heap = memory.sizes.iter().map(|point| memory.owned_bytes(point));
    gained.clamp(0, largest_fall(heap).into()) as u64
}
