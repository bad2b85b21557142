//! Where memory gathers: the objects to name when asked what fills a heap.
//!
//! The object that retains most is seldom the answer. It is a class loader or a global object,
//! which retains a holder, which retains a cache. So we go down the tree for as long as a few
//! children account for most of a node, and stop where the bytes spread out.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{DominatorTree, Place, Retention};
use crate::{EdgeKind, Graph, Reach};

/// One way down the tree.
#[derive(Clone)]
struct Descent {
    place: Place,
    /// The last object above `place` that has a size, or else the root.
    owner: Place,
    /// For each class met on the way: where it was first, and how many times.
    met: FxHashMap<u32, (Place, u32)>,
}

#[derive(Clone, Copy)]
struct Heap<'a> {
    tree: &'a DominatorTree,
    graph: &'a Graph,
    /// A tenth of what is reachable.
    least: u64,
}

impl Retention {
    /// The size of the heap without its garbage.
    pub fn reachable_bytes(&self) -> u64 {
        let garbage = self.tree.children(Place::ROOT).filter(|&place| self.is_garbage(place));
        self.tree.retained(Place::ROOT)
            - garbage.map(|place| self.tree.retained(place)).sum::<u64>()
    }

    fn is_garbage(&self, place: Place) -> bool {
        self.reach.of(self.tree.node(place)) == Reach::Unreachable
    }

    /// Each retains a tenth of what is reachable or more, and none retains another. The largest is first.
    pub fn gathering_points(&self, graph: &Graph) -> Vec<Place> {
        let tree = &self.tree;
        let heap = Heap { tree, graph, least: self.reachable_bytes().div_ceil(10).max(1) };
        let mut pending =
            vec![Descent { place: Place::ROOT, owner: Place::ROOT, met: FxHashMap::default() }];
        let mut found = Vec::new();
        while let Some(mut descent) = pending.pop() {
            let Descent { place, owner, .. } = descent;
            let large = tree.children(place).filter(|&child| tree.retained(child) >= heap.least);
            let large: Vec<_> = large.filter(|&child| !self.is_garbage(child)).collect();
            // The root's groupings have no size, and are nothing that a program could let go of.
            let has_size = place != Place::ROOT && heap.size(place) > 0;
            if has_size || owner != Place::ROOT {
                if let Some(head) = heap.list_head(&mut descent) {
                    found.push(head);
                    continue;
                }
                if heap.spreads(place, &large) {
                    found.push(if heap.is_backing(place, owner) { owner } else { place });
                    continue;
                }
            }
            descent.owner = if has_size { place } else { owner };
            let descents = std::iter::repeat_n(descent, large.len()).zip(large);
            pending.extend(descents.map(|(descent, place)| Descent { place, ..descent }));
        }
        // A list's head lies above where it was noticed, and so perhaps above other points.
        found.sort_unstable();
        found.dedup_by(|later, earlier| tree.holds(*earlier, *later));
        found.sort_by_key(|&place| Reverse(tree.retained(place)));
        found
    }
}

impl Heap<'_> {
    fn size(self, place: Place) -> u64 {
        self.graph.sizes.get(self.tree.node(place))
    }

    fn class(self, place: Place) -> u32 {
        self.graph.class_of[self.tree.node(place).index()]
    }

    fn is_definite(self, place: Place) -> bool {
        !self.graph.class(self.tree.node(place)).catch_all
    }

    fn is_array(self, place: Place) -> bool {
        let (edges, node) = (&self.graph.edges, self.tree.node(place));
        let elements = edges.leaving(node).filter(|(.., link)| link.kind() == EdgeKind::Element);
        2 * elements.count() > edges.rows(node).len()
    }

    /// Going down a list whose links are several objects each would end near its tail. It shows
    /// itself by a class that keeps coming back: very often, or with ever fewer bytes under it.
    fn list_head(self, descent: &mut Descent) -> Option<Place> {
        let place = descent.place;
        let (first, times) = descent.met.entry(self.class(place)).or_insert((place, 0));
        *times += 1;
        let dwindles = self.tree.retained(place) < self.tree.retained(*first) / 20 * 19;
        let (times, is_list) =
            (*times, *times >= 32 || *times >= 3 && dwindles && self.is_definite(place));
        let links = descent.met.values().filter(|met| met.1 >= times);
        is_list.then(|| links.map(|met| met.0).min())?
    }

    /// An array is one thing unless a few unlike elements are most of it. Any other object holds
    /// unrelated things, of which a large one is the better answer.
    fn spreads(self, place: Place, large: &[Place]) -> bool {
        let in_large: u64 = large.iter().map(|&child| self.tree.retained(child)).sum();
        let alike =
            |other| large.iter().filter(|&&child| self.class(child) == self.class(other)).count();
        if large.is_empty() || alike(place) > 0 && self.is_definite(place) {
            true
        } else if self.is_array(place) {
            in_large < self.tree.retained(place) / 5 * 3
                || large.len() > 1 && alike(large[0]) == large.len()
        } else {
            in_large < self.tree.retained(place) / 3
        }
    }

    /// A backing store is known by the collection that it belongs to.
    fn is_backing(self, place: Place, owner: Place) -> bool {
        let is_bare_array =
            self.is_array(place) && self.is_definite(place) && self.is_definite(owner);
        let is_all_of_it = self.tree.retained(owner) - self.tree.retained(place) < self.least;
        owner != Place::ROOT && is_all_of_it && (self.size(place) == 0 || is_bare_array)
    }
}
