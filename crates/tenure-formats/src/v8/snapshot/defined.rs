//! The classes that a snapshot shows to be defined. The format has no table of them.

use rustc_hash::FxHashSet;
use tenure_heap::{Details, Graph, Node, Result};

use super::details::SnapshotDetails;
use super::kinds::node;
use crate::text::is_capitalised;

impl SnapshotDetails {
    /// The names of the functions that can be called with `new`.
    pub(super) fn constructors(&self, graph: &Graph) -> Result<Vec<String>> {
        let name = |node: Node| self.strings.get(self.names[node.index()]).unwrap_or_default();
        let child = |node: Node, wanted: &[u8]| {
            let mut targets = graph.edges.leaving(node).map(|edge| edge.1);
            targets.find(|&to| self.kinds[to.index()] != node::OBJECT && name(to) == wanted)
        };
        let (mut found, mut seen, mut unsure) =
            (FxHashSet::default(), FxHashSet::default(), vec![]);
        for function in graph.nodes() {
            let text = self.names[function.index()];
            match self.kinds[function.index()] {
                node::CLOSURE if is_capitalised(name(function)) => _ = found.insert(text),
                node::CLOSURE => {
                    let map = child(function, b"system / Map");
                    if !seen.insert((text, map)) {
                        continue;
                    }
                    // A function gets its prototype when it is first used, but its map has the key.
                    let keys = map.and_then(|map| {
                        child(map, b"system / DescriptorArray").or(child(map, b"(map descriptors)"))
                    });
                    match keys.and_then(|keys| child(keys, b"prototype")) {
                        Some(_) => _ = found.insert(text),
                        None => unsure.push(function),
                    }
                }
                // The code of a class can outlive it, and only its name tells it from a method's.
                node::CODE if is_capitalised(name(function)) => {
                    found.insert(text);
                }
                _ => {}
            }
        }
        graph.each_named_edge(unsure.into_iter(), |function, _, label| {
            if self.name(label) == "prototype" {
                found.insert(self.names[function.index()]);
            }
        })?;
        let names = found.into_iter().map(|text| self.name(text).into_owned());
        Ok(names.filter(|name| !name.is_empty()).collect())
    }
}
