//! Chains of wrappers: code that runs again and again replaces a function by one that calls it.

use super::Holder;
use super::naming::name_of;
use crate::{Graph, Node, Result};

/// Fewer are an ordinary few patches.
const MIN_LINKS: usize = 4;
/// A function or its scope with more is not searched to the end.
const MAX_REFERENCES: usize = 64;

/// The holder that is itself the start of a chain, if any is.
pub fn chain_among(graph: &Graph, holders: &[Holder]) -> Result<Option<Holder>> {
    for holder in holders {
        if begins_chain(graph, holder.node())? {
            return Ok(Some(holder.clone().into_chain()));
        }
    }
    Ok(None)
}

/// Whether `first` refers to a namesake, itself or through its scope, which does the same, and so on.
pub fn begins_chain(graph: &Graph, first: Node) -> Result<bool> {
    let rules = &graph.about.rules;
    let is_link = |node: &Node| rules.chained.matches(&graph.class(*node).name);
    if !is_link(&first) {
        return Ok(false);
    }
    let targets = |node| {
        let strong =
            graph.edges.leaving(node).take(MAX_REFERENCES).filter(|edge| edge.2.is_strong());
        strong.map(|edge| edge.1)
    };
    let (name, mut chain) = (name_of(graph, first, false)?, vec![first]);
    'chain: while chain.len() <= MIN_LINKS {
        let last = chain[chain.len() - 1];
        let scopes = targets(last).filter(|&node| rules.is_always_part(&graph.class(node).name));
        for next in targets(last).chain(scopes.flat_map(targets)).filter(is_link) {
            if !chain.contains(&next) && name_of(graph, next, false)? == name {
                chain.push(next);
                continue 'chain;
            }
        }
        return Ok(false);
    }
    // Anonymous functions of one scope are no namesakes.
    Ok(name.is_some())
}
