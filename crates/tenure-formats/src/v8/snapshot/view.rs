//! A snapshot with its edges' names, whether it has become a graph or not.

use std::borrow::Cow;
use std::ops::Range;

use itertools::izip;
use tenure_heap::{Edges, Node, Texts};

use super::ids::Ids;
use super::kinds::{edge, node};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub kinds: &'a [u8],
    pub names: &'a [u32],
    pub ids: &'a Ids,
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

    #[inline]
    pub fn kind(self, node: Node) -> u8 {
        self.kinds[node.index()]
    }

    pub fn string(self, index: u32) -> Cow<'a, str> {
        String::from_utf8_lossy(self.strings.get(index).unwrap_or_default())
    }

    pub fn name(self, node: Node) -> Cow<'a, str> {
        self.string(self.names[node.index()])
    }

    /// Empty if the file was cut off before it.
    pub fn name_bytes(self, node: Node) -> &'a [u8] {
        self.strings.get(self.names[node.index()]).unwrap_or_default()
    }

    #[inline]
    pub fn is(self, node: Node, kind: u8, name: &str) -> bool {
        self.kind(node) == kind && self.name_bytes(node) == name.as_bytes()
    }

    pub fn named(self, kind: u8, name: &'a str) -> impl Iterator<Item = Node> {
        self.of_kind(kind).filter(move |&node| self.is(node, kind, name))
    }

    /// Whether `node` holds the variables that closures share.
    pub fn is_context(self, node: Node) -> bool {
        self.kind(node) == node::OBJECT && self.name_bytes(node).starts_with(b"system / Context")
    }

    #[inline]
    pub fn references(self, source: Node) -> impl Iterator<Item = Reference> {
        let Range { start, end } = self.edges.rows(source);
        let (kinds, names) = (&self.edge_kinds[start..end], &self.edge_names[start..end]);
        izip!(kinds, names, &self.edges.targets[start..end]).map(|(&kind, &name, &to)| Reference {
            kind,
            name,
            target: Node(to),
        })
    }

    pub fn references_of(self, source: Node, kind: u8) -> impl Iterator<Item = Reference> {
        self.references(source).filter(move |one| one.kind == kind)
    }

    pub fn targets(self, source: Node, kind: u8) -> impl Iterator<Item = Node> {
        self.references_of(source, kind).map(|one| one.target)
    }

    /// Empty for a numbered one.
    pub fn label(self, reference: Reference) -> Cow<'a, str> {
        if edge::is_numbered(reference.kind) { "".into() } else { self.string(reference.name) }
    }

    pub fn follow(self, source: Node, kind: u8, label: &str) -> Option<Node> {
        let is_it = |one: &Reference| self.strings.get(one.name) == Some(label.as_bytes());
        self.references_of(source, kind).find(is_it).map(|one| one.target)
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
