use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::batch::Batch;
use super::search::FIRST;
use crate::{Bits, Column, Edges, List, Result, Workspace, prefetch};

/// How many edges ahead memory is asked for.
const AHEAD: usize = 24;

/// Lists the sources of the edges that lead to earlier nodes, grouped by target. `groups` comes
/// with the length of each group, and is left with its start.
pub fn reverse(
    workspace: &Workspace,
    edges: &Edges,
    credited: &Bits,
    numbers: &[u32],
    groups: &mut [u32],
) -> Result<Column<AtomicU32>> {
    let mut total = 0;
    for group in groups.iter_mut() {
        total += std::mem::replace(group, total);
    }
    let sources = Column::<AtomicU32>::new(workspace, total as usize)?;
    // Two threads fill each group from its two ends. With one cursor they would fight over the
    // few objects that nearly everything points to.
    let fill = |nodes: std::ops::Range<usize>, cursors: &mut [u32], step: i32| {
        let mut place = |batch: &mut [[u32; 2]]| {
            for [target, _] in batch.iter_mut() {
                let cursor = &mut cursors[*target as usize];
                *target = std::mem::replace(cursor, cursor.wrapping_add_signed(step));
                prefetch(&sources, *target as usize);
            }
            batch.iter().for_each(|&[at, source]| sources[at as usize].store(source, Relaxed));
        };
        let mut batch = Batch::new();
        let rows = edges.first[nodes.start] as usize..edges.first[nodes.end] as usize;
        let mut later = credited.among(rows.clone()).skip(AHEAD);
        let mut node = nodes.start;
        for edge in credited.among(rows) {
            prefetch(numbers, later.next().map_or(0, |later| edges.targets[later] as usize));
            while edges.first[node + 1] as usize <= edge {
                node += 1;
                workspace.tick(node);
            }
            let (source, target) = (numbers[node], numbers[edges.targets[edge] as usize]);
            batch.offer([target, source], target < source, &mut place);
        }
        place(batch.take());
    };
    if sources.len() < numbers.len() {
        // With so few edges to place, a second thread's cursors would cost more than they save.
        fill(0..numbers.len(), groups, 1);
        groups.copy_within(..numbers.len(), 1);
        return Ok(sources);
    }
    let mut backs = Column::new(workspace, groups.len())?;
    let ends = groups[1..].iter().chain([&total]);
    backs.iter_mut().zip(ends).for_each(|(back, end)| *back = end.wrapping_sub(1));
    let mut fronts = Column::new(workspace, groups.len())?;
    fronts.copy_from_slice(groups);
    let half = edges.targets.len() as u32 / 2;
    let middle = edges.first[..numbers.len()].partition_point(|&first| first < half);
    rayon::join(|| fill(0..middle, &mut fronts, 1), || fill(middle..numbers.len(), &mut backs, -1));
    Ok(sources)
}

/// Each node's semidominator, written over the start of its group once that has been used.
pub fn dominators(
    workspace: &Workspace,
    mut forest: Column<[u32; 2]>,
    mut groups: Column<u32>,
    sources: Column<AtomicU32>,
) -> Result<Column<u32>> {
    // The subtrees that are done while their parents are not: each one's top, and the least
    // semidominator in it. Each covers the numbers from its top to that of the one before.
    let mut finished = List::<[u32; 2]>::new(workspace, groups.len())?;
    // The same for what is done of the current branch, which is all under one child of the root.
    let (mut branch_end, mut least_in_branch) = (u32::MAX, u32::MAX);
    let mut end = sources.len();
    for node in (FIRST + 1..groups.len() as u32).rev() {
        let mut least_below = u32::MAX;
        while let Some(&[top, least]) = finished.last()
            && forest[top as usize][0] == node
        {
            least_below = least_below.min(least);
            finished.pop();
        }
        let descendants_end = finished.last().map_or(u32::MAX, |&[top, _]| top);

        let (start, mut semi) = (groups[node as usize] as usize, forest[node as usize][1]);
        for at in (start..end).rev() {
            // In a tangled heap nearly every node is at its floor, and knowing so saves a long
            // climb from one cache miss to the next.
            let source = sources[at].load(Relaxed);
            if semi <= least_in_branch && source < branch_end {
                continue;
            }
            prefetch(&forest, sources[at.saturating_sub(AHEAD)].load(Relaxed) as usize);
            let floor = if source < descendants_end { least_below } else { FIRST };
            if semi > floor {
                semi = semi.min(least_above(&mut forest, source, node, floor));
            }
        }
        (forest[node as usize][1], groups[node as usize], end) = (semi, semi, start);
        finished.push([node, least_below.min(semi)]);
        least_in_branch = least_in_branch.min(semi);
        if forest[node as usize][0] == FIRST {
            (branch_end, least_in_branch) = (node, u32::MAX);
        }
        workspace.tick(node as usize);
    }
    Ok(groups)
}

/// The least semidominator among `node` and its ancestors later than `horizon`, of which none is
/// under `floor`. Halving the path on the way up keeps later calls short, and needs no stack.
#[inline]
fn least_above(forest: &mut [[u32; 2]], mut node: u32, horizon: u32, floor: u32) -> u32 {
    let mut least = u32::MAX;
    while node > horizon && least > floor {
        let [mut above, mut semi] = forest[node as usize];
        if above > horizon && semi > floor {
            let [further, other] = forest[above as usize];
            (above, semi) = (further, semi.min(other));
            forest[node as usize] = [above, semi];
        }
        least = least.min(semi);
        node = above;
    }
    least
}
