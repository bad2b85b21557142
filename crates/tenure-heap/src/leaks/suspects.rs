//! The well-known way to leak that an accumulation is, where the dump shows it.

use super::Accumulation;
use crate::{Graph, Pattern, ReferencePattern, Role, Suspect};

/// A pool may well have fewer.
const MIN_THREADS: u64 = 256;
/// How many objects near a sample are searched.
const MAX_NEAR: usize = 256;

impl Accumulation {
    /// It shows near a holder, or in what the bytes are.
    pub fn suspect(&self, graph: &Graph) -> Option<Suspect> {
        match self.holders[0].suspect {
            Some(Suspect::Threads) if self.count < MIN_THREADS => {}
            Some(own) => return Some(own),
            None => {}
        }
        let is_held_so =
            |pattern| self.holders.iter().any(|one| one.path.has(one.named_from, pattern));
        let count_of = |ReferencePattern(from, label, to): ReferencePattern| -> u64 {
            let class = Pattern(if from == "*" { to } else { from });
            let is_meant =
                |at: u32| label == "*" && class.matches(&graph.classes[at as usize].name);
            self.classes.iter().filter(|&(&at, _)| is_meant(at)).map(|(_, total)| total.count).sum()
        };
        let patterns =
            graph.about.rules.suspects.iter().filter(|&&(suspect, pattern)| match suspect {
                Suspect::PooledBuffer => {
                    self.is_mostly_slabs(graph) && self.has_near(graph, pattern)
                }
                // A server's own loader is on the way to much that has nothing to do with it.
                Suspect::ClassLoader if pattern.1 == "*" => {
                    let class = &graph.classes[self.class as usize].name;
                    count_of(pattern) >= 4 || Pattern(pattern.2).matches(class) && self.count > 1
                }
                // What grows inside one listener is no leak of listeners.
                Suspect::Listeners | Suspect::LogHandlers => self.holders.iter().any(|one| {
                    let before = &one.path.roles[..one.cut.min(one.collection)];
                    let inside = before.iter().rposition(|&role| role == Role::Entry);
                    one.path.has(inside.map_or(0, |at| at + 1).max(one.named_from), pattern)
                }),
                _ if is_held_so(pattern) => true,
                Suspect::DetachedDom => count_of(pattern) * 2 >= self.count.max(8),
                // Each entry has one, and the whole strings are most of the bytes.
                Suspect::SlicedString => {
                    let slices = count_of(pattern);
                    let whole = self.mostly(graph, Pattern(pattern.2));
                    slices * 2 >= self.count.max(8)
                        && whole.is_some_and(|(count, _)| count <= 8 * slices)
                }
                _ => false,
            });
        patterns.map(|&(suspect, _)| suspect).max()
    }

    /// The count and bytes of the class that is most of it, if that fits.
    fn mostly(&self, graph: &Graph, class: Pattern) -> Option<(u64, u64)> {
        let (&at, total) = self.classes.iter().max_by_key(|(_, total)| total.bytes)?;
        let fits = class.matches(&graph.classes[at as usize].name);
        (fits && total.bytes * 2 > self.retained).then_some((total.count, total.bytes))
    }

    fn is_mostly_slabs(&self, graph: &Graph) -> bool {
        let (class, sizes) = graph.about.rules.slabs;
        let is_slab = |each: u64| sizes.iter().any(|size| size.abs_diff(each) < size / 16);
        self.mostly(graph, class).is_some_and(|(count, bytes)| is_slab(bytes / count.max(1)))
    }

    /// Whether a sample soon leads to such a reference.
    fn has_near(&self, graph: &Graph, pattern: ReferencePattern) -> bool {
        let mut near = self.samples[..self.samples.len().min(1)].to_vec();
        for at in 0..MAX_NEAR {
            let Some(&node) = near.get(at) else { break };
            for (edge, target, _) in graph.edges.leaving(node).take(MAX_NEAR) {
                let (from, to) = (&graph.class(node).name, &graph.class(target).name);
                let is_it =
                    |labels: Vec<_>| pattern.matches([from, &graph.details.spell(labels[0]), to]);
                if Pattern(pattern.0).matches(from)
                    && graph.details.labels(graph, &[(node, edge)]).is_ok_and(is_it)
                {
                    return true;
                }
                // Classes and shapes lead everywhere.
                let is_own = !graph.about.rules.named.matches(&graph.class(target).name)
                    && !graph.about.rules.is_runtime_owned([&graph.class(target).name, "", ""]);
                near.extend(is_own.then_some(target));
            }
        }
        false
    }
}
