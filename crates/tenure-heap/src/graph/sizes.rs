use rustc_hash::FxHashMap;

use super::Node;
use crate::{Column, Error, Result};

/// Each node's size, in two bytes. The few that need more are kept aside, in 64 bits.
pub struct Sizes {
    small: Column<u16>,
    large: FxHashMap<Node, u64>,
}

const LARGE: u16 = u16::MAX;

impl Sizes {
    /// The cell for a size. One that does not fit is added to `large`.
    #[inline]
    pub fn cell(node: Node, bytes: u64, large: &mut Vec<(Node, u64)>) -> u16 {
        if bytes >= u64::from(LARGE) {
            large.push((node, bytes));
        }
        bytes.min(u64::from(LARGE)) as u16
    }

    /// Joins what [`Sizes::cell`] made, and checks that no sum of sizes can overflow.
    pub fn new(small: Column<u16>, large: impl IntoIterator<Item = (Node, u64)>) -> Result<Self> {
        let large: FxHashMap<_, _> = large.into_iter().collect();
        if large.values().map(|&bytes| u128::from(bytes)).sum::<u128>() > 1 << 62 {
            return Err(Error::TooManyBytes);
        }
        Ok(Self { small, large })
    }

    #[inline]
    pub fn get(&self, node: Node) -> u64 {
        match self.small[node.index()] {
            LARGE => self.get_large(node),
            bytes => u64::from(bytes),
        }
    }

    #[cold]
    fn get_large(&self, node: Node) -> u64 {
        self.large[&node]
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, node: Node) {
        crate::prefetch(&self.small, node.index());
    }

    /// Makes `node` mere bookkeeping.
    pub fn clear(&mut self, node: Node) {
        self.small[node.index()] = 0;
    }

    /// Counts all of `from`'s bytes as part of `to`.
    pub fn transfer(&mut self, from: Node, to: Node) {
        let moved = self.get(from);
        self.small[from.index()] = 0;
        let bytes = self.get(to) + moved;
        if bytes >= u64::from(LARGE) {
            self.large.insert(to, bytes);
        }
        self.small[to.index()] = bytes.min(u64::from(LARGE)) as u16;
    }
}
