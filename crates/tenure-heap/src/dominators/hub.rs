//! A shortcut for heaps whose references lead all over the place, as in a graph database.
//!
//! A depth-first search of such a heap waits for memory at every step. But most of its nodes are
//! held in so many ways that their dominator is one *hub* above them all, and sweeps in memory
//! order can prove that. Replacing all the edges to those nodes with one from the hub changes no
//! node's dominator, and leaves the search next to nothing to jump to.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::colours::Colours;
use super::counted::Flowgraph;
use crate::{Bits, Edges, List, Node, Result, Workspace};

/// Nodes that are known to have `hub` as their immediate dominator.
pub struct HubChildren {
    pub hub: Node,
    pub nodes: Bits,
}

/// Finds a hub's children if edges are scattered, and takes the edges to them out of `counted`.
pub fn cut(
    workspace: &Workspace,
    edges: &Edges,
    counted: &mut Bits,
) -> Result<Option<HubChildren>> {
    if !are_scattered(edges) {
        return Ok(None);
    }
    let flow = Flowgraph { workspace, edges, counted };
    let mut hubs = vec![likely_hub(flow)?, Node::ROOT];
    hubs.dedup();
    for hub in hubs {
        let Some(nodes) = children_of(flow, hub)? else { continue };
        let words = counted.0.par_iter_mut().zip(edges.targets.par_chunks(64));
        words.for_each(|(word, targets)| {
            let is_child = |&target: &u32| u64::from(nodes.contains(target as usize));
            *word &= !targets.iter().rfold(0, |children, target| children << 1 | is_child(target));
        });
        return Ok(Some(HubChildren { hub, nodes }));
    }
    Ok(None)
}

/// Whether most of a sample of edges lead far away, each to a place of its own, and nodes have
/// enough of them. In most heaps an edge leads to a neighbour, or to a popular node such as a class.
fn are_scattered(edges: &Edges) -> bool {
    let (count, edge_count) = (edges.first.len() - 1, edges.targets.len());
    if edge_count < 3 * count {
        return false;
    }
    let sample = (count / 4).min(1 << 12);
    // Even steps could land on the same field of every object.
    let scattered = (1..=sample as u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32);
    let far = scattered.filter_map(|fraction| {
        let edge = ((fraction * edge_count as u64) >> 32) as usize;
        let source = edges.first.partition_point(|&first| first as usize <= edge) - 1;
        let target = edges.targets[edge];
        (source.abs_diff(target as usize) > count / 64).then_some(target)
    });
    2 * far.collect::<FxHashSet<_>>().len() > sample
}

/// The last node by way of which a short breadth-first search finds most of what it does.
/// A bad guess costs only time.
fn likely_hub(flow: Flowgraph) -> Result<Node> {
    let (workspace, count) = (flow.workspace, flow.edges.first.len() - 1);
    let enough = count / 32 + 16;
    let mut seen = Bits::new(workspace, count)?;
    // Each node, the row of its parent, and the size of its subtree.
    let mut tree = List::<[u32; 3]>::new(workspace, enough)?;
    seen.insert(Node::ROOT.index());
    tree.push([Node::ROOT.0, 0, 1]);
    let mut row = 0;
    while row < tree.len() && tree.len() < enough {
        let fresh = flow.targets(Node(tree[row][0])).filter(|to| seen.insert(to.index()));
        fresh.take(enough - tree.len()).for_each(|to| tree.push([to.0, row as u32, 1]));
        row += 1;
    }
    let mut tree = tree.into_column();
    for row in (1..tree.len()).rev() {
        let [node, parent, size] = tree[row];
        if 2 * size as usize > tree.len() {
            return Ok(Node(node));
        }
        tree[parent as usize][2] += size;
    }
    Ok(Node::ROOT)
}

/// The nodes that get two colours from `hub`, if they are a fair part of the heap.
fn children_of(flow: Flowgraph, hub: Node) -> Result<Option<Bits>> {
    let (workspace, count) = (flow.workspace, flow.edges.first.len() - 1);
    let mut colours = Colours::new(workspace, count)?;
    // First what can be reached without the hub. With every colour, it stops the second flood.
    colours.add(hub, Colours::ALL);
    let root = colours.add(Node::ROOT, Colours::ALL).then_some(Node::ROOT);
    colours.flood(flow, root, |all| all)?;
    let outside = colours.select(workspace, |own| own != 0)?;
    colours.spread(flow, hub)?;

    // The root will adopt what it cannot reach, and that could be a way round the hub.
    let is_inside = |node: Node| colours.of(node) != 0 && !outside.contains(node.index());
    let mut unreached = (0..count as u32).map(Node).filter(|&node| colours.of(node) == 0);
    if hub != Node::ROOT && unreached.any(|node| flow.targets(node).any(is_inside)) {
        return Ok(None);
    }
    let (mut children, mut found) = (colours.select(workspace, Colours::are_several)?, 0);
    for (word, outside) in children.0.iter_mut().zip(outside.0.iter()) {
        *word &= !outside;
        found += word.count_ones() as usize;
    }
    Ok((found > count / 8).then_some(children))
}

#[cfg(test)]
mod tests {
    use super::*;

    const COUNT: usize = 20_000;

    /// A stem of three nodes, and six edges from each of the rest.
    fn children(target: impl Fn(usize) -> usize) -> Option<HubChildren> {
        let workspace = Workspace::new(None);
        let edge_count = 6 * COUNT;
        let mut edges = Edges {
            first: crate::Column::new(&workspace, COUNT + 1).unwrap(),
            targets: crate::Column::new(&workspace, edge_count).unwrap(),
            links: crate::Column::new(&workspace, edge_count).unwrap(),
        };
        let mut counted = Bits::new(&workspace, edge_count).unwrap();
        for edge in 0..edge_count {
            let source = edge / 6;
            edges.first[source + 1] = edge as u32 + 1;
            edges.targets[edge] = if source < 3 { source + 1 } else { target(edge) } as u32;
            counted.insert(edge);
        }
        cut(&workspace, &edges, &mut counted).unwrap()
    }

    #[test]
    fn nearly_all_of_a_random_heap_is_settled() {
        let mut generator = 1_u64;
        // One edge in six goes to the next node, so that all are reachable.
        let mut draw = |edge| {
            generator = generator.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            3 + if edge % 6 == 0 { edge / 6 + COUNT - 5 } else { (generator >> 33) as usize }
                % (COUNT - 3)
        };
        let targets: Vec<_> = (0..6 * COUNT).map(&mut draw).collect();
        let HubChildren { hub, nodes } = children(|edge| targets[edge]).unwrap();
        assert_eq!(hub, Node(3));
        assert!(nodes.iter().count() > COUNT / 10 * 9);
    }

    #[test]
    fn a_heap_whose_edges_are_short_is_left_alone() {
        assert!(children(|edge| (edge / 6 + edge % 6).min(COUNT - 1)).is_none());
    }
}
