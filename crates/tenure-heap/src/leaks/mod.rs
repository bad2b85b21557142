//! Where memory accumulates in a heap, and which references would have to go to free it.
//!
//! 1. `accumulation` finds the clusters of like objects in the dominator tree, with exact sizes.
//! 2. `stats` counts what each cluster is made of, and samples its members.
//! 3. `referrers` finds every way into those samples, since a cluster may have no one owner.
//! 4. `holders` sees where the paths to them part, and names the reference that leads there.
//! 5. Clusters with a holder in common are one accumulation, as are those that `causes` blames on one.
//! 6. On request, `parts` divides that again by holder, and by the classes that `entries` finds.
//! 7. To compare dumps, `fields` measures what is inside the members.

mod causes;
mod containers;
mod entries;
mod fields;
mod holders;
mod naming;
mod outside;
mod parts;
mod referrers;
mod runtime_holders;
mod sampled;
mod stats;
mod suspects;
mod wrappers;

use std::cmp::Reverse;

pub use containers::Containers;
pub use fields::Field;
use fields::{FieldCluster, Fields};
pub use holders::Holder;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use stats::ClusterStats;

use crate::accumulation::{Cluster, RetainedHeap};
use crate::paths::Abridger;
use crate::{ClassTotal, Graph, Node, PathTree, Reach, Result, Retention, TreeRow, Workspace};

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
    /// The objects in that which the caller marked.
    pub marked: Vec<Node>,
    /// Some of the objects, evenly spread by what they retain.
    pub samples: Vec<Node>,
    /// At least one, the plainest first.
    pub holders: Vec<Holder>,
    pub containers: Containers,
    /// If it is one field of another accumulation's members: that field, and the other's position.
    pub field: Option<(Field, usize)>,
}

/// What a [`LeakSearch`] comes to.
pub struct Accumulations {
    /// The largest first, and then the fields that were chosen.
    pub held: Vec<Accumulation>,
    /// The class and the bytes of each cluster that has no holder, such as the runtime's compiled code.
    pub unheld: Vec<(u32, u64)>,
}

/// The half of the search that needs the dominator tree, which can be dropped afterwards.
pub struct LeakSearch {
    /// An accumulation smaller than this may have been missed.
    pub least_bytes: u64,
    largest: Vec<Cluster>,
    clusters: Vec<ClusterStats>,
    /// Each with the position of the cluster whose members have it.
    fields: Vec<(usize, FieldCluster)>,
    /// For each cluster, the entries that are of other classes than its subject, if they were asked for.
    other_classes: Option<Vec<Vec<ClusterStats>>>,
    chains: Vec<Vec<referrers::ReferrerChain>>,
}

impl LeakSearch {
    /// Finds the clusters, and lists in each the objects for which `is_marked` holds. With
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
        let mut clusters = heap.clusters(TreeRow::ROOT, least);
        let least_bytes = clusters.get(MAX_CLUSTERS).map_or(least, |cluster| cluster.bytes);
        clusters.truncate(MAX_CLUSTERS);
        let largest = || clusters.par_iter().with_max_len(1);
        let stats: Vec<_> = largest()
            .map(|cluster| ClusterStats::new(heap, cluster, &is_marked))
            .collect::<Result<_>>()?;
        let other_classes = by_class.then(|| {
            let tables = entries::map_tables(graph);
            let others = |(cluster, own): (_, &ClusterStats)| {
                entries::other_classes(heap, &tables, cluster, (own.subject.0, least), &is_marked)
            };
            largest().zip(&stats).map(others).collect()
        });
        let chains = referrers::chains(workspace, heap, &stats)?;
        let (other_classes, fields) = (other_classes.transpose()?, Vec::new());
        Ok(Self { least_bytes, largest: clusters, clusters: stats, fields, other_classes, chains })
    }

    /// Measures the fields of each cluster's members, and returns them. Those whose positions `choose`
    /// gives will be accumulations too.
    pub fn look_inside(
        &mut self,
        (workspace, graph, retention): (&Workspace, &Graph, &Retention),
        is_marked: impl Fn(Node) -> bool + Sync,
        choose: impl Fn(&[Field]) -> Vec<usize> + Sync,
    ) -> Result<Vec<Vec<Field>>> {
        let heap = RetainedHeap { graph, retention, kinds: &graph.kinds(), weakest: Reach::Strong };
        let marked = Vec::from_iter(self.clusters.iter().flat_map(|it| it.marked.iter().copied()));
        let marked = retention.tree.rows(workspace, &marked)?.into_iter().sorted().collect_vec();
        let look = |(outer, cluster): (usize, &Cluster)| {
            let fields = Fields::new(heap, cluster, self.least_bytes / 4, &marked)?;
            let measure = |at| fields.cluster(heap, (at, &self.clusters[outer]), &is_marked);
            let chosen = choose(&fields.all).into_iter().filter_map(|at| measure(at).transpose());
            let chosen: Vec<_> = chosen.map_ok(|one| (outer, one)).try_collect()?;
            Ok((fields.all, chosen))
        };
        let each = self.largest.par_iter().with_max_len(1).enumerate().map(look);
        let (all, chosen): (_, Vec<_>) = each.collect::<Result<_>>()?;
        self.fields = chosen.into_iter().flatten().collect();
        Ok(all)
    }

    /// The objects to which [`LeakSearch::accumulations`] needs paths.
    pub fn goals(&self) -> Vec<Node> {
        let examples =
            self.clusters.iter().flat_map(|cluster| &cluster.samples).filter_map(|one| one.1);
        let examples = examples.chain(self.fields.iter().map(|(_, field)| field.example));
        examples.chain(self.chains.iter().flatten().map(|one| one.nodes[0])).collect()
    }

    pub fn accumulations(&self, graph: &Graph, paths: &PathTree) -> Result<Accumulations> {
        let mut abridger = Abridger::new(paths);
        let (mut clusters, mut scattered, mut unheld) = (Vec::new(), Vec::new(), Vec::new());
        for (cluster, ways) in self.clusters.iter().zip(&self.chains) {
            match holders::holders(graph, (paths, &mut abridger), cluster, ways)? {
                none if none.is_empty() => scattered.push((cluster, ways)),
                holders => clusters.push((cluster, holders)),
            }
        }
        causes::blame_chains(graph, &mut clusters)?;
        for (cluster, ways) in scattered {
            match causes::chain_above(&clusters, &mut abridger, ways) {
                Some(chain) => clusters.push((cluster, vec![chain])),
                None => unheld.push((cluster.subject.0, cluster.bytes)),
            }
        }
        causes::blame_realms(graph, &mut clusters);
        causes::drop_borrowers(&mut clusters);
        let mut parts = Vec::new();
        for group in groups(clusters) {
            let is_in = |at: usize| group.iter().any(|it| std::ptr::eq(it.0, &self.clusters[at]));
            let mut fields = Vec::from_iter(self.fields.iter().filter(|it| is_in(it.0)));
            let all = self.parts(graph, group).into_iter();
            parts.extend(all.map(|one| (one, std::mem::take(&mut fields))));
        }
        parts.sort_by_key(|(one, _)| Reverse(one.retained + one.outside_bytes));
        let (mut held, fields): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        for (outer, fields) in fields.into_iter().enumerate() {
            // A chain of wrappers, or old realms that multiply, are the cause of all that grows in them.
            let Accumulation { holders, class, count, .. } = &held[outer];
            let is_realm = graph.about.rules.realms.matches(&graph.classes[*class as usize].name);
            let is_cause = holders[0].is_chain() || is_realm && *count > 1;
            for (_, field) in fields.into_iter().filter(|_| !is_cause) {
                held.extend(field.accumulation(graph, (paths, &mut abridger), outer)?);
            }
        }
        Ok(Accumulations { held, unheld })
    }
}

type Held<'a> = (&'a ClusterStats, Vec<Holder>);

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
    let is_same = |a: &Holder, b: &Holder| {
        a.node() == b.node() || (are_alike || a.is_chain() && b.is_chain()) && a.is_like(b)
    };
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
        marked: Vec::new(),
        samples: samples.iter().map(|&(member, example)| example.unwrap_or(member)).collect(),
        holders: Vec::new(),
        containers: Containers::default(),
        field: None,
    };
    let realm = clusters[0].1[0].realm(graph);
    let realms = clusters.iter().map(|held| &held.1[0]).filter(|one| one.realm(graph) == realm);
    let realms = realms.map(Holder::node).unique().count() as u64;
    for (cluster, mut holders) in clusters.iter().cloned() {
        all.retained += cluster.bytes;
        all.outside_bytes += cluster.outside_bytes;
        all.marked.extend(&cluster.marked);
        // One of the program's own classes may nest, as entries do in a bucket.
        let (rules, of) = (&graph.about.rules, &graph.classes[class as usize]);
        let is_vague =
            [rules.wrappers, rules.named, rules.strings.0].iter().any(|it| it.matches(&of.name));
        all.count += match cluster.classes.get(&class) {
            Some(share) if !is_vague && !of.catch_all => share.total.count,
            _ => cluster.count_of(class),
        };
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
    } else {
        all.containers = Containers::of(&clusters, &all.holders[0]);
    }
    all
}
