//! A page of an object's references or referrers: strong before weak, and then the largest first.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;
use tenure_heap::{Edge, Graph, Node, Result};

use super::Object;
use super::explore::Explorer;
use crate::words::ReferenceKind;
use crate::{Page, Selection};

/// How many edges a thread takes at once.
const PART: usize = 1 << 18;

/// An edge, and the object at its other end.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Reference {
    pub edge: String,
    pub kind: ReferenceKind,
    pub weak: bool,
    #[serde(flatten)]
    pub object: Object,
    pub retained: u64,
    /// Whether the other end is the root, so that `edge` is a kind of root.
    pub root: bool,
}

/// The rows of a page, and how many there are on others.
type Rows = (Vec<Reference>, usize);

impl Explorer<'_> {
    pub(super) fn references(self, node: Node, selection: &Selection, page: Page) -> Result<Rows> {
        // An edge to the root stands for a reference to nothing.
        let leaving = self.graph.edges.leaving(node).filter(|edge| edge.1 != Node::ROOT);
        let ends: Vec<_> = leaving.map(|(edge, target, _)| (edge, target)).collect();
        self.listed(ends, selection, page)
    }

    /// V8's `undefined` has millions, too many to list, or to search for the source of each.
    pub(super) fn referrers(self, node: Node, selection: &Selection, page: Page) -> Result<Rows> {
        let graph = self.graph;
        let targets = if node == Node::ROOT { &[][..] } else { &graph.edges.targets[..] };
        let count_in = |part: &[u32]| part.iter().filter(|&&target| target == node.0).count();
        let counts: Vec<_> = targets.par_chunks(PART).map(count_in).collect();
        let parts = targets.par_chunks(PART).zip(&counts).enumerate();
        let parts = parts.map(|(at, (part, &count))| {
            let (first, start) = (&graph.edges.first[..], (at * PART) as u32);
            let mut source = graph.edges.source(Edge(start)).index();
            let arriving = (start..).zip(part).filter(move |&(_, &target)| target == node.0);
            arriving.take(count).map(move |(edge, _)| {
                while first[source + 1] <= edge {
                    source += 1;
                }
                (Edge(edge), Node(source as u32))
            })
        });
        match selection.filter {
            Some(_) => self.listed(parts.flatten_iter().collect(), selection, page),
            None => self.ranked(counts.iter().sum(), parts, page),
        }
    }

    fn listed(
        self,
        mut ends: Vec<(Edge, Node)>,
        selection: &Selection,
        page: Page,
    ) -> Result<Rows> {
        let graph = self.graph;
        if selection.filter.is_some() {
            let mut names = names(graph, ends.iter().map(|&(edge, _)| edge))?.into_iter();
            ends.retain(|&(_, end)| {
                selection.admits([&*names.next().unwrap_or_default(), &*graph.class(end).name])
            });
        }
        let parts = ends.par_chunks(PART).map(|part| part.iter().copied());
        self.ranked(ends.len(), parts, page)
    }

    fn ranked(
        self,
        count: usize,
        parts: impl ParallelIterator<Item = impl Iterator<Item = (Edge, Node)> + Send>,
        page: Page,
    ) -> Result<Rows> {
        let (graph, tree, index) = (self.graph, &self.retention()?.tree, self.rows()?);
        let key = move |(edge, end): (Edge, Node)| {
            let retained = tree.retained(index.of(end));
            (!graph.edges.link(edge).is_strong(), Reverse(retained), edge.0, end)
        };
        let keys = page.pick_from_parts(count, parts.map(|part| part.map(key)));
        let objects = Object::all(graph, &keys.iter().map(|&(.., end)| end).collect::<Vec<_>>())?;
        let named = names(graph, keys.iter().map(|key| Edge(key.2)))?.into_iter().zip(objects);
        let rows = keys.iter().zip(named).map(|(&(weak, retained, edge, end), (name, object))| {
            let (kind, root) = (graph.edges.link(Edge(edge)).kind().into(), end == Node::ROOT);
            Reference { edge: name, kind, weak, object, retained: retained.0, root }
        });
        Ok((rows.collect(), count - keys.len()))
    }
}

fn names(graph: &Graph, edges: impl Iterator<Item = Edge>) -> Result<Vec<String>> {
    let edges: Vec<_> = edges.map(|edge| (graph.edges.source(edge), edge)).collect();
    let labels = graph.details.labels(graph, &edges)?;
    Ok(labels.into_iter().map(|label| graph.shown_label(label)).collect())
}
