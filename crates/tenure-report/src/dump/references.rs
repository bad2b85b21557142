//! A page of an object's references or referrers: strong before weak, and then the largest first.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;
use tenure_heap::{Edge, Graph, Node, PlaceIndex, Result, Retention};

use super::{Object, kind_name};
use crate::{Page, Selection};

/// An edge, and the object at its other end.
#[derive(Debug, Serialize)]
pub struct Reference<'a> {
    pub edge: String,
    pub kind: &'static str,
    pub weak: bool,
    #[serde(flatten)]
    pub object: Object<'a>,
    pub retained: u64,
    /// Whether the other end is the root, so that `edge` is a kind of root.
    pub root: bool,
}

/// The rows of a page, and how many there are on others.
type Rows<'a> = (Vec<Reference<'a>>, usize);

/// What has been worked out about the graph, and the row at which each list begins.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub retention: &'a Retention,
    pub places: &'a PlaceIndex,
    pub offset: usize,
}

impl Known<'_> {
    pub fn references<'a>(
        self,
        graph: &'a Graph,
        node: Node,
        selection: &Selection,
    ) -> Result<Rows<'a>> {
        // An edge to the root stands for a reference to nothing.
        let leaving = graph.edges.leaving(node).filter(|&(_, target, _)| target != Node::ROOT);
        let ends: Vec<_> = leaving.map(|(edge, target, _)| (edge, target)).collect();
        self.admitted(graph, ends.into_iter(), selection)
    }

    /// V8's `undefined` has millions, too many to search for the source of each.
    pub fn referrers<'a>(
        self,
        graph: &'a Graph,
        node: Node,
        selection: &Selection,
    ) -> Result<Rows<'a>> {
        let targets = if node == Node::ROOT { &[][..] } else { &graph.edges.targets[..] };
        let arriving = targets.par_iter().enumerate().filter(|&(_, &target)| target == node.0);
        let arriving: Vec<_> = arriving.map(|(row, _)| row as u32).collect();
        let (first, mut source) = (&graph.edges.first[..], 0);
        let ends = arriving.into_iter().map(|edge| {
            while first[source + 1] <= edge {
                source += 1;
            }
            (Edge(edge), Node(source as u32))
        });
        self.admitted(graph, ends, selection)
    }

    fn admitted<'a>(
        self,
        graph: &'a Graph,
        ends: impl ExactSizeIterator<Item = (Edge, Node)>,
        selection: &Selection,
    ) -> Result<Rows<'a>> {
        let page = Page { offset: self.offset, limit: selection.limit.unwrap_or(usize::MAX) };
        if selection.filter.is_none() {
            return self.ranked(graph, ends, page);
        }
        let mut ends: Vec<_> = ends.collect();
        let mut names = names(graph, ends.iter().map(|&(edge, _)| edge))?.into_iter();
        ends.retain(|&(_, end)| {
            selection.admits([&*names.next().unwrap_or_default(), &*graph.class(end).name])
        });
        self.ranked(graph, ends.into_iter(), page)
    }

    fn ranked<'a>(
        self,
        graph: &'a Graph,
        ends: impl ExactSizeIterator<Item = (Edge, Node)>,
        page: Page,
    ) -> Result<Rows<'a>> {
        let count = ends.len();
        let keys = page.pick_counted(ends.map(|(edge, end)| {
            let retained = self.retention.tree.retained(self.places.of(end));
            (!graph.edges.link(edge).is_strong(), Reverse(retained), edge.0, end)
        }));
        let objects = Object::all(graph, &keys.iter().map(|&(.., end)| end).collect::<Vec<_>>())?;
        let named = names(graph, keys.iter().map(|key| Edge(key.2)))?.into_iter().zip(objects);
        let rows = keys.iter().zip(named).map(|(&(weak, retained, edge, end), (name, object))| {
            let (kind, root) = (kind_name(graph.edges.link(Edge(edge)).kind()), end == Node::ROOT);
            Reference { edge: name, kind, weak, object, retained: retained.0, root }
        });
        Ok((rows.collect(), count - keys.len()))
    }
}

fn names(graph: &Graph, edges: impl Iterator<Item = Edge>) -> Result<Vec<String>> {
    let edges: Vec<_> = edges.map(|edge| (graph.edges.source(edge), edge)).collect();
    let labels = graph.details.labels(graph, &edges)?;
    Ok(labels.into_iter().map(|label| graph.details.spell(label)).collect())
}
