//! Names for holders that their paths do not spell out.

use crate::{Edge, Graph, Hop, Node, Result};

const MAX_NAME_LENGTH: usize = 200;

pub fn local_of(graph: &Graph, frame: Node, is_shown: bool) -> Result<String> {
    let function = graph.follow(frame, graph.about.rules.frames.1)?;
    let name = function.map(|function| name_of(graph, function, is_shown)).transpose()?.flatten();
    Ok(format!("a local of {}", name.as_deref().unwrap_or("a suspended function")))
}

pub fn listener_of(graph: &Graph, function: Node, is_shown: bool) -> Result<String> {
    let name = name_of(graph, function, is_shown)?;
    Ok(name.map_or("an anonymous listener".into(), |name| format!("the listener {name}")))
}

pub fn name_of(graph: &Graph, function: Node, is_shown: bool) -> Result<Option<String>> {
    let name = match is_shown {
        true => graph.shown_summary(function, MAX_NAME_LENGTH),
        false => graph.details.summary(graph, function, MAX_NAME_LENGTH),
    };
    Ok(name?.filter(|name| !name.is_empty()))
}

/// The static by which the program reaches an entry among `hops`, as it does a thread local's.
pub fn static_key(graph: &Graph, hops: &[Hop]) -> Result<Option<String>> {
    let rules = &graph.about.rules;
    let (entries, labels) = rules.known_by_key;
    let is_entry = |node| entries.matches(&graph.class(node).name);
    let Some(entry) = hops.iter().find(|hop| is_entry(hop.node)) else { return Ok(None) };
    let mut key = entry.node;
    for label in labels {
        key = graph.follow(key, label)?.unwrap_or(key);
    }
    if key == entry.node {
        return Ok(None);
    }
    let is_static = |edge: &(Node, Edge)| rules.statics.matches(&graph.class(edge.0).name);
    let referrers = graph.edges.arriving(key);
    // The key may be a token inside the object that the program knows.
    let by_owner = || {
        let is_owner =
            |edge: &&(Node, Edge)| graph.edges.link(edge.1).is_strong() && !is_entry(edge.0);
        graph.edges.arriving(referrers.iter().find(is_owner)?.0).into_iter().find(is_static)
    };
    let Some(edge) = referrers.iter().copied().find(is_static).or_else(by_owner) else {
        return Ok(None);
    };
    let field = graph.details.spell(graph.details.labels(graph, &[edge])?[0]);
    Ok(Some(format!("{}.{field}", graph.statics_name(edge.0)?)))
}
