//! Like collections in several containers, as in `tenants[*].history`.
//!
//! One dump cannot tell whether each is filling, or the containers are the leak. Two dumps can.

use itertools::Itertools;

use super::{Accumulation, Held, Holder};
use crate::{Graph, Node, Result};

#[derive(Clone, Copy, Debug, Default)]
pub struct Containers {
    pub count: u64,
    /// Where the first holder's path comes to one, if there are several.
    step: Option<usize>,
}

impl Containers {
    /// Those in which the `clusters` are held as by the `first` holder.
    pub(super) fn of(clusters: &[Held], first: &Holder) -> Self {
        let alike = clusters.iter().filter_map(|(cluster, holders)| {
            Some((cluster.nested, holders.iter().find(|one| one.is_like(first))?))
        });
        let alike = Vec::from_iter(alike.unique_by(|(_, holder)| holder.node()));
        let hops = &first.path.hops[..=first.collection];
        let steps = || (1..hops.len()).filter(|&at| !first.path.parts[at]);
        let container = |(nested, other): &(Option<(Node, u64)>, &Holder)| match nested {
            Some((member, _)) if other.node() == first.node() => {
                steps().find(|&at| hops[at].node == *member)
            }
            _ => steps().find(|&at| other.path.hops.iter().all(|hop| hop.node != hops[at].node)),
        };
        // Where containers nest, as the lists of several threads do, it is the innermost.
        let step = alike.iter().filter_map(container).max();
        Self { count: alike.iter().map(|it| it.0.map_or(1, |(_, count)| count)).sum(), step }
    }
}

impl Accumulation {
    /// Names the containers and their holder, in place of what is in each.
    pub fn blame_containers(&mut self, graph: &Graph) -> Result<()> {
        let (Containers { count, step: Some(step) }, first) = (self.containers, &self.holders[0])
        else {
            return Ok(());
        };
        let (class, suspect) = (graph.class_of[first.path.hops[step].node.index()], first.suspect);
        let outer = Holder::new(graph, first.path.clone(), step - 1, first.samples)?;
        if let Some(mut outer) = outer.filter(|it| it.is_named() && suspect.is_none()) {
            outer.path.truncate(step.max(outer.cut) + 1);
            (self.class, self.count, self.holders) = (class, count, vec![outer]);
        }
        Ok(())
    }
}
