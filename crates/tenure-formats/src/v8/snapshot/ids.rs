use rayon::prelude::*;
use tenure_heap::{Column, Node, Result, Workspace};

/// Each node's id, in halves. V8's need only the low one, and pages that are never written take no memory.
pub struct Ids {
    pub low: Column<u32>,
    pub high: Column<u32>,
}

impl Ids {
    pub fn new(workspace: &Workspace, count: usize) -> Result<Self> {
        Ok(Self { low: Column::new(workspace, count)?, high: Column::new(workspace, count)? })
    }

    /// Fills a node's cells.
    #[inline]
    pub fn write(id: u64, low: &mut u32, high: &mut u32) {
        *low = id as u32;
        // An id of 2^31 or more can be written as negative.
        if id as i64 > i64::from(u32::MAX) {
            *high = (id >> 32) as u32;
        }
    }

    #[inline]
    pub fn of(&self, node: Node) -> u64 {
        join((&self.low[node.index()], &self.high[node.index()]))
    }

    pub fn all(&self) -> impl IndexedParallelIterator<Item = u64> {
        self.low.par_iter().zip(self.high.par_iter()).map(join)
    }
}

#[inline]
fn join((&low, &high): (&u32, &u32)) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
