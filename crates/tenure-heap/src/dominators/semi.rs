use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::prefetch::prefetch;
use super::search::FIRST;
use crate::{Bits, Column, Edges, Node, Result, Workspace};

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
        for (node, &source) in nodes.clone().zip(&numbers[nodes]) {
            for (edge, target, _) in edges.leaving(Node(node as u32)) {
                prefetch(
                    numbers,
                    edges.targets.get(edge.0 as usize + AHEAD).map_or(0, |&t| t as usize),
                );
                let target = numbers[target.index()];
                if (target < source) & credited.contains(edge.0 as usize) {
                    let cursor = &mut cursors[target as usize];
                    sources[*cursor as usize].store(source, Relaxed);
                    *cursor = cursor.wrapping_add_signed(step);
                }
            }
            workspace.tick(node);
        }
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
) -> Column<u32> {
    let mut end = sources.len();
    for node in (FIRST as usize + 1..groups.len()).rev() {
        let start = groups[node] as usize;
        let mut semi = forest[node][1];
        for at in (start..end).rev() {
            if semi == FIRST {
                break;
            }
            prefetch(&forest, sources[at.saturating_sub(AHEAD)].load(Relaxed) as usize);
            semi = semi.min(least_above(&mut forest, sources[at].load(Relaxed), node as u32));
        }
        forest[node][1] = semi;
        groups[node] = semi;
        end = start;
        workspace.tick(node);
    }
    groups
}

/// The least semidominator among `node` and its ancestors later than `horizon`. Halving the path
/// on the way up keeps later calls short, and needs no stack.
#[inline]
fn least_above(forest: &mut [[u32; 2]], mut node: u32, horizon: u32) -> u32 {
    let mut least = u32::MAX;
    while node > horizon {
        let [mut above, mut semi] = forest[node as usize];
        if above > horizon {
            let [further, other] = forest[above as usize];
            (above, semi) = (further, semi.min(other));
            forest[node as usize] = [above, semi];
        }
        least = least.min(semi);
        node = above;
    }
    least
}
