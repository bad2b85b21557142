//! Names for holders that their paths do not spell out.

use crate::{Graph, Hop, Node, Result};

const LONGEST_NAME: usize = 200;

pub fn local_of(graph: &Graph, frame: Node) -> Result<String> {
    let function = graph.follow(frame, graph.about.lore.frames.1)?;
    let name = function.map(|function| graph.details.summary(graph, function, LONGEST_NAME));
    let name = name.transpose()?.flatten().filter(|name| !name.is_empty());
    Ok(format!("a local of {}", name.as_deref().unwrap_or("a suspended function")))
}

/// The static by which the program reaches an entry among `hops`, as it does a thread local's.
pub fn static_key(graph: &Graph, hops: &[Hop]) -> Result<Option<String>> {
    let lore = &graph.about.lore;
    let (entries, label) = lore.known_by_key;
    let entry = hops.iter().find(|hop| entries.matches(&graph.class(hop.node).name));
    let Some(key) = entry.map(|entry| graph.follow(entry.node, label)).transpose()?.flatten()
    else {
        return Ok(None);
    };
    let mut referrers = graph.edges.arriving(key).into_iter();
    let Some(edge) = referrers.find(|edge| lore.statics.matches(&graph.class(edge.0).name)) else {
        return Ok(None);
    };
    let field = graph.details.spell(graph.details.labels(graph, &[edge])?[0]);
    Ok(Some(format!("{}.{field}", graph.statics_name(edge.0)?)))
}
