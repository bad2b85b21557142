use super::search::FIRST;
use crate::{Bits, Column, Edges, Node, Result, Workspace};

/// Lists the sources of the edges that lead to earlier nodes, grouped by target. `groups` comes
/// with the length of each group, and is left with its start.
#[inline(never)]
pub fn reverse(
    workspace: &Workspace,
    edges: &Edges,
    credited: &Bits,
    numbers: &[u32],
    groups: &mut [u32],
) -> Result<Column<u32>> {
    let mut total = 0;
    for group in groups.iter_mut() {
        total += *group;
        *group = total;
    }
    let mut column = Column::new(workspace, total as usize)?;
    let sources = &mut column[..];
    for (node, &source) in numbers.iter().enumerate() {
        for (edge, target, _) in edges.leaving(Node(node as u32)) {
            let target = numbers[target.index()];
            if target < source && credited.contains(edge.0 as usize) {
                groups[target as usize] -= 1;
                sources[groups[target as usize] as usize] = source;
            }
        }
        workspace.tick(node);
    }
    Ok(column)
}

/// Each node's semidominator, written over the start of its group once that has been used.
#[inline(never)]
pub fn dominators(
    workspace: &Workspace,
    mut forest: Column<[u32; 2]>,
    mut groups: Column<u32>,
    sources: Column<u32>,
) -> Column<u32> {
    let mut end = sources.len();
    for node in (FIRST as usize + 1..groups.len()).rev() {
        let start = groups[node] as usize;
        let mut semi = forest[node][1];
        for &source in &sources[start..end] {
            if semi == FIRST {
                break;
            }
            semi = semi.min(least_above(&mut forest, source, node as u32));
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
