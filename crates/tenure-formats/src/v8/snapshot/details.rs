use std::borrow::Cow;
use std::hash::BuildHasher;

use rayon::prelude::*;
use tenure_heap::{Column, Contents, Details, Edge, Graph, Identity, Label, Node, Result, Texts};

use super::kinds::node;
use super::links::weak_map_table;
use crate::text::quoted;

/// The columns that only naming a node or an edge needs.
pub struct Names {
    pub kinds: Column<u8>,
    pub names: Column<u32>,
    pub ids: Column<u64>,
    pub edge_kinds: Column<u8>,
    pub edge_names: Column<u32>,
    pub strings: Texts,
}

/// Stands for V8's long names for WeakMap entries, of which no two are alike.
const WEAK_MAP_VALUE: u32 = u32::MAX - 1;

impl Names {
    fn text(&self, node: Node) -> Cow<'_, str> {
        String::from_utf8_lossy(self.strings.get(self.names[node.index()]).unwrap_or_default())
    }

    fn label(&self, edge: Edge) -> Label {
        let name = self.edge_names[edge.0 as usize];
        if super::kinds::edge::is_numbered(self.edge_kinds[edge.0 as usize]) {
            return Label::Index(name);
        }
        let text = self.strings.get(name).unwrap_or_default();
        // The slots of V8's own tables are named by strings of digits.
        let index = std::str::from_utf8(text).ok().and_then(|text| text.parse::<u32>().ok());
        match index.filter(|index| index.to_string().as_bytes() == text) {
            Some(index) => Label::Index(index),
            None if weak_map_table(text).is_some() => Label::Name(WEAK_MAP_VALUE),
            None => Label::Name(name),
        }
    }

    fn follow(&self, graph: &Graph, source: Node, name: &str) -> Option<Node> {
        let is_wanted = |edge: Edge| {
            self.strings.get(self.edge_names[edge.0 as usize]) == Some(name.as_bytes())
        };
        graph.edges.leaving(source).find(|&(edge, ..)| is_wanted(edge)).map(|(_, target, _)| target)
    }

    /// A concatenated string has no text of its own: it is a tree, often a very deep one.
    fn flatten(&self, graph: &Graph, string: Node, limit: usize) -> String {
        let (mut text, mut pending) = (String::new(), vec![string]);
        let mut steps = limit.saturating_mul(1000).min(graph.node_count().saturating_mul(4));
        while steps > 0
            && text.len() / 4 <= limit
            && let Some(part) = pending.pop()
        {
            steps -= 1;
            match self.kinds[part.index()] {
                node::CONCATENATED => {
                    pending.extend(
                        ["second", "first"]
                            .iter()
                            .filter_map(|half| self.follow(graph, part, half)),
                    );
                }
                // The file does not say which part of its parent a slice is.
                node::SLICED => text.push('…'),
                _ => text += &self.text(part),
            }
        }
        quoted(&text, limit, !pending.is_empty())
    }
}

impl Details for Names {
    fn ids(&self, nodes: &[Node]) -> Result<Vec<u64>> {
        Ok(nodes.iter().map(|node| self.ids[node.index()]).collect())
    }

    fn find(&self, id: u64) -> Result<Option<Node>> {
        Ok(self.ids.par_iter().position_first(|&other| other == id).map(|at| Node(at as u32)))
    }

    fn labels(&self, _: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Label>> {
        Ok(edges.iter().map(|&(_, edge)| self.label(edge)).collect())
    }

    fn name(&self, name: u32) -> Cow<'_, str> {
        match name {
            WEAK_MAP_VALUE => "(value in a WeakMap)".into(),
            _ => self.strings.get(name).map_or("?".into(), String::from_utf8_lossy),
        }
    }

    fn summary(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>> {
        if self.strings.get(self.names[node.index()]).is_none() {
            return Ok(None);
        }
        let name = self.text(node);
        Ok(match self.kinds[node.index()] {
            node::STRING | node::CONCATENATED => Some(self.flatten(graph, node, limit)),
            node::SLICED => {
                let parent = self.follow(graph, node, "parent");
                parent.map(|parent| format!("part of {}", self.flatten(graph, parent, limit)))
            }
            node::OBJECT => None,
            _ if name.is_empty() || graph.class(node).name.ends_with(&*name) => None,
            _ => Some(name.chars().take(limit).collect()),
        })
    }

    /// The format keeps no values but those of strings.
    fn contents(&self, _: &Graph, _: Node, _: usize) -> Result<Contents> {
        Ok(Contents::default())
    }

    fn identity(&self, _: &Graph, node: Node) -> Option<Identity> {
        let nature = (self.kinds[node.index()], self.strings.get(self.names[node.index()]));
        let witness = rustc_hash::FxBuildHasher.hash_one(nature) as u32;
        Some(Identity { key: self.ids[node.index()], witness })
    }
}
