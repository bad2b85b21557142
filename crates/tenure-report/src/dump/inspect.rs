//! One object: its values, what it refers to, and what refers to it.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_heap::{DominatorTree, Edge, Graph, Node, Place, Reach, Result, Retention, Workspace};

use super::histogram::{ClassRow, contents};
use super::path::kind_name;
use super::{About, Object};
use crate::Selection;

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

impl<'a> Inspection<'a> {
    pub fn new(
        workspace: &Workspace,
        graph: &'a Graph,
        node: Node,
        selection: &Selection,
    ) -> Result<Self> {
        let Retention { tree, reach } = Retention::new(workspace, graph)?;
        let place = tree.places(workspace, &[node])?[0];
        let above =
            Some(tree.dominators(workspace, &[place])?[0]).filter(|&above| above != Place::ROOT);
        let limit = selection.limit.unwrap_or(usize::MAX);
        let mut object = Object::one(graph, node)?;
        object.value =
            graph.details.summary(graph, node, limit.saturating_mul(CHARACTERS_A_ROW))?;

        let held = graph.details.contents(graph, node, limit)?;
        let admitted =
            held.values.into_iter().filter(|(name, value)| selection.admits([&**name, value]));
        let mut values = admitted.map(|(name, value)| Value { name, value }).collect();
        let omitted_values = selection.cut(&mut values) + held.unread as usize;

        // An edge to the root stands for a reference to nothing.
        let leaving = graph.edges.leaving(node).filter(|&(_, target, _)| target != Node::ROOT);
        let leaving = leaving.map(|(edge, target, _)| ((node, edge), target));
        let arriving = if node == Node::ROOT { Vec::new() } else { graph.edges.arriving(node) };
        let arriving = arriving.into_iter().map(|edge| (edge, edge.0));
        let (references, omitted_references) =
            rows(workspace, graph, &tree, leaving.collect(), selection)?;
        let (referrers, omitted_referrers) =
            rows(workspace, graph, &tree, arriving.collect(), selection)?;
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
            retains: contents(graph, &tree, place),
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
    workspace: &Workspace,
    graph: &'a Graph,
    tree: &DominatorTree,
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
    let places = tree.places(workspace, &edges.iter().map(|row| row.1).collect::<Vec<_>>())?;
    let mut ranked: Vec<_> = edges
        .into_iter()
        .zip(places)
        .map(|((edge, end), at)| (edge, end, tree.retained(at)))
        .collect();
    ranked.sort_by_key(|&((_, edge), _, retained)| {
        Reverse((graph.edges.link(edge).is_strong(), retained))
    });
    let omitted = selection.cut(&mut ranked);

    let objects = Object::all(graph, &ranked.iter().map(|row| row.1).collect::<Vec<_>>())?;
    let named = names(ranked.iter().map(|row| row.0).collect())?.into_iter().zip(objects);
    let rows = ranked.iter().zip(named).map(|(&((_, edge), end, retained), (name, object))| {
        let link = graph.edges.link(edge);
        let (kind, weak, root) = (kind_name(link.kind()), !link.is_strong(), end == Node::ROOT);
        Reference { edge: name, kind, weak, object, retained, root }
    });
    Ok((rows.collect(), omitted))
}
