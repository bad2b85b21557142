//! Numbers the nodes as the search lists them, and sorts their edges by which way they lead.

use std::sync::mpsc::Receiver;

use super::backward::BackwardEdges;
use super::batch::Batch;
use super::counted::Flowgraph;
use crate::{Column, Result, prefetch};

/// Until a node has its number, its cell has this, and the number of the first node that leads to it.
const AWAITED: u32 = 1 << 31;
/// Nodes. Their edges lie anywhere, and are asked for this long before.
const AHEAD: usize = 12;

/// Each cell has a parent's number and a node, which is replaced by the earliest node with an edge to it.
pub fn number(
    Flowgraph { workspace, edges, counted }: Flowgraph,
    listed: Receiver<&mut [[u32; 2]]>,
) -> Result<(Column<u32>, BackwardEdges)> {
    let count = edges.first.len() - 1;
    let mut column = Column::<u32>::new(workspace, count)?;
    let mut backward = BackwardEdges::new(workspace, count, counted.count())?;
    let (first, targets, counted) = (&edges.first[..], &edges.targets[..], &counted.0[..]);
    let (numbers, mut batch, mut source) = (&mut column[..], Batch::new(), 0);
    for cells in listed {
        for at in 0..cells.len() {
            if let Some(&[_, later]) = cells.get(at + 2 * AHEAD) {
                prefetch(first, later as usize);
                prefetch(numbers, later as usize);
                let edge = first[cells[at + AHEAD][1] as usize] as usize;
                prefetch(targets, edge);
                prefetch(counted, edge / 64);
            }
            let [parent, node] = cells[at];
            source += 1;
            let earliest = std::mem::replace(&mut numbers[node as usize], source);
            cells[at][1] = if earliest == 0 { parent } else { earliest - AWAITED };
            for edge in first[node as usize] as usize..first[node as usize + 1] as usize {
                if counted[edge / 64] >> (edge % 64) & 1 == 1 {
                    let cell = &mut numbers[targets[edge] as usize];
                    let target = if *cell == 0 { AWAITED + source } else { *cell };
                    *cell = target;
                    batch.offer([target, source], target < source, |all| backward.add(all));
                }
            }
        }
    }
    backward.add(batch.take());
    Ok((column, backward))
}
