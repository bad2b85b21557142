//! Semidominators, a range of nodes at a time from the last.
//!
//! Lengauer and Tarjan take the edges to one node at a time, which needs them all sorted. But an edge from
//! beyond the range can be followed up the tree as far as the range in any order, since all of that is settled.
//! It then enters the range on one path, that to the node after it, so only the lowest entry matters.

use std::cmp::Reverse;

use super::backward::{BLOCK, BackwardEdges};
use super::search::FIRST;
use crate::{Column, List, Result, Workspace, prefetch};

/// How many edges ahead memory is asked for.
const AHEAD: usize = 24;

/// Returns each node's semidominator. `forest` is left with its paths compressed.
pub fn dominators(
    workspace: &Workspace,
    forest: &mut [[u32; 2]],
    backward: BackwardEdges,
) -> Result<Column<u32>> {
    let mut semis = Column::new(workspace, forest.len())?;
    let (mut entries, mut within) = (Vec::new(), List::<[u32; 2]>::new(workspace, 1 << 10)?);
    // What is settled of the root's child that the range ends in: where that ends, and its least semidominator.
    let (mut branch_end, mut least_in_branch, mut open) = (u32::MAX, u32::MAX, [[0; 2]; BLOCK]);
    for range in backward.ranges().rev() {
        let (start, end) = (range.start as usize, forest.len().min(range.end as usize));
        let own = &mut semis[start..end];
        own.iter_mut().zip(&forest[start..]).for_each(|(semi, cell)| *semi = cell[1]);
        let top = forest[start..end].iter().position(|cell| cell[0] == FIRST);
        entries.clear();
        entries.resize(own.len(), 0);
        backward.each(&range, |edges| {
            let (near, far) = edges.split_at(edges.partition_point(|edge| edge[1] < range.end));
            within.reserve(workspace, near.len())?;
            within.extend(near);
            // A popular node soon has the least semidominator that its edges could give it.
            let mut len = 0;
            for &[target, source] in far {
                let at = target as usize - start;
                let floor = if source < branch_end { least_in_branch } else { FIRST };
                open[len] = [at as u32, source];
                len += usize::from((own[at] > floor) | (entries[at] == 0));
            }
            for (next, &[at, source]) in (AHEAD..).zip(&open[..len]) {
                prefetch(forest, open.get(next).map_or(0, |later| later[1] as usize));
                let ([entry, least], at) = (climb(forest, source, range.end - 1), at as usize);
                (own[at], entries[at]) = (own[at].min(least), entries[at].max(entry));
            }
            Ok(())
        })?;

        within.reserve(workspace, entries.len())?;
        let onward = range.clone().zip(&entries).filter(|&(target, &entry)| entry > target);
        onward.for_each(|(target, &entry)| within.push([target, entry]));
        forest[start..].iter_mut().zip(&*own).for_each(|(cell, &semi)| cell[1] = semi);
        let near = within.drain();
        near.sort_unstable_by_key(|&[target, _]| Reverse(target));
        for &mut [target, source] in near {
            let semi = &mut own[target as usize - start];
            *semi = climb(forest, source, target)[1].min(*semi);
            forest[target as usize][1] = *semi;
        }
        if let Some(top) = top {
            (branch_end, least_in_branch) = ((start + top) as u32, u32::MAX);
        }
        least_in_branch =
            own[..top.unwrap_or(own.len())].iter().copied().fold(least_in_branch, u32::min);
        workspace.advance(2 * own.len() as u64);
    }
    Ok(semis)
}

/// The nearest ancestor of `node` that is no later than `horizon`, and the least semidominator below that.
/// Halving the path on the way up keeps later calls short, and needs no stack.
#[inline]
fn climb(forest: &mut [[u32; 2]], mut node: u32, horizon: u32) -> [u32; 2] {
    let mut least = u32::MAX;
    while node > horizon {
        let [mut above, mut semi] = forest[node as usize];
        if above > horizon {
            let [further, other] = forest[above as usize];
            (above, semi) = (further, semi.min(other));
            forest[node as usize] = [above, semi];
        }
        (node, least) = (above, least.min(semi));
    }
    [node, least]
}
