//! Where memory gathers: the objects to name when asked what fills a heap.
//!
//! The object that retains most is seldom the answer. It is a class loader or a global object,
//! which retains a holder, which retains a cache. So we go down the tree for as long as a few
//! children account for most of a node, and stop where the bytes spread out.

use std::cmp::Reverse;

use super::{DominatorTree, Place};
use crate::{EdgeKind, Graph};

impl DominatorTree {
    /// Each retains a tenth of the heap or more, and none retains another. The largest is first.
    pub fn gathering_points(&self, graph: &Graph) -> Vec<Place> {
        let least = self.retained(Place::ROOT).div_ceil(10).max(1);
        let size = |place| graph.sizes.get(self.node(place));
        let class = |place| graph.class_of[self.node(place).index()] as usize;
        let is_definite = |place| !graph.classes[class(place)].catch_all;
        let is_array = |place| {
            let rows = graph.edges.rows(self.node(place)).len();
            let edges = graph.edges.leaving(self.node(place));
            2 * edges.filter(|(.., link)| link.kind() == EdgeKind::Element).count() > rows
        };

        let (mut found, mut pending) = (Vec::new(), vec![(Place::ROOT, Place::ROOT)]);
        while let Some((place, owner)) = pending.pop() {
            let large: Vec<_> =
                self.children(place).filter(|&child| self.retained(child) >= least).collect();
            let in_large: u64 = large.iter().map(|&child| self.retained(child)).sum();
            let is_linked =
                large.iter().any(|&child| class(child) == class(place)) && is_definite(place);
            // An array is one thing unless a few elements are most of it. Any other object
            // holds unrelated things, of which a large one is the better answer.
            let spreads = is_linked
                || if is_array(place) {
                    let are_peers = large.len() > 1
                        && large.iter().all(|&child| class(child) == class(large[0]));
                    are_peers || in_large < self.retained(place) / 5 * 3
                } else {
                    in_large < self.retained(place) / 3
                };
            // The root's groupings have no size, and are nothing that a program could let go of.
            let is_grouping = place == Place::ROOT || size(place) == 0 && owner == Place::ROOT;
            if is_grouping || !spreads && !large.is_empty() {
                let owner = if size(place) == 0 || place == Place::ROOT { owner } else { place };
                pending.extend(large.into_iter().map(|child| (child, owner)));
                continue;
            }
            // A backing store is known by the collection that it belongs to.
            let is_backing = (size(place) == 0
                || is_array(place) && is_definite(place) && is_definite(owner))
                && owner != Place::ROOT
                && self.retained(owner) - self.retained(place) < least;
            found.push(if is_backing { owner } else { place });
        }
        found.sort_by_key(|&place| (Reverse(self.retained(place)), place));
        found
    }
}
