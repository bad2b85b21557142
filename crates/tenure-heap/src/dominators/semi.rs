use super::backward::{AHEAD, Sorted, Sources};
use super::search::FIRST;
use crate::{List, Result, Workspace, prefetch};

/// Leaves each node's semidominator in the second half of its cell.
pub fn dominators(
    workspace: &Workspace,
    forest: &mut [[u32; 2]],
    mut sources: impl Sources,
) -> Result<()> {
    // The subtrees that are done while their parents are not: each one's top, and the least
    // semidominator in it. Each covers the numbers from its top to that of the one before.
    let mut finished = List::<[u32; 2]>::new(workspace, forest.len())?;
    // The same for what is done of the current branch, which is all under one child of the root.
    let (mut branch_end, mut least_in_branch) = (u32::MAX, u32::MAX);
    let mut end = sources.rows();
    for node in (FIRST + 1..forest.len() as u32).rev() {
        let mut least_below = u32::MAX;
        while let Some(&[top, least]) = finished.last()
            && forest[top as usize][0] == node
        {
            least_below = least_below.min(least);
            finished.pop();
        }
        let descendants_end = finished.last().map_or(u32::MAX, |&[top, _]| top);

        let (start, mut semi) = (sources.start(node, end), forest[node as usize][1]);
        for at in (start..end).rev() {
            // Where edges lead all over, nearly every node is at its floor, and knowing so saves a long
            // climb from one cache miss to the next.
            let source = sources.source(at);
            if semi <= least_in_branch && source < branch_end {
                continue;
            }
            prefetch(forest, sources.source(at.saturating_sub(AHEAD)) as usize);
            let floor = if source < descendants_end { least_below } else { FIRST };
            if semi > floor {
                semi = semi.min(least_above(forest, &mut sources, source, node, floor));
            }
        }
        (forest[node as usize][1], end) = (semi, start);
        sources.settled(node, semi);
        finished.push([node, least_below.min(semi)]);
        least_in_branch = least_in_branch.min(semi);
        if forest[node as usize][0] == FIRST {
            (branch_end, least_in_branch) = (node, u32::MAX);
        }
        workspace.tick(node as usize);
    }
    sources.restore(forest);
    Ok(())
}

/// The same where backward edges are so few that it pays to visit only the nodes that they lead to.
pub fn of_few(workspace: &Workspace, forest: &mut [[u32; 2]], mut sources: Sorted) {
    for row in (0..sources.rows()).rev() {
        prefetch(forest, sources.source(row.saturating_sub(AHEAD)) as usize);
        let (source, node) = (sources.source(row), sources.target(row));
        let least = least_above(forest, &mut sources, source, node, FIRST);
        forest[node as usize][1] = least.min(forest[node as usize][1]);
    }
    sources.restore(forest);
    workspace.advance(forest.len() as u64);
}

/// The least semidominator among `node` and its ancestors later than `horizon`, of which none is
/// under `floor`. Halving the path on the way up keeps later calls short, and needs no stack.
#[inline]
fn least_above(
    forest: &mut [[u32; 2]],
    sources: &mut impl Sources,
    mut node: u32,
    horizon: u32,
    floor: u32,
) -> u32 {
    let mut least = u32::MAX;
    while node > horizon && least > floor {
        let [mut above, mut semi] = forest[node as usize];
        if above > horizon && semi > floor {
            let [further, other] = forest[above as usize];
            if other < semi {
                sources.lowering(node, semi);
            }
            (above, semi) = (further, semi.min(other));
            forest[node as usize] = [above, semi];
        }
        least = least.min(semi);
        node = above;
    }
    least
}
