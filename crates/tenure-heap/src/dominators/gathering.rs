//! Where memory gathers: the objects to name when asked what fills a heap.
//!
//! The object that retains most is seldom the answer. It is a class loader or a global object,
//! which retains a holder, which retains a cache. So we go down the tree for as long as a few
//! children account for most of a node, and stop where the bytes spread out.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{DominatorTree, Retention, TreeRow};
use crate::{EdgeKind, Graph, Reach};

/// One way down the tree.
#[derive(Clone)]
struct Descent {
    row: TreeRow,
    /// The last object above `row` that has a size, or else the root.
    owner: TreeRow,
    /// For each class met on the way: where it was first, and how many times.
    met: FxHashMap<u32, (TreeRow, u32)>,
}

#[derive(Clone, Copy)]
struct PointSearch<'a> {
    tree: &'a DominatorTree,
    graph: &'a Graph,
    /// A tenth of what is reachable.
    least: u64,
}

impl Retention {
    /// The size of the heap without its garbage.
    pub fn reachable_bytes(&self) -> u64 {
        let garbage = self.tree.children(TreeRow::ROOT).filter(|&row| self.is_garbage(row));
        self.tree.retained(TreeRow::ROOT) - garbage.map(|row| self.tree.retained(row)).sum::<u64>()
    }

    fn is_garbage(&self, row: TreeRow) -> bool {
        self.reach.of(self.tree.node(row)) == Reach::Unreachable
    }

    /// Each retains a tenth of what is reachable or more, and none retains another. The largest is first.
    pub fn gathering_points(&self, graph: &Graph) -> Vec<TreeRow> {
        let tree = &self.tree;
        let heap = PointSearch { tree, graph, least: self.reachable_bytes().div_ceil(10).max(1) };
        let mut pending =
            vec![Descent { row: TreeRow::ROOT, owner: TreeRow::ROOT, met: FxHashMap::default() }];
        let mut found = Vec::new();
        while let Some(mut descent) = pending.pop() {
            let Descent { row, owner, .. } = descent;
            let large = tree.children(row).filter(|&child| tree.retained(child) >= heap.least);
            let large: Vec<_> = large.filter(|&child| !self.is_garbage(child)).collect();
            // The root's groupings have no size, and are nothing that a program could let go of.
            let has_size = row != TreeRow::ROOT && heap.size(row) > 0;
            if has_size || owner != TreeRow::ROOT {
                if let Some(head) = heap.list_head(&mut descent) {
                    found.push(head);
                    continue;
                }
                if heap.spreads(row, &large) {
                    found.push(if heap.is_backing(row, owner) { owner } else { row });
                    continue;
                }
            }
            descent.owner = if has_size { row } else { owner };
            let descents = std::iter::repeat_n(descent, large.len()).zip(large);
            pending.extend(descents.map(|(descent, row)| Descent { row, ..descent }));
        }
        // A list's head lies above where it was noticed, and so perhaps above other points.
        found.sort_unstable();
        found.dedup_by(|later, earlier| tree.holds(*earlier, *later));
        found.sort_by_key(|&row| Reverse(tree.retained(row)));
        found
    }
}

impl PointSearch<'_> {
    fn size(self, row: TreeRow) -> u64 {
        self.graph.sizes.get(self.tree.node(row))
    }

    fn class(self, row: TreeRow) -> u32 {
        self.graph.class_of[self.tree.node(row).index()]
    }

    fn is_definite(self, row: TreeRow) -> bool {
        !self.graph.class(self.tree.node(row)).catch_all
    }

    fn is_array(self, row: TreeRow) -> bool {
        let (edges, node) = (&self.graph.edges, self.tree.node(row));
        let elements = edges.leaving(node).filter(|(.., link)| link.kind() == EdgeKind::Element);
        2 * elements.count() > edges.rows(node).len()
    }

    /// Going down a list whose links are several objects each would end near its tail. It shows
    /// itself by a class that keeps coming back: very often, or with ever fewer bytes under it.
    fn list_head(self, descent: &mut Descent) -> Option<TreeRow> {
        let row = descent.row;
        let (first, times) = descent.met.entry(self.class(row)).or_insert((row, 0));
        *times += 1;
        let dwindles = self.tree.retained(row) < self.tree.retained(*first) / 20 * 19;
        let (times, is_list) =
            (*times, *times >= 32 || *times >= 3 && dwindles && self.is_definite(row));
        let links = descent.met.values().filter(|met| met.1 >= times);
        is_list.then(|| links.map(|met| met.0).min())?
    }

    /// An array is one thing unless a few unlike elements are most of it. Any other object holds
    /// unrelated things, of which a large one is the better answer.
    fn spreads(self, row: TreeRow, large: &[TreeRow]) -> bool {
        let in_large: u64 = large.iter().map(|&child| self.tree.retained(child)).sum();
        let alike =
            |other| large.iter().filter(|&&child| self.class(child) == self.class(other)).count();
        if large.is_empty() || alike(row) > 0 && self.is_definite(row) {
            true
        } else if self.is_array(row) {
            in_large < self.tree.retained(row) / 5 * 3
                || large.len() > 1 && alike(large[0]) == large.len()
        } else {
            in_large < self.tree.retained(row) / 3
        }
    }

    /// A backing store is known by the collection that it belongs to.
    fn is_backing(self, row: TreeRow, owner: TreeRow) -> bool {
        let is_bare_array = self.is_array(row) && self.is_definite(row) && self.is_definite(owner);
        let is_all_of_it = self.tree.retained(owner) - self.tree.retained(row) < self.least;
        owner != TreeRow::ROOT && is_all_of_it && (self.size(row) == 0 || is_bare_array)
    }
}
