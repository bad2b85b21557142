//! Where memory accumulates in a heap, and which references would have to go to free it.
//!
//! 1. `piles` goes down the dominator tree to where like objects pile up, which gives exact sizes.
//! 2. `makeup` counts what each pile is made of, and samples its members.
//! 3. `referrers` finds every way into those samples, since a pile may have no one owner.
//! 4. `holders` sees where the paths to them part, and names the reference that leads there.
//! 5. Piles with a holder in common are one accumulation.
//! 6. On request, `parts` divides that again by holder, and by the classes that `entries` finds.

mod entries;
mod holders;
mod makeup;
mod naming;
mod outside;
mod parts;
mod piles;
mod referrers;

use std::cmp::Reverse;

pub use holders::Holder;
use makeup::Makeup;
use piles::Heap;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::paths::Abridger;
use crate::{
    ClassTotal, Graph, Node, PathTree, Pattern, Place, Result, Retention, Sign, Suspect, Workspace,
};

/// A pile is at least this large, and a thousandth of the heap.
const MIN_BYTES: u64 = 4000;
const MAX_PILES: usize = 64;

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
        let is_held_so = |sign| self.holders.iter().any(|one| one.route.has(one.named_from, sign));
        let count_of = |Sign(from, label, to): Sign| -> u64 {
            let class = Pattern(if from == "*" { to } else { from });
            let is_meant =
                |at: u32| label == "*" && class.matches(&graph.classes[at as usize].name);
            self.classes.iter().filter(|&(&at, _)| is_meant(at)).map(|(_, total)| total.count).sum()
        };
        let signs = graph.about.lore.suspects.iter().filter(|&&(suspect, sign)| {
            is_held_so(sign)
                || match suspect {
                    Suspect::ClassLoader => count_of(sign) >= 4,
                    Suspect::SlicedString | Suspect::DetachedDom => {
                        count_of(sign) * 2 >= self.count.max(8)
                    }
                    _ => false,
                }
        });
        signs.map(|&(suspect, _)| suspect).max()
    }
}

/// The half of the search that needs the dominator tree, which can be dropped afterwards.
pub struct Survey {
    /// An accumulation smaller than this may have been missed.
    pub least_bytes: u64,
    piles: Vec<Makeup>,
    /// For each pile, the entries that are of other classes than its subject, if they were asked for.
    other_classes: Option<Vec<Vec<Makeup>>>,
    approaches: Vec<Vec<referrers::Approach>>,
}

impl Survey {
    /// Finds the piles, and counts in each the objects for which `is_marked` holds. With
    /// `by_class`, each class of entries under each holder will be an accumulation of its own.
    pub fn new(
        workspace: &Workspace,
        graph: &Graph,
        retention: &Retention,
        is_marked: impl Fn(Node) -> bool + Sync,
        by_class: bool,
    ) -> Result<Self> {
        let heap = Heap { graph, retention, kinds: &graph.kinds() };
        let least = MIN_BYTES.max(retention.reachable_bytes() / 1000);
        let piles = heap.piles(Place::ROOT, least);
        let least_bytes = piles.get(MAX_PILES).map_or(least, |pile| pile.bytes);
        let largest = || piles.par_iter().take(MAX_PILES).with_max_len(1);
        let makeups: Vec<_> =
            largest().map(|pile| Makeup::new(heap, pile, &is_marked)).collect::<Result<_>>()?;
        let other_classes = by_class.then(|| {
            let tables = entries::map_tables(graph);
            let others = |(pile, makeup): (_, &Makeup)| {
                entries::other_classes(heap, &tables, pile, makeup.subject.0, least)
            };
            largest().zip(&makeups).map(others).collect()
        });
        let approaches = referrers::approaches(workspace, heap, &makeups)?;
        Ok(Self {
            least_bytes,
            piles: makeups,
            other_classes: other_classes.transpose()?,
            approaches,
        })
    }

    /// The objects to which [`Survey::accumulations`] needs paths.
    pub fn goals(&self) -> Vec<Node> {
        let examples = self.piles.iter().flat_map(|pile| &pile.samples).filter_map(|one| one.1);
        examples.chain(self.approaches.iter().flatten().map(|one| one.nodes[0])).collect()
    }

    /// The largest first. What has no holder, such as the runtime's compiled code, is left out.
    pub fn accumulations(&self, graph: &Graph, paths: &PathTree) -> Result<Vec<Accumulation>> {
        let mut abridger = Abridger::new(paths);
        let mut piles = Vec::new();
        for (pile, approaches) in self.piles.iter().zip(&self.approaches) {
            piles.push((pile, holders::holders(graph, (paths, &mut abridger), pile, approaches)?));
        }
        piles.retain(|(_, holders)| !holders.is_empty());
        drop_borrowers(&mut piles);
        let parts = groups(piles).into_iter().flat_map(|group| self.parts(graph, group));
        let mut found: Vec<_> = parts.collect();
        found.sort_by_key(|one| Reverse(one.retained + one.outside_bytes));
        Ok(found)
    }
}

type Held<'a> = (&'a Makeup, Vec<Holder>);

/// If one of a shared pile's holders has many more such objects to itself, the pile is just the
/// part of those that the other holders happen to use.
fn drop_borrowers(piles: &mut [Held]) {
    for at in 0..piles.len() {
        let (shared, holders) = &piles[at];
        let count_in = |pile: &Makeup| {
            pile.classes.get(&shared.subject.0).map_or(0, |share| share.outermost.count)
        };
        let alone = piles.iter().filter(|(other, holders)| {
            let is_alike = other.subject.0 == shared.subject.0 && other.bytes >= shared.bytes / 4;
            let dwarfs = count_in(other) >= count_in(shared) / 4 && other.bytes >= 4 * shared.bytes;
            holders.len() == 1 && (is_alike || dwarfs)
        });
        let mut owners =
            alone.filter_map(|(_, owner)| holders.iter().find(|one| one.is_like(&owner[0])));
        if let Some(owner) = owners.next().cloned() {
            piles[at].1 = vec![owner];
        }
    }
}

fn groups(piles: Vec<Held>) -> Vec<Vec<Held>> {
    let mut groups: Vec<Vec<Held>> = Vec::new();
    for held in piles {
        let kin = groups.extract_if(.., |group| group.iter().any(|other| are_one(other, &held)));
        let mut group: Vec<_> = kin.flatten().collect();
        group.push(held);
        groups.push(group);
    }
    groups
}

/// Whether two piles have a holder in common, or are the same thing in two tenants or threads.
fn are_one(a: &Held, b: &Held) -> bool {
    let are_alike = a.0.subject.0 == b.0.subject.0;
    let is_same = |a: &Holder, b: &Holder| a.node() == b.node() || are_alike && a.is_like(b);
    a.1.iter().any(|one| b.1.iter().any(|other| is_same(one, other)))
}

fn join(graph: &Graph, mut piles: Vec<Held>) -> Accumulation {
    piles.sort_by_key(|(pile, _)| Reverse(pile.subject.1));
    let (class, samples) = (piles[0].0.subject.0, &piles[0].0.samples);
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
    let add = |sum: &mut ClassTotal, more: ClassTotal| {
        (sum.count, sum.bytes) = (sum.count + more.count, sum.bytes + more.bytes);
    };
    for (pile, mut holders) in piles {
        all.retained += pile.bytes;
        all.outside_bytes += pile.outside_bytes;
        add(&mut all.marked, pile.marked);
        all.count += pile.classes.get(&class).map_or(0, |share| share.outermost.count);
        for (&class, share) in &pile.classes {
            add(all.classes.entry(class).or_default(), share.total);
        }
        holders.sort_by_cached_key(|holder| holder.rank(graph));
        for holder in holders {
            if !all.holders.iter().any(|other| other.is_like(&holder)) {
                all.holders.push(holder);
            }
        }
    }
    all
}
