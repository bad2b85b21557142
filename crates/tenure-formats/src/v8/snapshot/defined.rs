//! The classes that a snapshot shows to be defined. The format has no table of them.

use rustc_hash::FxHashSet;
use tenure_heap::{Details, Edge, EdgeKind, Graph, Label, Node, Result};

use super::details::SnapshotDetails;
use super::kinds::node;

/// How many edges' labels are in memory at once.
const BATCH: usize = 1 << 18;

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
        self.each_label(graph, unsure.into_iter(), |function, _, label| {
            if self.name(label) == "prototype" {
                found.insert(self.names[function.index()]);
            }
        })?;
        let names = found.into_iter().map(|text| self.name(text).into_owned());
        Ok(names.filter(|name| !name.is_empty()).collect())
    }

    /// The `__name` of each table that is or could be a metatable, and the names that it is kept under.
    pub(super) fn metatables(&self, graph: &Graph) -> Result<Vec<String>> {
        let (mut found, mut tables) = (Vec::new(), FxHashSet::default());
        self.each_label(graph, graph.nodes(), |source, edge, label| {
            let target = graph.edges.target(edge);
            match (&*self.name(label), graph.edges.link(edge).kind()) {
                ("metatable", EdgeKind::Internal) => _ = tables.insert(target),
                ("__name", _) => found.push(self.text(target).into_owned()),
                ("__index", _) => tables.extend([source, target]),
                ("__gc" | "__close" | "__call" | "__tostring", _) => _ = tables.insert(source),
                _ => {}
            }
        })?;
        // The name is one step further out for an upvalue, and for the likes of `Point.mt`.
        for _ in 0..2 {
            let inner = std::mem::take(&mut tables);
            let holds = |&source: &Node| graph.edges.leaving(source).any(|e| inner.contains(&e.1));
            self.each_label(graph, graph.nodes().filter(holds), |source, edge, label| {
                let (name, kind) = (self.name(label), graph.edges.link(edge).kind());
                if !inner.contains(&graph.edges.target(edge)) || name == "metatable" {
                    return;
                }
                if !is_capitalised(name.as_bytes()) {
                    tables.insert(source);
                }
                if kind != EdgeKind::Internal && !name.starts_with('_') {
                    found.push(name.into_owned());
                }
            })?;
        }
        Ok(found)
    }

    /// Calls `visit` with each named edge that leaves one of `sources`, which are in order.
    fn each_label(
        &self,
        graph: &Graph,
        sources: impl Iterator<Item = Node>,
        mut visit: impl FnMut(Node, Edge, u32),
    ) -> Result<()> {
        let leaving = |source| graph.edges.leaving(source).map(move |edge| (source, edge.0));
        let mut edges = sources.flat_map(leaving).peekable();
        while edges.peek().is_some() {
            let batch: Vec<_> = edges.by_ref().take(BATCH).collect();
            for (&(source, edge), label) in batch.iter().zip(self.labels(graph, &batch)?) {
                if let Label::Name(label) = label {
                    visit(source, edge, label);
                }
            }
        }
        Ok(())
    }
}

/// Whether it is one word that begins with a capital.
pub fn is_capitalised(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_uppercase) && !name.contains(&b' ')
}
