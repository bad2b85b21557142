use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::sums::RunningSums;
use crate::{Bits, Column, Graph, List, Node, Result, Workspace};

/// A row of the dominator tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place(u32);

impl Place {
    /// The root's place.
    pub const ROOT: Self = Self(0);
}

/// The dominator tree in preorder: each node is followed by all that it retains.
pub struct DominatorTree {
    pub(super) nodes: Column<u32>,
    /// The place after each node's last descendant.
    pub(super) ends: Column<u32>,
    pub(super) sizes: RunningSums,
}

/// Every node's place, for those who ask often.
pub struct PlaceIndex(Column<u32>);

impl PlaceIndex {
    /// The place of `node`.
    #[inline]
    pub fn of(&self, node: Node) -> Place {
        Place(self.0[node.index()])
    }
}

impl DominatorTree {
    /// The node at `place`.
    #[inline]
    pub fn node(&self, place: Place) -> Node {
        Node(self.nodes[place.0 as usize])
    }

    /// The bytes that would be freed with the node at `place`.
    #[inline]
    pub fn retained(&self, place: Place) -> u64 {
        self.sizes.before(self.ends[place.0 as usize]) - self.sizes.before(place.0)
    }

    /// Whether `other` is `place` or lies under it.
    pub(crate) fn holds(&self, place: Place, other: Place) -> bool {
        (place.0..self.ends[place.0 as usize]).contains(&other.0)
    }

    /// The places that `place` dominates directly.
    pub fn children(&self, place: Place) -> impl Iterator<Item = Place> {
        let end = self.ends[place.0 as usize];
        let within = move |child: u32| (child < end).then_some(Place(child));
        std::iter::successors(within(place.0 + 1), move |child| within(self.ends[child.0 as usize]))
    }

    /// The places that `place` dominates, directly or not.
    pub fn descendants(&self, place: Place) -> impl ExactSizeIterator<Item = Place> + use<> {
        (place.0 + 1..self.ends[place.0 as usize]).map(Place)
    }

    /// The places under `place` that `wanted` accepts, but for those under another that it does.
    pub fn topmost(
        &self,
        place: Place,
        wanted: impl Fn(Place) -> bool,
    ) -> impl Iterator<Item = Place> {
        let end = self.ends[place.0 as usize];
        let from = move |start: u32| (start..end).map(Place).find(|&place| wanted(place));
        std::iter::successors(from(place.0 + 1), move |found| from(self.ends[found.0 as usize]))
    }

    /// Calls `visit` with every place but the root, each after its dominator and with what `visit`
    /// returned for that.
    pub fn descend(
        &self,
        workspace: &Workspace,
        mut visit: impl FnMut(Place, Option<u32>) -> u32,
    ) -> Result<()> {
        let mut above = List::<[u32; 2]>::new(workspace, self.nodes.len())?;
        for place in self.descendants(Place::ROOT) {
            while above.last().is_some_and(|&[end, _]| end <= place.0) {
                above.pop();
            }
            let value = visit(place, above.last().map(|&[_, value]| value));
            above.push([self.ends[place.0 as usize], value]);
        }
        Ok(())
    }

    /// The `limit` places among `places` that retain most, largest first, a holder before what it
    /// holds.
    pub fn largest(&self, places: impl Iterator<Item = Place>, limit: usize) -> Vec<Place> {
        let mut kept = BinaryHeap::new();
        for place in places {
            let rank = (Reverse(self.retained(place)), place);
            if kept.len() < limit {
                kept.push(rank);
            } else if let Some(mut last) = kept.peek_mut().filter(|last| rank < **last) {
                *last = rank;
            }
        }
        kept.into_sorted_vec().into_iter().map(|(_, place)| place).collect()
    }

    /// The place of every node, at four bytes each.
    pub fn index(&self, workspace: &Workspace) -> Result<PlaceIndex> {
        let mut places = Column::new(workspace, self.nodes.len())?;
        (0..).zip(self.nodes.iter()).for_each(|(place, &node)| places[node as usize] = place);
        Ok(PlaceIndex(places))
    }

    /// The place of each of `nodes`, from one scan of the tree.
    pub fn places(&self, workspace: &Workspace, nodes: &[Node]) -> Result<Vec<Place>> {
        let mut wanted = Bits::new(workspace, self.nodes.len())?;
        for node in nodes {
            wanted.insert(node.index());
        }
        let rows =
            (0..).zip(self.nodes.iter()).filter(|&(_, &node)| wanted.contains(node as usize));
        let found: rustc_hash::FxHashMap<_, _> =
            rows.map(|(at, &node)| (node, Place(at))).collect();
        Ok(nodes.iter().map(|node| found[&node.0]).collect())
    }

    /// The immediate dominator of each of `places`, from one descent. The root is its own.
    pub fn dominators(&self, workspace: &Workspace, places: &[Place]) -> Result<Vec<Place>> {
        let mut order: Vec<usize> = (0..places.len()).collect();
        order.sort_unstable_by_key(|&at| places[at]);
        let mut found = vec![Place::ROOT; places.len()];
        let mut above = List::<u32>::new(workspace, self.nodes.len())?;
        let mut next = 0;
        for at in order {
            let goal = places[at].0;
            while above.last().is_some_and(|&place| self.ends[place as usize] <= goal) {
                above.pop();
            }
            while next < goal {
                if self.ends[next as usize] > goal {
                    above.push(next);
                    next += 1;
                } else {
                    next = self.ends[next as usize];
                }
            }
            found[at] = Place(above.last().copied().unwrap_or(0));
        }
        Ok(found)
    }

    /// For each class, what its members retain, counting once a member that another retains.
    pub fn retained_by_class(&self, graph: &Graph) -> Vec<u64> {
        let mut classes = vec![(0, 0); graph.classes.len()];
        for (place, &node) in (0..).zip(self.nodes.iter()) {
            let (retained, counted_until) = &mut classes[graph.class_of[node as usize] as usize];
            if place >= *counted_until && self.sizes.before(place + 1) > self.sizes.before(place) {
                *retained += self.retained(Place(place));
                *counted_until = self.ends[place as usize];
            }
        }
        classes.into_iter().map(|(retained, _)| retained).collect()
    }
}
