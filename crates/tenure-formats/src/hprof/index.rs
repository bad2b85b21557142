//! Ranks ids: the smallest in the dump has rank 0, the next rank 1, and so on.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{Column, Workspace, prefetch};

use super::memo::Memo;
use crate::Result;

/// Addresses crowd into few regions of this many bits, even when those are terabytes apart.
pub const REGION_BITS: u32 = 20;

pub const NO_RANK: u32 = u32::MAX;

/// Filled by all threads through `insert`, then `seal`ed, and only then asked for ranks.
pub struct Index {
    /// Either every id, or for each 32 possible addresses a bit apiece, under the rank of the first.
    cells: Column<AtomicU64>,
    dense: Option<Dense>,
    /// How many ids were inserted, less those known to be distinct.
    doubtful: usize,
}

/// A bitmap takes two bits for each word of the heap, and stays in the cache where a table of ids
/// would not. It serves unless the ids are too scattered.
struct Dense {
    /// The low bits that are zero in every id.
    shift: u32,
    /// The first cell of each region.
    regions: FxHashMap<u64, u32>,
}

impl Dense {
    /// The cell and bit of an id that could be in the dump.
    #[inline]
    fn place(&self, id: u64, memo: &mut Regions) -> Option<(usize, u64)> {
        let region = id >> REGION_BITS;
        self.place_in(memo.get(region, || self.regions.get(&region).copied())?, id)
    }

    #[inline]
    fn place_in(&self, first: u32, id: u64) -> Option<(usize, u64)> {
        let within = id & ((1 << REGION_BITS) - 1);
        let slot = (within >> self.shift) as usize;
        let place = (first as usize + slot / 32, 1 << (slot % 32));
        (slot << self.shift == within as usize).then_some(place)
    }
}

/// One thread's memory of where regions begin.
pub type Regions = Memo;

impl Index {
    pub fn new(
        workspace: &Workspace,
        count: usize,
        id_bits: u64,
        regions: Option<&FxHashSet<u64>>,
    ) -> Result<Self> {
        let shift = id_bits.trailing_zeros().min(8);
        let per_region = 1 << (REGION_BITS - shift - 5);
        let Some(regions) =
            regions.filter(|regions| regions.len() * per_region <= 2 * count + (1 << 16))
        else {
            let cells = Column::new(workspace, count)?;
            return Ok(Self { cells, dense: None, doubtful: count });
        };
        let cells = Column::new(workspace, regions.len() * per_region)?;
        let regions = itertools::sorted(regions).copied().zip((0..).step_by(per_region)).collect();
        Ok(Self { cells, dense: Some(Dense { shift, regions }), doubtful: count })
    }

    /// Adds the ids of consecutive objects, of which the first is number `first` in the file.
    pub fn insert(&self, first: usize, ids: &[u64], memo: &mut Regions) {
        let Some(dense) = &self.dense else {
            let cells = self.cells[first..].iter().zip(ids);
            return cells.for_each(|(cell, &id)| cell.store(id, Relaxed));
        };
        let (mut open, mut bits) = (0, 0);
        for (cell, bit) in ids.iter().filter_map(|&id| dense.place(id, memo)) {
            if cell != open {
                self.cells[open].fetch_or(std::mem::take(&mut bits), Relaxed);
                open = cell;
            }
            bits |= bit;
        }
        self.cells[open].fetch_or(bits, Relaxed);
    }

    pub fn seal(&mut self) {
        if self.dense.is_none() {
            return self.cells.par_sort_unstable_by_key(|id| id.load(Relaxed));
        }
        let mut rank = 0;
        for cell in self.cells.iter_mut().map(AtomicU64::get_mut) {
            let ones = u64::from(cell.count_ones());
            *cell |= rank << 32;
            rank += ones;
        }
        self.doubtful -= rank as usize;
    }

    /// Whether an id may have been inserted twice.
    #[inline]
    pub fn has_duplicates(&self) -> bool {
        self.doubtful > 0
    }

    /// Writes the rank of each id, or [`NO_RANK`]. Asking for all their cells first lets the cache
    /// misses overlap.
    pub fn rank_all(&self, ids: &[u64], ranks: &mut [u32], memo: &mut Regions) {
        const BATCH: usize = 64;
        let Some(dense) = &self.dense else {
            let ranks = ids.iter().zip(ranks);
            return ranks.for_each(|(&id, rank)| *rank = self.rank(id).unwrap_or(NO_RANK));
        };
        let cells = &self.cells[..];
        for (ids, ranks) in ids.chunks(BATCH).zip(ranks.chunks_mut(BATCH)) {
            let mut places = [(0, 0); BATCH];
            for (place, &id) in places.iter_mut().zip(ids) {
                *place = dense.place(id, memo).unwrap_or((0, 0));
                prefetch(cells, place.0);
            }
            for (rank, (cell, bit)) in ranks.iter_mut().zip(places) {
                *rank = rank_in(cells[cell].load(Relaxed), bit).unwrap_or(NO_RANK);
            }
        }
    }

    /// The same for the ids of consecutive objects. Where those rise, the first and last often tell all.
    pub fn rank_neighbours(&self, ids: &[u64], ranks: &mut [u32], memo: &mut Regions) {
        const RUN: usize = 256;
        for (ids, ranks) in ids.chunks(RUN).zip(ranks.chunks_mut(RUN)) {
            match self.rank(ids[0]).zip(self.rank(ids[ids.len() - 1])) {
                Some((first, last))
                    if last.wrapping_sub(first) as usize == ids.len() - 1
                        && !self.has_duplicates()
                        && ids.is_sorted() =>
                {
                    ranks.iter_mut().zip(first..).for_each(|(cell, rank)| *cell = rank)
                }
                _ => self.rank_all(ids, ranks, memo),
            }
        }
    }

    /// The rank of an id that is in the dump.
    #[inline]
    pub fn rank(&self, id: u64) -> Option<u32> {
        let Some(dense) = &self.dense else {
            let rank = self.cells.partition_point(|other| other.load(Relaxed) < id);
            return (self.cells.get(rank)?.load(Relaxed) == id).then_some(rank as u32);
        };
        let (cell, bit) = dense.place_in(*dense.regions.get(&(id >> REGION_BITS))?, id)?;
        rank_in(self.cells[cell].load(Relaxed), bit)
    }
}

#[inline]
fn rank_in(cell: u64, bit: u64) -> Option<u32> {
    (cell & bit != 0).then(|| (cell >> 32) as u32 + (cell & (bit - 1)).count_ones())
}
