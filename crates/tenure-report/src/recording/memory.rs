//! The sizes of a watched heap and its process over time.

use serde::Serialize;
use tenure_recording::{Event, Memory, WorkClock};

use super::histogram::HistogramAnalysis;
use super::replay::Run;
use super::thinned::Thinned;
use super::{About, Analysis};

const MAX_POINTS: usize = 512;
const MAX_POOLS: usize = 64;
const MIN_NOTABLE_POOL: u64 = 4_000_000;

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct MemoryHistory {
    /// The kinds of memory outside the heap.
    pub pools: Vec<PoolKind>,
    /// At even intervals, with garbage. Where several were merged, the largest heap stands for them.
    pub sizes: Vec<Sizes>,
    /// Just after major collections. Where several were merged, the last stands for them.
    pub live: Vec<Sizes>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ts_rs::TS)]
pub struct PoolKind {
    pub name: String,
    /// Objects on the heap own it, and the runtime counts it exactly.
    pub owned: bool,
    /// It is large enough to mention or, if it is only roughly known, changes enough.
    pub notable: bool,
}

#[derive(Clone, Debug, Default, Serialize, ts_rs::TS)]
pub struct Sizes {
    pub time_ms: u64,
    /// How much of that time the program had spent at work.
    pub work_ms: u64,
    pub heap_bytes: u64,
    pub resident_bytes: Option<u64>,
    /// One for each pool.
    pub outside_bytes: Vec<Option<u64>>,
}

#[derive(Default)]
pub struct MemoryLog {
    pools: Vec<PoolKind>,
    sizes: Thinned<Sizes, MAX_POINTS, 0>,
    live: Thinned<Sizes, MAX_POINTS, 0>,
    clock: WorkClock,
    work: Thinned<u64, { 8 * MAX_POINTS }, 0>,
}

impl MemoryLog {
    pub fn add(&mut self, memory: &Memory) {
        for pool in &memory.outside {
            if self.pools.len() < MAX_POOLS && !self.pools.iter().any(|p| p.name == pool.name) {
                let (name, owned) = (pool.name.clone(), pool.owned);
                self.pools.push(PoolKind { name, owned, notable: false });
            }
        }
        let size =
            |kind: &PoolKind| Some(memory.outside.iter().find(|p| p.name == kind.name)?.bytes);
        self.clock.advance(memory);
        self.work.add(memory.ms, self.clock.work(), |old, new| *old = new);
        let point = Sizes {
            time_ms: memory.ms,
            work_ms: self.clock.work(),
            heap_bytes: memory.heap,
            resident_bytes: memory.resident,
            outside_bytes: self.pools.iter().map(size).collect(),
        };
        if memory.collected {
            self.live.add(memory.ms, point.clone(), |old, new| *old = new);
        }
        self.sizes.add(memory.ms, point, |old, new| {
            if new.1.heap_bytes >= old.1.heap_bytes {
                *old = new;
            }
        });
    }
}

impl Run {
    /// The work that had been done at a time on the recording's clock. Only a watched heap's differs.
    #[inline]
    pub fn work_at(&self, time: u64) -> u64 {
        let points = &self.memory.work.points;
        let Some(last) = points.last().filter(|_| self.capabilities().watched) else { return time };
        let after = points.partition_point(|point| point.0 < time);
        let Some(&(to, work)) = points.get(after) else { return last.1 };
        let (from, earlier) = after.checked_sub(1).map_or((0, 0), |before| points[before]);
        earlier
            + ((work - earlier) as f64 * (time - from) as f64 / (to - from).max(1) as f64) as u64
    }

    /// All of it so far.
    pub fn work(&self) -> u64 {
        self.work_at(if self.capabilities().watched {
            self.about.duration_ms.max(self.now)
        } else {
            self.now
        })
    }

    /// The milliseconds that this many of work took.
    pub fn duration_of(&self, work: u64) -> u64 {
        self.memory.clock.duration_of(work)
    }

    /// `None` for a recording without sizes.
    pub fn memory(&self) -> Option<MemoryHistory> {
        let MemoryLog { pools, sizes, live, .. } = &self.memory;
        let complete = |(time_ms, mut point): (u64, Sizes)| {
            point.outside_bytes.resize(pools.len(), None);
            Sizes { time_ms, heap_bytes: self.without_agent(point.heap_bytes), ..point }
        };
        let [sizes, live] =
            [sizes, live].map(|all| all.points.iter().cloned().map(complete).collect());
        let mut history = MemoryHistory { pools: pools.clone(), sizes, live };
        // The verdict's size includes what objects own, so a small heap shows that too.
        let heap = history.live.iter().map(|point| point.heap_bytes).max();
        let least = heap.map_or(u64::MAX, |bytes| bytes / 10).clamp(1, MIN_NOTABLE_POOL);
        for (at, pool) in history.pools.iter_mut().enumerate() {
            let sizes = history.sizes.iter().filter_map(|point| point.outside_bytes[at]);
            let rough = sizes.clone().min().unwrap_or(0).saturating_add(8 * MIN_NOTABLE_POOL);
            pool.notable = sizes.max() >= Some(if pool.owned { least } else { rough });
        }
        (!history.sizes.is_empty()).then_some(history)
    }
}

impl MemoryHistory {
    /// The heap, and what its objects own outside it.
    pub fn owned_bytes(&self, point: &Sizes) -> u64 {
        point.heap_bytes + self.outside_bytes(point)
    }

    pub fn outside_bytes(&self, point: &Sizes) -> u64 {
        let owned = self.pools.iter().zip(&point.outside_bytes).filter(|(pool, _)| pool.owned);
        owned.filter_map(|(_, bytes)| *bytes).sum()
    }
}

/// One line about a heap, to compare it with the others of its folder.
#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct HeapSummary {
    pub recording: About,
    /// After the first and last major collections, and the largest after any.
    pub first_bytes: u64,
    pub last_bytes: u64,
    pub peak_bytes: u64,
}

#[derive(Default)]
pub struct SummaryAnalysis(HistogramAnalysis);

impl Analysis for SummaryAnalysis {
    type Report = HeapSummary;

    fn event(&mut self, run: &Run, event: &Event) {
        self.0.event(run, event);
    }

    fn finish(self, run: &Run) -> HeapSummary {
        let sizes = match run.memory() {
            Some(history) => {
                let points = if history.live.is_empty() { &history.sizes } else { &history.live };
                points.iter().map(|point| history.owned_bytes(point)).collect()
            }
            None => {
                let histogram = self.0.finish(run);
                vec![histogram.first_bytes, histogram.peak_bytes, histogram.last_bytes]
            }
        };
        HeapSummary {
            recording: run.about.clone(),
            first_bytes: sizes[0],
            last_bytes: sizes[sizes.len() - 1],
            peak_bytes: sizes.into_iter().max().unwrap_or(0),
        }
    }
}
