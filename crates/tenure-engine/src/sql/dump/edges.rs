//! `edges`. A row's number is its edge.

use std::borrow::Cow;

use tenure_heap::{Edge, Label, Link, NameKind, Node};
use tenure_report::words::ReferenceKind;

use super::Heap;
use crate::Result;
use crate::sql::table::{Cell, Key, RowNumbers, Table};

pub struct Edges<'h, 'a> {
    heap: &'h Heap<'a>,
    /// The source that was last asked for. The next is seldom further than the node after it.
    source: std::cell::Cell<Node>,
}

impl<'h, 'a> Edges<'h, 'a> {
    pub fn new(heap: &'h Heap<'a>) -> Self {
        Self { heap, source: Node::ROOT.into() }
    }

    fn source(&self, edge: Edge) -> Node {
        let graph = self.heap.graph;
        let mut near = (self.source.get().0..graph.node_count() as u32).take(4).map(Node);
        let found = near.find(|&node| graph.edges.rows(node).contains(&(edge.0 as usize)));
        self.source.set(found.unwrap_or_else(|| graph.edges.source(edge)));
        self.source.get()
    }

    /// Without the references to nothing, and those of Tenure's agent.
    fn real<'r>(&'r self, rows: impl Iterator<Item = u64> + 'r) -> RowNumbers<'r> {
        let graph = self.heap.graph;
        Box::new(rows.filter(move |&row| {
            let edge = Edge(row as u32);
            graph.edges.target(edge) != Node::ROOT
                || graph.edges.link(edge) != Link::BROKEN && !graph.is_left_out(self.source(edge))
        }))
    }
}

impl Table for Edges<'_, '_> {
    fn all(&self) -> Result<RowNumbers<'_>> {
        Ok(self.real(0..self.heap.graph.edges.targets.len() as u64))
    }

    fn find(&self, column: &str, key: &Key) -> Result<RowNumbers<'_>> {
        let Heap { dump, graph, .. } = *self.heap;
        let Some(node) = self.heap.node(key)? else { return Ok(Box::new(std::iter::empty())) };
        if column == "source" {
            self.source.set(node);
            return Ok(self.real(graph.edges.rows(node).map(|row| row as u64)));
        }
        let targets = (&graph.edges.targets[..], graph.node_count());
        Ok(self.real(dump.checked(dump.lookups.edges_by_target.find(
            &dump.workspace,
            targets,
            node.0,
        ))?))
    }

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>> {
        let (heap @ &Heap { graph, .. }, edge) = (self.heap, Edge(row as u32));
        Ok(match column {
            0 => heap.id(self.source(edge))?,
            1 => heap.id(graph.edges.target(edge))?,
            2 => ReferenceKind::from(graph.edges.link(edge).kind()).name().into(),
            3 | 4 => match (heap.label(self.source(edge), edge)?, column) {
                (Label::Name(name), 3) if heap.is_shared() => {
                    Cow::into_owned(graph.shown(NameKind::Key, &graph.details.name(name))).into()
                }
                (Label::Name(name), 3) => Cell::Text(graph.details.name(name)),
                // An index may be an account's number, or a key's hash.
                (Label::Index(index), 4) if !heap.is_shared() => index.into(),
                _ => Cell::Null,
            },
            _ => Cell::Boolean(!graph.edges.link(edge).is_strong()),
        })
    }
}
