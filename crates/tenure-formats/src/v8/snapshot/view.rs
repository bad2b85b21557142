//! A snapshot with its edges' names, whether it has become a graph or not.

use std::borrow::Cow;

use tenure_heap::{Edges, Node, Sizes, Texts};

use super::kinds::{edge, node};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub kinds: &'a [u8],
    pub names: &'a [u32],
    pub sizes: &'a Sizes,
    pub strings: &'a Texts,
    /// Only for its rows and targets.
    pub edges: &'a Edges,
    pub edge_kinds: &'a [u8],
    pub edge_names: &'a [u32],
}

#[derive(Clone, Copy)]
pub struct Reference {
    pub kind: u8,
    /// A string's index, or a number if the kind is numbered.
    pub name: u32,
    pub target: Node,
}

impl<'a> View<'a> {
    pub fn nodes(self) -> impl Iterator<Item = Node> {
        (0..self.kinds.len() as u32).map(Node)
    }

    pub fn of_kind(self, kind: u8) -> impl Iterator<Item = Node> {
        memchr::memchr_iter(kind, self.kinds).map(|at| Node(at as u32))
    }

    pub fn kind(self, node: Node) -> u8 {
        self.kinds[node.index()]
    }

    pub fn string(self, index: u32) -> Cow<'a, str> {
        String::from_utf8_lossy(self.strings.get(index).unwrap_or_default())
    }

    pub fn name(self, node: Node) -> Cow<'a, str> {
        self.string(self.names[node.index()])
    }

    /// The nodes of this kind and name.
    pub fn named(self, kind: u8, name: &'a str) -> impl Iterator<Item = Node> {
        let name = Some(name.as_bytes());
        self.of_kind(kind).filter(move |node| self.strings.get(self.names[node.index()]) == name)
    }

    pub fn references(self, source: Node) -> impl Iterator<Item = Reference> {
        self.edges.rows(source).map(move |row| Reference {
            kind: self.edge_kinds[row],
            name: self.edge_names[row],
            target: Node(self.edges.targets[row]),
        })
    }

    /// Empty for a numbered one.
    pub fn label(self, reference: Reference) -> Cow<'a, str> {
        if edge::is_numbered(reference.kind) { "".into() } else { self.string(reference.name) }
    }

    pub fn follow(self, source: Node, kind: u8, label: &str) -> Option<Node> {
        let mut references = self.references(source);
        references.find(|&one| one.kind == kind && self.label(one) == label).map(|one| one.target)
    }

    /// The node that has a string's text: itself, or the first half of one that V8 has flattened.
    pub fn flat(self, string: Node) -> Option<Node> {
        let half = |label| self.follow(string, edge::INTERNAL, label);
        let flat = match self.kind(string) {
            node::CONCATENATED if self.name(half("second")?).is_empty() => half("first")?,
            _ => string,
        };
        (self.kind(flat) == node::STRING).then_some(flat)
    }
}
