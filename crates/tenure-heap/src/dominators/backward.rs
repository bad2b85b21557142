//! The edges that lead to earlier nodes, in four bytes each.
//!
//! They come in the order of their sources. Each goes in the *bucket* for a range of targets, as the low
//! bits of its target under the step from the bucket's last source. A bucket is a chain of blocks.

use std::ops::Range;

use crate::{Column, Result, Workspace, prefetch};

/// Entries.
pub const BLOCK: usize = 1 << 10;
/// The places being written, one for each bucket, must stay in the cache.
const MAX_BUCKET_BITS: u32 = 11;

pub struct BackwardEdges {
    /// How many bits of an entry are its target's.
    shift: u32,
    buckets: Vec<Bucket>,
    entries: Column<u32>,
    /// The block after each. A bucket's first has its own number.
    next_blocks: Column<u32>,
    blocks_used: usize,
}

#[derive(Clone, Copy)]
struct Bucket {
    end: usize,
    last_source: u32,
}

impl BackwardEdges {
    /// With room for all the `edges`.
    pub fn new(workspace: &Workspace, nodes: usize, edges: usize) -> Result<Self> {
        let bits = nodes.ilog2() + 1;
        let shift = (bits / 2).max(bits.saturating_sub(MAX_BUCKET_BITS));
        let bucket = |at: usize| Bucket { end: at * BLOCK, last_source: (at << shift) as u32 };
        let buckets = Vec::from_iter((0..=nodes >> shift).map(bucket));
        let fillers = buckets.len() * (nodes / (u32::MAX >> shift) as usize);
        let blocks = buckets.len() + (edges + fillers) / BLOCK;
        Ok(Self {
            shift,
            entries: Column::new(workspace, blocks * BLOCK)?,
            next_blocks: Column::new(workspace, blocks)?,
            blocks_used: buckets.len(),
            buckets,
        })
    }

    /// Each is a target and a source.
    #[inline(never)]
    pub fn add(&mut self, edges: &[[u32; 2]]) {
        let (shift, entries, buckets) = (self.shift, &mut self.entries[..], &mut self.buckets[..]);
        for &[target, source] in edges {
            let bucket = &mut buckets[(target >> shift) as usize];
            loop {
                // The longest step is only a filler, on the way to a source that is further still.
                let step = (source - bucket.last_source).min(u32::MAX >> shift);
                let end = bucket.end + 1;
                entries[end - 1] = step << shift | target & ((1 << shift) - 1);
                (bucket.end, bucket.last_source) = (end, bucket.last_source + step);
                prefetch(entries, end + 16);
                if end.is_multiple_of(BLOCK) {
                    self.next_blocks[bucket.end / BLOCK - 1] = self.blocks_used as u32;
                    bucket.end = self.blocks_used * BLOCK;
                    self.blocks_used += 1;
                }
                if step < u32::MAX >> shift {
                    break;
                }
            }
        }
    }

    /// Each bucket's targets. The last may go beyond the nodes.
    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = Range<u32>> {
        (0..self.buckets.len() as u32).map(|at| at << self.shift..(at + 1) << self.shift)
    }

    /// Calls `visit` with the edges to one of those ranges, some at a time, in the order of their sources.
    pub fn each(
        &self,
        targets: &Range<u32>,
        mut visit: impl FnMut(&[[u32; 2]]) -> Result<()>,
    ) -> Result<()> {
        let (shift, mut block) = (self.shift, (targets.start >> self.shift) as usize);
        let (end, mut source, mut edges) =
            (self.buckets[block].end, targets.start, [[0; 2]; BLOCK]);
        loop {
            let (is_last, mut len) = (block == end / BLOCK, 0);
            // The processor cannot guess where the next block is.
            let next = self.next_blocks[block] as usize * BLOCK;
            (next..next + BLOCK).step_by(16).for_each(|at| prefetch(&self.entries, at));
            for entry in
                &self.entries[block * BLOCK..if is_last { end } else { (block + 1) * BLOCK }]
            {
                source += entry >> shift;
                edges[len % BLOCK] = [targets.start + (entry & ((1 << shift) - 1)), source];
                len += usize::from(entry >> shift < u32::MAX >> shift);
            }
            visit(&edges[..len])?;
            if is_last {
                return Ok(());
            }
            block = self.next_blocks[block] as usize;
        }
    }
}

#[test]
fn sources_that_are_far_apart_read_back() {
    let nodes = 40_000_000;
    let sources =
        (0..3000).map(|at| 70_000 + at).chain([9_000_000, 9_000_000 + (1 << 17) - 1, nodes]);
    let edges = Vec::from_iter(sources.flat_map(|source| [[3, source], [69_000, source]]));
    let mut backward =
        BackwardEdges::new(&Workspace::new(None), nodes as usize, edges.len()).unwrap();
    backward.add(&edges);
    for range in backward.ranges() {
        let mut found = Vec::new();
        let gather = |some: &[[u32; 2]]| {
            found.extend_from_slice(some);
            Ok(())
        };
        backward.each(&range, gather).unwrap();
        assert!(found.iter().eq(edges.iter().filter(|edge| range.contains(&edge[0]))));
    }
}
