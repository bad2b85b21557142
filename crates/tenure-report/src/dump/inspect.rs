//! One object: its values, what it refers to, and what refers to it.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_heap::{Edge, Graph, Node, Place, Reach, Result, Retention, Workspace};

use super::histogram::{ClassRow, contents};
use super::path::kind_name;
use super::{About, Object};
use crate::{Page, Selection};

/// How much of a string is shown for each row that the limit allows.
const CHARACTERS_A_ROW: usize = 100;

#[derive(Debug, Serialize)]
pub struct Inspection<'a> {
    pub dump: About,
    #[serde(flatten)]
    pub object: Object<'a>,
    pub library: Option<&'a str>,
    /// The elements of an array or the characters of a string, where the format tells.
    pub length: Option<u64>,
    pub retained: u64,
    /// `strong`, `weak_only` or `unreachable`.
    pub reach: &'static str,
    /// Null under the root.
    pub dominator: Option<Object<'a>>,
    /// The largest classes among what it retains.
    pub retains: Vec<ClassRow>,
    /// The fields and elements that are not references to other objects.
    pub values: Vec<Value>,
    pub omitted_values: usize,
    pub references: Vec<Reference<'a>>,
    pub omitted_references: usize,
    pub referrers: Vec<Reference<'a>>,
    pub omitted_referrers: usize,
}

#[derive(Debug, Serialize)]
pub struct Value {
    pub name: String,
    pub value: String,
}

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

/// What has been worked out about the graph, and the row at which each list begins.
#[derive(Clone, Copy)]
pub(super) struct Known<'a> {
    pub retention: &'a Retention,
    pub places: &'a dyn Fn(&[Node]) -> Result<Vec<Place>>,
    pub offset: usize,
}

impl<'a> Inspection<'a> {
    pub fn new(
        workspace: &Workspace,
        graph: &'a Graph,
        node: Node,
        selection: &Selection,
    ) -> Result<Self> {
        let retention = &Retention::new(workspace, graph)?;
        let places = &|nodes: &[Node]| retention.tree.places(workspace, nodes);
        Self::of(workspace, graph, Known { retention, places, offset: 0 }, node, selection)
    }

    pub(super) fn of(
        workspace: &Workspace,
        graph: &'a Graph,
        known: Known,
        node: Node,
        selection: &Selection,
    ) -> Result<Self> {
        let Retention { tree, reach } = known.retention;
        let place = (known.places)(&[node])?[0];
        let above =
            Some(tree.dominators(workspace, &[place])?[0]).filter(|&above| above != Place::ROOT);
        let limit = selection.limit.unwrap_or(usize::MAX);
        let mut object = Object::one(graph, node)?;
        object.value =
            graph.details.summary(graph, node, limit.saturating_mul(CHARACTERS_A_ROW))?;

        let held = graph.details.contents_from(graph, node, known.offset, limit)?;
        let admitted =
            held.values.into_iter().filter(|(name, value)| selection.admits([&**name, value]));
        let mut values = admitted.map(|(name, value)| Value { name, value }).collect();
        let omitted_values = selection.cut(&mut values) + held.unread as usize;

        // An edge to the root stands for a reference to nothing.
        let leaving = graph.edges.leaving(node).filter(|&(_, target, _)| target != Node::ROOT);
        let leaving = leaving.map(|(edge, target, _)| ((node, edge), target));
        let arriving = if node == Node::ROOT { Vec::new() } else { graph.edges.arriving(node) };
        let arriving = arriving.into_iter().map(|edge| (edge, edge.0));
        let (references, omitted_references) = rows(graph, known, leaving.collect(), selection)?;
        let (referrers, omitted_referrers) = rows(graph, known, arriving.collect(), selection)?;
        Ok(Self {
            dump: About::from(&graph.about),
            object,
            library: graph.class(node).origin.as_deref(),
            length: held.length,
            retained: tree.retained(place),
            reach: match reach.of(node) {
                Reach::Strong => "strong",
                Reach::WeakOnly => "weak_only",
                Reach::Unreachable => "unreachable",
            },
            dominator: above.map(|above| Object::one(graph, tree.node(above))).transpose()?,
            retains: contents(graph, tree, place),
            values,
            omitted_values,
            references,
            omitted_references,
            referrers,
            omitted_referrers,
        })
    }
}

/// Rows for edges, each given with its other end: strong before weak, and then the largest first.
fn rows<'a>(
    graph: &'a Graph,
    known: Known,
    mut edges: Vec<((Node, Edge), Node)>,
    selection: &Selection,
) -> Result<(Vec<Reference<'a>>, usize)> {
    let names = |edges: Vec<_>| -> Result<Vec<_>> {
        Ok(graph
            .details
            .labels(graph, &edges)?
            .into_iter()
            .map(|label| graph.details.spell(label))
            .collect())
    };
    if selection.filter.is_some() {
        let mut names = names(edges.iter().map(|row| row.0).collect())?.into_iter();
        edges.retain(|row| {
            selection.admits([&*names.next().unwrap_or_default(), &*graph.class(row.1).name])
        });
    }
    let places = (known.places)(&edges.iter().map(|row| row.1).collect::<Vec<_>>())?;
    let keys = edges.iter().zip(places).enumerate().map(|(row, (&((_, edge), _), at))| {
        (!graph.edges.link(edge).is_strong(), Reverse(known.retention.tree.retained(at)), row)
    });
    let page = Page { offset: known.offset, limit: selection.limit.unwrap_or(usize::MAX) };
    let ranked = page.pick(keys).0.into_iter();
    let ranked: Vec<_> =
        ranked.map(|(_, size, row)| (edges[row].0, edges[row].1, size.0)).collect();
    let omitted = edges.len() - ranked.len();

    let objects = Object::all(graph, &ranked.iter().map(|row| row.1).collect::<Vec<_>>())?;
    let named = names(ranked.iter().map(|row| row.0).collect())?.into_iter().zip(objects);
    let rows = ranked.iter().zip(named).map(|(&((_, edge), end, retained), (name, object))| {
        let link = graph.edges.link(edge);
        let (kind, weak, root) = (kind_name(link.kind()), !link.is_strong(), end == Node::ROOT);
        Reference { edge: name, kind, weak, object, retained, root }
    });
    Ok((rows.collect(), omitted))
}
