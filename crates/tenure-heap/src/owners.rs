//! The field or variable in which an object is kept, in a few words.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Bits, Edge, EdgeKind, Graph, Label, NameKind, Node, Result, Workspace};

/// Enough to climb from a value through its entry, table and map. Each costs a scan of the edges.
const LEVELS: usize = 6;

/// For each of `nodes`, such as `User.name`, or `Cache.entries[*]` for one in a collection. Where
/// several refer to it, one that the program names comes first. Garbage may have none.
pub fn owners(workspace: &Workspace, graph: &Graph, nodes: &[Node]) -> Result<Vec<Option<String>>> {
    let rules = &graph.about.rules;
    let mut names = vec![None; nodes.len()];
    // The answer's position, the object reached, and whether an entry lies between.
    let mut climbing: Vec<_> =
        nodes.iter().enumerate().map(|(at, &node)| (at, node, false)).collect();
    for _ in 0..LEVELS {
        let ways = ways_in(workspace, graph, climbing.iter().map(|climber| climber.1))?;
        climbing.retain(|climber| ways.contains_key(&climber.1));
        let edges = climbing.iter().map(|climber| ways[&climber.1]);
        let edges: Vec<_> = edges.map(|edge| (graph.edges.source(edge), edge)).collect();
        let steps = graph.details.labels(graph, &edges)?.into_iter().zip(edges);
        for ((at, node, is_inside), (label, (source, edge))) in
            std::mem::take(&mut climbing).into_iter().zip(steps)
        {
            let (from, to) = (&*graph.class(source).name, &*graph.class(node).name);
            let (text, kind) = (graph.details.spell(label), graph.edges.link(edge).kind());
            let (is_named, tail) =
                (matches!(label, Label::Name(_)), if is_inside { "[*]" } else { "" });
            let to_part = rules.is_part([from, &text, to]);
            let (text, owner) =
                (graph.shown(NameKind::Key, &text), graph.shown(NameKind::Class, from));
            names[at] = Some(match kind {
                _ if source == Node::ROOT => names[at].take().unwrap_or_else(|| "a root".into()),
                EdgeKind::Variable if is_named => format!("variable {text}{tail}"),
                EdgeKind::Field if is_named && !to_part && !rules.is_always_part(from) => {
                    let is_class = rules.statics.matches(from);
                    let class = is_class.then(|| graph.details.summary(graph, source, 200));
                    let class = class.transpose()?.flatten();
                    format!("{}.{text}{tail}", class.as_deref().unwrap_or(&owner))
                }
                EdgeKind::Stack => format!("a local variable{tail}"),
                _ => {
                    let is_entry = !to_part && kind != EdgeKind::Variable;
                    if is_entry || to_part {
                        climbing.push((at, source, is_inside || is_entry));
                    }
                    names[at].take().filter(|_| !to_part).unwrap_or_else(|| owner.into())
                }
            });
        }
    }
    Ok(names)
}

/// The plainest strong reference to each of `targets` that has one.
fn ways_in(
    workspace: &Workspace,
    graph: &Graph,
    targets: impl Iterator<Item = Node>,
) -> Result<FxHashMap<Node, Edge>> {
    let wanted = Bits::of(workspace, graph.node_count(), targets)?;
    let keep_best = |best: &mut FxHashMap<Node, Edge>, (target, edge): (Node, Edge)| {
        let rank = |&edge: &Edge| (graph.edges.link(edge).kind() as u8, edge);
        let known = best.entry(target).or_insert(edge);
        *known = std::cmp::min_by_key(*known, edge, rank);
    };
    let parts = graph.edges.arriving_at(&wanted).map(|part| {
        let mut best = FxHashMap::default();
        let strong = part.filter(|&(edge, _)| graph.edges.link(edge).is_strong());
        strong.for_each(|(edge, target)| keep_best(&mut best, (target, edge)));
        best
    });
    Ok(parts.reduce(FxHashMap::default, |mut best, more| {
        more.into_iter().for_each(|way| keep_best(&mut best, way));
        best
    }))
}
