//! The steps of a path, with collections as their user thinks of them.

use serde::Serialize;
use tenure_heap::{
    AnnotatedPath, Edge, EdgeKind, Graph, Hop, Keys, Label, MergedPaths, Node, Result, Role, fold,
};

use super::Object;
use crate::words::ReferenceKind;

const MAX_KEY_LENGTH: usize = 30;

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct Step {
    #[serde(flatten)]
    pub object: Object,
    /// The reference that leads here. For the first step, that is the kind of root.
    pub edge: String,
    pub kind: ReferenceKind,
    pub weak: bool,
    /// The links of a list that are left out before this step.
    pub skipped: u32,
    /// Whether other objects of the group come by other indexes or keys.
    pub varies: bool,
    /// The reference by which others go on through more objects like this one.
    pub linked_by: Option<String>,
    /// Whether the object is an inner part of a collection or closure, which text leaves out.
    pub part: bool,
    /// After such parts, how the program would reach the object: `[3]`, `["key"]`, `variable x`.
    pub entry: Option<String>,
    /// Whether this is the reference to cut, in the path to a leak.
    pub cut: bool,
}

pub(crate) fn steps(
    graph: &Graph,
    hops: &[Hop],
    merged: Option<&MergedPaths>,
) -> Result<Vec<Step>> {
    let path = AnnotatedPath::new(graph, fold(graph, hops));
    let nodes: Vec<_> = path.hops.iter().map(|hop| hop.node).collect();
    let steps = path.hops.iter().zip(Object::all(graph, &nodes)?).enumerate();
    let steps = steps.map(|(at, (hop, object))| {
        let (link, is_last) = (graph.edges.link(hop.edge), at + 1 == nodes.len());
        let part = path.parts[at] && !is_last;
        let linked_by = merged.and_then(|merged| merged.linked_by(hop));
        Ok(Step {
            object,
            edge: graph.shown_label(hop.label),
            kind: link.kind().into(),
            weak: !link.is_strong(),
            skipped: hop.skipped,
            varies: merged.map_or(path.roles[at] == Role::Entry, |merged| merged.varies(hop)),
            linked_by: linked_by.map(|label| graph.shown_label(label)),
            part,
            entry: if part { None } else { entry(graph, &path, at)? },
            cut: false,
        })
    });
    steps.collect()
}

/// How the program reaches the object at `last`, if the steps just before it are inner parts.
fn entry(graph: &Graph, path: &AnnotatedPath, last: usize) -> Result<Option<String>> {
    let first = (0..last).rev().take_while(|&at| path.parts[at]).last();
    let Some(first) = first else { return Ok(None) };
    let (hop, [_, label, _]) = (path.hops[last], path.names(last));
    let is_variable =
        |at: &usize| graph.edges.link(path.hops[*at].edge).kind() == EdgeKind::Variable;
    if let Some(at) = (first..=last).rfind(is_variable) {
        let is_named = path.roles[at] == Role::Named;
        let name = if is_named { graph.shown_label(path.hops[at].label) } else { "?".into() };
        return Ok(Some(format!("variable {name}")));
    }
    if graph.about.rules.proxies.matches(path.names(first)[2]) && path.roles[first] == Role::Named {
        return Ok(Some(format!(".{}", graph.shown_label(path.hops[first].label))));
    }
    let (collection, source) = (path.names(first)[0], graph.edges.source(hop.edge));
    let key = match (graph.about.rules.keys, hop.label) {
        (Keys::Field(key), _) if label == key => return Ok(Some("(a key)".into())),
        (Keys::Field(key), Label::Name(_)) => graph.follow(source, key)?,
        (Keys::SlotBefore(maps, in_odd_slots), Label::Index(slot)) if maps.matches(collection) => {
            key_before(graph, (source, hop.edge), slot)?.filter(|_| !in_odd_slots || slot % 2 == 1)
        }
        (_, Label::Index(_)) => return Ok(Some(graph.shown_label(hop.label))),
        _ => None,
    };
    let text = key.map(|key| graph.shown_summary(key, MAX_KEY_LENGTH)).transpose()?;
    Ok(Some(format!("[{}]", text.flatten().unwrap_or_else(|| "…".into()))))
}

fn key_before(graph: &Graph, (source, edge): (Node, Edge), slot: u32) -> Result<Option<Node>> {
    if edge.0 as usize == graph.edges.rows(source).start {
        return Ok(None);
    }
    let before = Edge(edge.0 - 1);
    let label = graph.details.labels(graph, &[(source, before)])?[0];
    Ok((label == Label::Index(slot.wrapping_sub(1))).then(|| graph.edges.target(before)))
}

impl From<EdgeKind> for ReferenceKind {
    fn from(kind: EdgeKind) -> Self {
        match kind {
            EdgeKind::Field => Self::Field,
            EdgeKind::Element => Self::Element,
            EdgeKind::Variable => Self::Variable,
            EdgeKind::Internal => Self::Internal,
            EdgeKind::Handle | EdgeKind::Omitted => Self::Handle,
            EdgeKind::Stack | EdgeKind::Transient => Self::Stack,
        }
    }
}
