//! Puts the nodes in the dominator tree's preorder.
//!
//! The tree's shape goes by way of two bits a node, so that the old order's columns can be freed
//! before the new one's are made.

use rayon::prelude::*;

use super::DominatorTree;
use super::search::FIRST;
use super::sums::RunningSums;
use crate::{Bits, Column, Graph, Node, Result, Workspace};

const HAS_CHILDREN: u64 = 1;
const IS_LAST_CHILD: u64 = 2;

/// `cells` is indexed by `numbers`. Each is a zero and a dominator, whose number is the lower.
pub fn in_preorder(
    workspace: &Workspace,
    graph: &Graph,
    mut numbers: Column<u32>,
    mut cells: Column<[u32; 2]>,
) -> Result<DominatorTree> {
    let count = numbers.len();
    let shape = assign_rows(workspace, &mut cells)?;
    numbers.par_iter_mut().for_each(|number| *number = cells[*number as usize][1]);
    drop(cells);

    let invert = move || -> Result<_> {
        let mut nodes = Column::new(workspace, count)?;
        (0..).zip(numbers.iter()).for_each(|(node, &row)| nodes[row as usize] = node);
        drop(numbers);
        let sizes = RunningSums::new(workspace, nodes.iter().map(|&n| graph.sizes.get(Node(n))))?;
        Ok((nodes, sizes))
    };
    let (inverted, ends) = rayon::join(invert, || ends(workspace, &shape, count));
    let (nodes, sizes) = inverted?;
    Ok(DominatorTree { nodes, ends: ends?, sizes })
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
    cells[FIRST as usize] = [1, 0];
    for number in others {
        let [descendants, dominator] = cells[number];
        let free = &mut cells[dominator as usize][0];
        let row = std::mem::replace(free, *free + 1 + descendants);
        cells[number] = [row + 1, row];
        let bits = u64::from(descendants > 0) * HAS_CHILDREN
            + u64::from(is_last.contains(number)) * IS_LAST_CHILD;
        shape.0[row as usize / 32] |= bits << (row % 32 * 2);
    }
    Ok(shape)
}

/// The row after each one's last descendant. Until that is known, its cell leads to its parent.
fn ends(workspace: &Workspace, shape: &Bits, count: usize) -> Result<Column<u32>> {
    let has = |row: u32, bit: u64| shape.0[row as usize / 32] >> (row % 32 * 2) & bit != 0;
    let mut column = Column::new(workspace, count)?;
    let (ends, mut open) = (&mut column[..], 0);
    for row in 1..count as u32 {
        if has(row, HAS_CHILDREN) {
            ends[row as usize] = std::mem::replace(&mut open, row);
            continue;
        }
        ends[row as usize] = row + 1;
        let mut closed = row;
        // The root is nobody's last child.
        while has(closed, IS_LAST_CHILD) {
            (closed, open) = (open, std::mem::replace(&mut ends[open as usize], row + 1));
        }
    }
    ends[0] = count as u32;
    Ok(column)
}
