use std::ops::Range;

use super::{Column, Workspace};
use crate::{Node, Result};

/// A set of small numbers.
pub struct Bits(pub(crate) Column<u64>);

impl Bits {
    /// An empty set for numbers below `len`.
    pub fn new(workspace: &Workspace, len: usize) -> Result<Self> {
        Column::new(workspace, len.div_ceil(64)).map(Self)
    }

    /// All the numbers below `len`.
    pub fn full(workspace: &Workspace, len: usize) -> Result<Self> {
        let mut set = Self::new(workspace, len)?;
        set.0.fill(u64::MAX);
        set.keep_below(len);
        Ok(set)
    }

    /// Clears the rest of the last word of a set that was made for `len`.
    pub(crate) fn keep_below(&mut self, len: usize) {
        self.0[len / 64..].iter_mut().for_each(|last| *last &= (1 << (len % 64)) - 1);
    }

    /// The set of `nodes`, among the `len` of a graph.
    pub fn of(
        workspace: &Workspace,
        len: usize,
        nodes: impl Iterator<Item = Node>,
    ) -> Result<Self> {
        let mut set = Self::new(workspace, len)?;
        nodes.for_each(|node| _ = set.insert(node.index()));
        Ok(set)
    }

    #[inline]
    pub fn contains(&self, index: usize) -> bool {
        self.0[index / 64] >> (index % 64) & 1 == 1
    }

    /// Adds `index`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, index: usize) -> bool {
        let new = !self.contains(index);
        if new {
            self.0[index / 64] |= 1 << (index % 64);
        }
        new
    }

    #[inline]
    pub fn remove(&mut self, index: usize) {
        self.0[index / 64] &= !(1 << (index % 64));
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The least member that is `start` or more.
    #[inline]
    pub(crate) fn first_from(&self, start: usize) -> Option<usize> {
        self.among(start..self.0.len() * 64).next()
    }

    /// The members within `range`, in rising order.
    #[inline]
    pub(crate) fn among(&self, Range { start, end }: Range<usize>) -> impl Iterator<Item = usize> {
        let (words, mut at) = (&self.0[..], start / 64);
        let mut rest = words.get(at).map_or(0, |word| word & u64::MAX << (start % 64));
        std::iter::from_fn(move || {
            while rest == 0 {
                at += 1;
                if at * 64 >= end {
                    return None;
                }
                rest = words[at];
            }
            let member = at * 64 + rest.trailing_zeros() as usize;
            rest &= rest - 1;
            (member < end).then_some(member)
        })
    }

    /// The members, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.among(0..self.0.len() * 64)
    }
}
