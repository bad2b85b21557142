//! The field or variable in which an object is kept, in a few words.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Bits, Edge, EdgeKind, Graph, Label, NameKind, Node, Result, Workspace};

/// Enough to climb from a value through its entry, table and map. Each costs a scan of the edges.
const LEVELS: usize = 6;

/// What one reference says about where its target is kept.
pub enum Ownership {
    Root,
    /// A field or variable, in the words that a report may show.
    Named(String),
    /// It leads to an entry of a collection, to one of its inner parts, or to neither.
    Inner {
        is_entry: bool,
        is_part: bool,
    },
}

impl Ownership {
    pub fn of(graph: &Graph, (source, edge): (Node, Edge), label: Label) -> Result<Self> {
        let (rules, kind) = (&graph.about.rules, graph.edges.link(edge).kind());
        let (from, to) = (&*graph.class(source).name, &*graph.class(graph.edges.target(edge)).name);
        let (text, is_named) = (graph.details.spell(label), matches!(label, Label::Name(_)));
        let is_part = rules.is_part([from, &text, to]);
        let key = || graph.shown(NameKind::Key, &text);
        Ok(match kind {
            _ if source == Node::ROOT => Self::Root,
            EdgeKind::Variable if is_named => Self::Named(format!("variable {}", key())),
            EdgeKind::Field if is_named && !is_part && !rules.is_always_part(from) => {
                let is_class = rules.statics.matches(from);
                let class = is_class.then(|| graph.details.summary(graph, source, 200));
                let class = class.transpose()?.flatten();
                let owner = match &class {
                    Some(class) => graph.shown(NameKind::Function, class),
                    None => graph.shown(NameKind::Class, from),
                };
                Self::Named(format!("{owner}.{}", key()))
            }
            EdgeKind::Stack | EdgeKind::Transient => Self::Named("a local variable".into()),
            _ => Self::Inner { is_entry: !is_part && kind != EdgeKind::Variable, is_part },
        })
    }
}

/// For each of `nodes`, such as `User.name`, or `Cache.entries[*]` for one in a collection. Where
/// several refer to it, one that the program names comes first. Garbage may have none.
pub fn owners(workspace: &Workspace, graph: &Graph, nodes: &[Node]) -> Result<Vec<Option<String>>> {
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
        for ((at, _, is_inside), (label, (source, edge))) in
            std::mem::take(&mut climbing).into_iter().zip(steps)
        {
            names[at] = Some(match Ownership::of(graph, (source, edge), label)? {
                Ownership::Root => names[at].take().unwrap_or_else(|| "a root".into()),
                Ownership::Named(name) => name + if is_inside { "[*]" } else { "" },
                Ownership::Inner { is_entry, is_part } => {
                    if is_entry || is_part {
                        climbing.push((at, source, is_inside || is_entry));
                    }
                    let owner = || graph.shown(NameKind::Class, &graph.class(source).name).into();
                    names[at].take().filter(|_| !is_part).unwrap_or_else(owner)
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
