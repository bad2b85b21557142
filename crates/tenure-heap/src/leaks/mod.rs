//! Where memory accumulates in a heap, and which references would have to go to free it.
//!
//! 1. `accumulation` finds the clusters of like objects in the dominator tree, with exact sizes.
//! 2. `stats` counts what each cluster is made of, and samples its members.
//! 3. `referrers` finds every way into those samples, since a cluster may have no one owner.
//! 4. `holders` sees where the paths to them part, and names the reference that leads there.
//! 5. Clusters with a holder in common are one accumulation.
//! 6. On request, `parts` divides that again by holder, and by the classes that `entries` finds.

mod entries;
mod holders;
mod naming;
mod outside;
mod parts;
mod referrers;
mod stats;
mod wrappers;

use std::cmp::Reverse;

pub use holders::Holder;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use stats::ClusterStats;
use wrappers::chain_among;

use crate::accumulation::RetainedHeap;
use crate::paths::Abridger;
use crate::{
    ClassTotal, Graph, Node, PathTree, Pattern, Reach, ReferencePattern, Result, Retention,
    Suspect, TreeRow, Workspace,
};

/// A cluster is at least this large, and a thousandth of the heap.
const MIN_BYTES: u64 = 4000;
const MAX_CLUSTERS: usize = 64;

/// Objects that are held in one way, or jointly in a few.
#[derive(Clone, Debug)]
pub struct Accumulation {
    /// The class that describes them best, as an index into the graph's.
    pub class: u32,
    /// How many of that class there are.
    pub count: u64,
    /// What would be freed if every holder let go.
    pub retained: u64,
    /// An estimate of what they also keep outside the heap, which no size in the graph includes.
    pub outside_bytes: u64,
    /// What is retained, by class.
    pub classes: FxHashMap<u32, ClassTotal>,
    /// The part of that which the caller marked.
    pub marked: ClassTotal,
    /// Some of the objects, evenly spread by what they retain.
    pub samples: Vec<Node>,
    /// At least one, the plainest first.
    pub holders: Vec<Holder>,
}

impl Accumulation {
    /// The well-known way to leak that this is. It shows near a holder, or in what the bytes are.
    pub fn suspect(&self, graph: &Graph) -> Option<Suspect> {
        if self.holders[0].is_chain {
            return Some(Suspect::Wrappers);
        }
        let is_held_so =
            |pattern| self.holders.iter().any(|one| one.path.has(one.named_from, pattern));
        let count_of = |ReferencePattern(from, label, to): ReferencePattern| -> u64 {
            let class = Pattern(if from == "*" { to } else { from });
            let is_meant =
                |at: u32| label == "*" && class.matches(&graph.classes[at as usize].name);
            self.classes.iter().filter(|&(&at, _)| is_meant(at)).map(|(_, total)| total.count).sum()
        };
        let patterns = graph.about.rules.suspects.iter().filter(|&&(suspect, pattern)| {
            is_held_so(pattern)
                || match suspect {
                    Suspect::ClassLoader => count_of(pattern) >= 4,
                    Suspect::DetachedDom => count_of(pattern) * 2 >= self.count.max(8),
                    // Each entry has one, and the whole strings are most of the bytes.
                    Suspect::SlicedString => {
                        let slices = count_of(pattern);
                        slices * 2 >= self.count.max(8)
                            && self.is_mostly_long_strings(graph, Pattern(pattern.2), slices)
                    }
                    _ => false,
                }
        });
        patterns.map(|&(suspect, _)| suspect).max()
    }

    fn is_mostly_long_strings(&self, graph: &Graph, whole: Pattern, slices: u64) -> bool {
        let largest = self.classes.iter().max_by_key(|(_, total)| total.bytes);
        largest.is_some_and(|(&class, total)| {
            whole.matches(&graph.classes[class as usize].name)
                && total.bytes * 2 > self.retained
                && total.count <= 8 * slices
        })
    }
}

/// The half of the search that needs the dominator tree, which can be dropped afterwards.
pub struct LeakSearch {
    /// An accumulation smaller than this may have been missed.
    pub least_bytes: u64,
    clusters: Vec<ClusterStats>,
    /// For each cluster, the entries that are of other classes than its subject, if they were asked for.
    other_classes: Option<Vec<Vec<ClusterStats>>>,
    chains: Vec<Vec<referrers::ReferrerChain>>,
}

impl LeakSearch {
    /// Finds the clusters, and counts in each the objects for which `is_marked` holds. With
    /// `by_class`, each class of entries under each holder will be an accumulation of its own.
    pub fn new(
        workspace: &Workspace,
        graph: &Graph,
        retention: &Retention,
        is_marked: impl Fn(Node) -> bool + Sync,
        by_class: bool,
    ) -> Result<Self> {
        let heap = RetainedHeap { graph, retention, kinds: &graph.kinds(), weakest: Reach::Strong };
        let least = MIN_BYTES.max(retention.reachable_bytes() / 1000);
        let clusters = heap.clusters(TreeRow::ROOT, least);
        let least_bytes = clusters.get(MAX_CLUSTERS).map_or(least, |cluster| cluster.bytes);
        let largest = || clusters.par_iter().take(MAX_CLUSTERS).with_max_len(1);
        let stats: Vec<_> = largest()
            .map(|cluster| ClusterStats::new(heap, cluster, &is_marked))
            .collect::<Result<_>>()?;
        let other_classes = by_class.then(|| {
            let tables = entries::map_tables(graph);
            let others = |(cluster, own): (_, &ClusterStats)| {
                entries::other_classes(heap, &tables, cluster, own.subject.0, least)
            };
            largest().zip(&stats).map(others).collect()
        });
        let chains = referrers::chains(workspace, heap, &stats)?;
        Ok(Self { least_bytes, clusters: stats, other_classes: other_classes.transpose()?, chains })
    }

    /// The objects to which [`LeakSearch::accumulations`] needs paths.
    pub fn goals(&self) -> Vec<Node> {
        let examples =
            self.clusters.iter().flat_map(|cluster| &cluster.samples).filter_map(|one| one.1);
        examples.chain(self.chains.iter().flatten().map(|one| one.nodes[0])).collect()
    }

    /// The largest first. What has no holder, such as the runtime's compiled code, is left out.
    pub fn accumulations(&self, graph: &Graph, paths: &PathTree) -> Result<Vec<Accumulation>> {
        let mut abridger = Abridger::new(paths);
        let mut clusters = Vec::new();
        for (cluster, chains) in self.clusters.iter().zip(&self.chains) {
            clusters
                .push((cluster, holders::holders(graph, (paths, &mut abridger), cluster, chains)?));
        }
        clusters.retain(|(_, holders)| !holders.is_empty());
        blame_chains(graph, &mut clusters)?;
        drop_borrowers(&mut clusters);
        let parts = groups(clusters).into_iter().flat_map(|group| self.parts(graph, group));
        let mut found: Vec<_> = parts.collect();
        found.sort_by_key(|one| Reverse(one.retained + one.outside_bytes));
        Ok(found)
    }
}

type Held<'a> = (&'a ClusterStats, Vec<Holder>);

/// Clusters that are held alike, each by another link of a chain of wrappers, are that chain's doing.
fn blame_chains(graph: &Graph, clusters: &mut [Held]) -> Result<()> {
    for at in 0..clusters.len() {
        let own = clusters[at].1[0].clone();
        let alike: Vec<_> =
            (0..clusters.len()).filter(|&it| clusters[it].1[0].is_like(&own)).collect();
        let is_several = alike.iter().any(|&it| clusters[it].1[0].node() != own.node());
        if (is_several || clusters[at].0.is_nested)
            && !own.is_chain
            && let Some(chain) = own.behind_chain(graph)?
        {
            alike.into_iter().for_each(|it| clusters[it].1 = vec![chain.clone()]);
        } else if let Some(chain) = chain_among(graph, &clusters[at].1)? {
            // The other ways in lead through what the chain keeps.
            clusters[at].1 = vec![chain];
        }
    }
    Ok(())
}

/// If one of a shared cluster's holders has many more such objects to itself, the cluster is just the
/// part of those that the other holders happen to use.
fn drop_borrowers(clusters: &mut [Held]) {
    for at in 0..clusters.len() {
        let (shared, holders) = &clusters[at];
        let count_in = |cluster: &ClusterStats| cluster.count_of(shared.subject.0);
        let alone = clusters.iter().filter(|(other, holders)| {
            let is_alike = other.subject.0 == shared.subject.0 && other.bytes >= shared.bytes / 4;
            let dwarfs = count_in(other) >= count_in(shared) / 4 && other.bytes >= 4 * shared.bytes;
            holders.len() == 1 && (is_alike || dwarfs)
        });
        let mut owners =
            alone.filter_map(|(_, owner)| holders.iter().find(|one| one.is_like(&owner[0])));
        if let Some(owner) = owners.next().cloned() {
            clusters[at].1 = vec![owner];
        }
    }
}

fn groups(clusters: Vec<Held>) -> Vec<Vec<Held>> {
    let mut groups: Vec<Vec<Held>> = Vec::new();
    for held in clusters {
        let related =
            groups.extract_if(.., |group| group.iter().any(|other| are_one(other, &held)));
        let mut group: Vec<_> = related.flatten().collect();
        group.push(held);
        groups.push(group);
    }
    groups
}

/// Whether two clusters have a holder in common, or are the same thing in two tenants or threads.
fn are_one(a: &Held, b: &Held) -> bool {
    let are_alike = a.0.subject.0 == b.0.subject.0;
    let is_same = |a: &Holder, b: &Holder| a.node() == b.node() || are_alike && a.is_like(b);
    a.1.iter().any(|one| b.1.iter().any(|other| is_same(one, other)))
}

fn join(graph: &Graph, mut clusters: Vec<Held>) -> Accumulation {
    clusters.sort_by_key(|(cluster, _)| Reverse(cluster.subject.1));
    let (class, samples) = (clusters[0].0.subject.0, &clusters[0].0.samples);
    let mut all = Accumulation {
        class,
        count: 0,
        retained: 0,
        outside_bytes: 0,
        classes: FxHashMap::default(),
        marked: ClassTotal::default(),
        samples: samples.iter().map(|&(member, example)| example.unwrap_or(member)).collect(),
        holders: Vec::new(),
    };
    let realm = clusters[0].1[0].realm(graph);
    let realms = clusters.iter().map(|held| &held.1[0]).filter(|one| one.realm(graph) == realm);
    let realms = realms.map(Holder::node).unique().count() as u64;
    for (cluster, mut holders) in clusters {
        all.retained += cluster.bytes;
        all.outside_bytes += cluster.outside_bytes;
        all.marked += cluster.marked;
        all.count += cluster.count_of(class);
        for (&class, share) in &cluster.classes {
            *all.classes.entry(class).or_default() += share.total;
        }
        // Whoever holds only some other part of it is not among those that must let go.
        holders.retain(|_| cluster.subject.0 == class);
        holders.sort_by_cached_key(|holder| holder.rank(graph));
        for holder in holders {
            if !all.holders.iter().any(|other| other.is_like(&holder)) {
                all.holders.push(holder);
            }
        }
    }
    if let Some(class) = realm {
        (all.class, all.count) = (class, realms);
        all.holders.iter_mut().for_each(|holder| holder.path.truncate(holder.collection + 1));
    }
    all
}
