//! The objects to name when asked what fills a heap: those at which the bytes spread out.

use std::cmp::Reverse;

use super::{PEER_RATIO, RetainedHeap};
use crate::{EdgeKind, Graph, Reach, Retention, TreeRow};

impl Retention {
    /// Largest first. Each retains a tenth of what is reachable or more, and none retains another.
    pub fn accumulation_points(&self, graph: &Graph) -> Vec<TreeRow> {
        let (kinds, weakest) = (&graph.kinds(), Reach::WeakOnly);
        let heap = RetainedHeap { graph, retention: self, kinds, weakest };
        let tenth = self.reachable_bytes().div_ceil(10).max(1);
        // With each row, the last object above it that has a size.
        let (mut found, mut pending) = (Vec::new(), vec![(TreeRow::ROOT, None)]);
        while let Some((row, owner)) = pending.pop() {
            // The root's groupings have no size, and are nothing that a program could let go of.
            let object = (row != TreeRow::ROOT && heap.size(row) > 0).then_some(row).or(owner);
            if object.is_some() && heap.is_large_list(row, tenth) {
                found.push(row);
                continue;
            }
            let mut large = heap.split(row, tenth / PEER_RATIO).apart;
            large.retain(|&child| heap.retained(child) >= tenth);
            if object.is_some() && heap.spreads(row, &large) {
                found.push(owner.filter(|&it| heap.is_backing(row, it, tenth)).unwrap_or(row));
            } else {
                pending.extend(large.into_iter().map(|child| (child, object)));
            }
        }
        // An owner lies above where it was noticed, and so perhaps above other points.
        found.sort_unstable();
        found.dedup_by(|later, earlier| self.tree.holds(*earlier, *later));
        found.sort_by_key(|&row| Reverse(heap.retained(row)));
        found
    }
}

impl RetainedHeap<'_> {
    fn size(self, row: TreeRow) -> u64 {
        self.graph.sizes.get(self.node(row))
    }

    fn is_definite(self, row: TreeRow) -> bool {
        !self.graph.class(self.node(row)).catch_all
    }

    fn is_array(self, row: TreeRow) -> bool {
        let (edges, node) = (&self.graph.edges, self.node(row));
        let elements = edges.leaving(node).filter(|(.., link)| link.kind() == EdgeKind::Element);
        2 * elements.count() > edges.rows(node).len()
    }

    /// Three links are enough if they are large, with ever fewer bytes under them.
    fn is_large_list(self, head: TreeRow, tenth: u64) -> bool {
        let dwindles = |link| self.retained(link) < self.retained(head) / 20 * 19;
        self.is_definite(head) && self.links(head, tenth).skip(2).any(dwindles)
    }

    /// An array is one thing unless a few unlike elements are most of it. Any other object holds
    /// unrelated things, of which a large one is the better answer.
    fn spreads(self, row: TreeRow, large: &[TreeRow]) -> bool {
        let in_large: u64 = large.iter().map(|&child| self.retained(child)).sum();
        let alike =
            |other| large.iter().filter(|&&child| self.class(child) == self.class(other)).count();
        if large.is_empty() || alike(row) > 0 && self.is_definite(row) {
            true
        } else if self.is_array(row) {
            in_large < self.retained(row) / 5 * 3
                || large.len() > 1 && alike(large[0]) == large.len()
        } else {
            in_large < self.retained(row) / 3
        }
    }

    /// A backing store is known by the collection that it belongs to.
    fn is_backing(self, row: TreeRow, owner: TreeRow, tenth: u64) -> bool {
        let is_bare_array = self.is_array(row) && self.is_definite(row) && self.is_definite(owner);
        self.retained(owner) - self.retained(row) < tenth && (self.size(row) == 0 || is_bare_array)
    }
}
