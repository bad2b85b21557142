//! The heap as a trace has built it up.

use rustc_hash::FxHashMap;

use super::edges::Edges;
use crate::{Handle, Marking};

#[derive(Default)]
pub struct Node {
    /// 0 in a vacant slot.
    pub id: u64,
    pub edges: Edges,
    /// Whether it has ever held an ephemeron.
    pub keyed: bool,
}

#[derive(Default)]
pub struct Graph {
    /// By handle.
    pub nodes: Vec<Node>,
    /// By handle: whether the last mark reached it, or it has been born since.
    pub reached: Vec<bool>,
    vacant: Vec<Handle>,
    pub roots: FxHashMap<u64, Handle>,
    /// The permanent roots, and the handles of the open zones.
    pub permanent: Vec<Handle>,
    pub scoped: Vec<Handle>,
}

impl Graph {
    #[inline]
    pub fn insert(&mut self, id: u64) -> Handle {
        let handle = self.vacant.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.reached.push(true);
            Handle::from_bits(self.nodes.len() as u32 - 1)
        });
        (self.nodes[handle.index()].id, self.reached[handle.index()]) = (id, true);
        handle
    }

    #[inline]
    pub fn remove(&mut self, handle: Handle) {
        let node = &mut self.nodes[handle.index()];
        (node.id, node.keyed) = (0, false);
        node.edges.clear();
        self.vacant.push(handle);
    }

    pub fn mark(&mut self) {
        self.reached.fill(false);
        let mut pending: Vec<_> =
            self.roots.values().chain(&self.permanent).chain(&self.scoped).copied().collect();
        // Ephemerons' values, by the key that they wait for.
        let mut waiting = FxHashMap::<Handle, Vec<Handle>>::default();
        while let Some(object) = pending.pop() {
            if std::mem::replace(&mut self.reached[object.index()], true) {
                continue;
            }
            if !waiting.is_empty() {
                pending.extend(waiting.remove(&object).into_iter().flatten());
            }
            for edge in self.nodes[object.index()].edges.iter() {
                match edge.key.filter(|key| !self.reached[key.index()]) {
                    Some(key) => waiting.entry(key).or_default().push(edge.target),
                    None if self.reached[edge.target.index()] => {}
                    None => pending.push(edge.target),
                }
            }
        }
    }

    /// Shows Merlin an object that the last mark may or may not have reached.
    #[inline]
    pub fn report(&self, object: Handle, marking: &mut Marking, targets: &mut Vec<Handle>) {
        let (node, dead) = (&self.nodes[object.index()], !self.reached[object.index()]);
        if node.id == 0 || !(dead || node.keyed) {
            return;
        }
        targets.clear();
        for edge in node.edges.iter() {
            match edge.key {
                Some(key) if dead || !self.reached[key.index()] => {
                    marking.joint([object, key], edge.target)
                }
                None if dead => targets.push(edge.target),
                _ => {}
            }
        }
        if dead {
            marking.dead(object, targets);
        }
    }
}
