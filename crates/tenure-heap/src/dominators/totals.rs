//! A sum over each row's subtree, in a byte or two. Most subtrees are small, and the rest are kept aside.

use bytemuck::Zeroable;
use rayon::prelude::*;

use super::layout::{HAS_CHILDREN, IS_LAST_CHILD, Preorder};
use crate::{Column, List, Result, Workspace};

/// Rows. A cell's highest values stand for the large totals of its block, in turn.
const BLOCK: usize = 64;

pub trait Cell: Copy + Zeroable + Into<u64> + Send {
    const FIRST_LARGE: u64 = (u64::MAX >> (64 - 8 * size_of::<Self>())) - (BLOCK as u64 - 1);
    fn of(value: u64) -> Self;
}

macro_rules! cells {
    ($($number:ty),*) => {$(
        impl Cell for $number {
            fn of(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}
cells!(u8, u16, u32, u64);

/// Every total must fit an `L`.
pub struct SubtreeTotals<C, L> {
    cells: Column<C>,
    /// Where each block's are among the `large`.
    starts: Column<u32>,
    large: List<L>,
}

impl<C: Cell, L: Cell> SubtreeTotals<C, L> {
    pub fn new(
        workspace: &Workspace,
        tree: &Preorder,
        weight: impl Fn(u32) -> u64 + Sync,
    ) -> Result<Self> {
        let count = tree.nodes.len();
        let mut cells = Column::new(workspace, count)?;
        // Fetching the weights is most of the work, and all cores can share that.
        let own = cells.par_iter_mut().zip(tree.nodes.par_iter());
        own.for_each(|(cell, &node)| *cell = C::of(weight(node).min(C::FIRST_LARGE)));
        let mut starts = Column::new(workspace, count.div_ceil(BLOCK))?;
        let mut large = List::new(workspace, BLOCK)?;
        // Going backwards, the sum of the siblings met so far. Those of their ancestors wait on the stack.
        let (mut stack, mut depth, mut siblings) = (Column::new(workspace, count / 2 + 2)?, 0, 0);
        let stack = &mut stack[..];
        let blocks = cells.chunks_mut(BLOCK).zip(tree.nodes.chunks(BLOCK)).enumerate();
        for (block, (cells, nodes)) in blocks.rev() {
            large.reserve(workspace, BLOCK)?;
            starts[block] = large.len() as u32;
            let mut next_large = C::FIRST_LARGE;
            for (at, (cell, &node)) in cells.iter_mut().zip(nodes).enumerate().rev() {
                let own = Some((*cell).into()).filter(|&own| own < C::FIRST_LARGE);
                // A tree's shape is hard to predict, so this does not branch on it.
                let shape = tree.shape(block * BLOCK + at);
                let (is_leaf, is_last) = (shape & HAS_CHILDREN == 0, shape & IS_LAST_CHILD != 0);
                let total = own.unwrap_or_else(|| weight(node)) + siblings * u64::from(!is_leaf);
                stack[depth] = siblings;
                depth = depth + usize::from(is_last) - usize::from(!is_leaf);
                siblings = total + stack[depth] * u64::from(!is_last);
                *cell = C::of(total);
                if total >= C::FIRST_LARGE {
                    *cell = C::of(next_large);
                    large.push(L::of(total));
                    next_large += 1;
                }
            }
        }
        Ok(Self { cells, starts, large })
    }

    #[inline]
    pub fn of(&self, row: u32) -> u64 {
        let cell: u64 = self.cells[row as usize].into();
        match cell.checked_sub(C::FIRST_LARGE) {
            None => cell,
            Some(at) => self.large[self.starts[row as usize / BLOCK] as usize + at as usize].into(),
        }
    }
}
