//! Paths that may run a long way down a list, at a cost that does not follow its length.

use rustc_hash::FxHashMap;

use super::PathTree;
use crate::Node;

/// A path keeps this many nodes next to the root, and this many at its far end.
const FIRST: usize = 64;
const LAST: usize = 12;
/// One node in this many remembers its place, so that many walks up one list cost as much as one.
const MILESTONE: u32 = 256;

/// A node on a path, and how many were left out just before it.
pub type Stop = (Node, u32);

pub struct Abridger<'a> {
    tree: &'a PathTree,
    /// The depth of some nodes below `FIRST`, and their ancestors at that depth.
    milestones: FxHashMap<Node, (usize, Node)>,
}

impl<'a> Abridger<'a> {
    pub fn new(tree: &'a PathTree) -> Self {
        Self { tree, milestones: FxHashMap::default() }
    }

    /// The path to `node`, without the root. It is empty if there is none.
    pub fn path(&mut self, node: Node) -> Vec<Stop> {
        let whole = |nodes: Vec<Node>| nodes.into_iter().rev().map(|node| (node, 0)).collect();
        let near: Vec<_> = self.upwards(node).take(FIRST + LAST + 1).collect();
        if near.len() <= FIRST + LAST {
            return whole(near);
        }
        let (depth, anchor) = self.locate(node);
        let mut path: Vec<Stop> =
            whole(near[..LAST].iter().copied().chain(self.upwards(anchor)).collect());
        path[FIRST].1 = (depth - FIRST - LAST) as u32;
        path
    }

    fn upwards(&self, node: Node) -> impl Iterator<Item = Node> + use<'a> {
        let tree = self.tree;
        std::iter::successors(Some(node), |&node| tree.predecessor(node))
            .take_while(|&node| tree.predecessor(node).is_some())
    }

    /// The depth of a node that is deeper than `FIRST`, and its ancestor at that depth.
    fn locate(&mut self, node: Node) -> (usize, Node) {
        let (mut recent, mut passed) = ([node; FIRST], Vec::new());
        let (mut steps, mut known) = (0, None);
        for above in self.upwards(node) {
            if above.0 % MILESTONE == 0 {
                known = self.milestones.get(&above).copied();
                if known.is_some() {
                    break;
                }
                passed.push((above, steps));
            }
            recent[steps % FIRST] = above;
            steps += 1;
        }
        let (depth, anchor) = known.unwrap_or((0, recent[steps % FIRST]));
        let depths = passed.into_iter().map(|(above, below)| (above, depth + steps - below));
        let deep = depths.filter(|&(_, depth)| depth >= FIRST);
        self.milestones.extend(deep.map(|(above, depth)| (above, (depth, anchor))));
        (depth + steps, anchor)
    }
}
