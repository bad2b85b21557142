//! Divides an accumulation into the parts that each have one holder and one class of entries.

use rustc_hash::FxHashSet;

use super::{Accumulation, Held, LeakSearch, groups, join};
use crate::Graph;
use crate::accumulation::MIN_MEMBERS;

impl LeakSearch {
    /// The accumulation that `clusters` make up. It lacks the parts that follow it.
    pub(super) fn parts(&self, graph: &Graph, clusters: Vec<Held>) -> Vec<Accumulation> {
        let mut main = join(graph, clusters.clone());
        // Two leaks that share some objects, such as ids, have been joined by those.
        let joint = if self.other_classes.is_some() { &main.holders[..1] } else { &main.holders };
        let is_own = |held: &Held| held.1.iter().any(|one| joint.iter().any(|it| one.is_like(it)));
        let (own, apart): (Vec<_>, Vec<_>) = clusters.into_iter().partition(is_own);
        let mut others: Vec<_> =
            groups(apart).into_iter().flat_map(|group| self.parts(graph, group)).collect();

        for (cluster, mut holders) in own {
            let Some(other_classes) = &self.other_classes else { break };
            // What each entry brings with it, such as a closure, may be a cluster too.
            let is_other = cluster.is_shared
                && !cluster.classes.contains_key(&main.class)
                && (MIN_MEMBERS as u64..main.count / 2)
                    .contains(&cluster.count_of(cluster.subject.0));
            let at = self.clusters.iter().position(|other| std::ptr::eq(other, cluster));
            let inner =
                at.filter(|_| cluster.subject.0 == main.class).map(|at| &other_classes[at][..]);
            let parts =
                if is_other { std::slice::from_ref(cluster) } else { inner.unwrap_or_default() };
            // Past the collection, the path leads to an entry of the main class.
            holders.iter_mut().for_each(|holder| holder.path.truncate(holder.collection + 1));
            others.extend(parts.iter().map(|part| join(graph, vec![(part, holders.clone())])));
        }
        others.iter().for_each(|other| main.subtract(other));
        [vec![main], others].concat()
    }
}

impl Accumulation {
    fn subtract(&mut self, part: &Self) {
        self.retained = self.retained.saturating_sub(part.retained);
        self.outside_bytes = self.outside_bytes.saturating_sub(part.outside_bytes);
        let taken = FxHashSet::from_iter(&part.marked);
        self.marked.retain(|node| !taken.contains(node));
        for (class, taken) in &part.classes {
            self.classes.entry(*class).and_modify(|total| {
                total.count = total.count.saturating_sub(taken.count);
                total.bytes = total.bytes.saturating_sub(taken.bytes);
            });
        }
        self.classes.retain(|_, total| total.count > 0);
    }
}
