//! Puts the nodes in the dominator tree's preorder.
//!
//! The tree's shape goes by way of two bits a node, so that the old order's columns can be freed
//! before the new one's are made.

use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::search::FIRST;
use crate::{Bits, Column, Result, Workspace};

pub const HAS_CHILDREN: u8 = 1;
pub const IS_LAST_CHILD: u8 = 2;

/// A tree in which each node is followed by its descendants.
pub struct Preorder {
    pub nodes: Column<u32>,
    /// Those two bits, for each row.
    pub shapes: Bits,
}

impl Preorder {
    #[inline]
    pub fn shape(&self, row: usize) -> u8 {
        (self.shapes.0[row / 32] >> (row % 32 * 2) & 3) as u8
    }
}

/// `cells` is indexed by `numbers`. Each is a zero and a dominator, whose number is the lower.
pub fn in_preorder(
    workspace: &Workspace,
    mut numbers: Column<u32>,
    mut cells: Column<[u32; 2]>,
) -> Result<Preorder> {
    let shapes = assign_rows(workspace, &mut cells)?;
    numbers.par_iter_mut().for_each(|number| *number = cells[*number as usize][1]);
    drop(cells);

    let mut nodes = Column::<u32>::new(workspace, numbers.len())?;
    let (cells, rows) = (nodes.shared(), numbers.par_iter().enumerate());
    rows.for_each(|(node, &row)| cells[row as usize].store(node as u32, Relaxed));
    Ok(Preorder { nodes, shapes })
}

/// Replaces each node's dominator with its own row, and returns each row's two bits.
fn assign_rows(workspace: &Workspace, cells: &mut [[u32; 2]]) -> Result<Bits> {
    let others = FIRST as usize + 1..cells.len();
    let mut is_last = Bits::new(workspace, cells.len())?;
    for number in others.clone().rev() {
        let [descendants, dominator] = cells[number];
        let total = &mut cells[dominator as usize][0];
        is_last.0[number / 64] |= u64::from(*total == 0) << (number % 64);
        *total += descendants + 1;
    }

    // A count of descendants turns into the next free row among them.
    let mut shape = Bits::new(workspace, 2 * cells.len())?;
    shape.0[0] = (u8::from(!others.is_empty()) * HAS_CHILDREN + IS_LAST_CHILD).into();
    cells[FIRST as usize] = [1, 0];
    for number in others {
        let [descendants, dominator] = cells[number];
        let free = &mut cells[dominator as usize][0];
        let row = std::mem::replace(free, *free + 1 + descendants);
        cells[number] = [row + 1, row];
        let bits = u8::from(descendants > 0) * HAS_CHILDREN
            + u8::from(is_last.contains(number)) * IS_LAST_CHILD;
        shape.0[row as usize / 32] |= u64::from(bits) << (row % 32 * 2);
    }
    Ok(shape)
}
