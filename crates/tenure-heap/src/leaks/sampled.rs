//! Who holds some sampled objects, where all that is known of a heap is one path to each.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Accumulation, Holder};
use crate::{AnnotatedPath, Graph, Hop, Node, Result, Role};

/// Two samples may fall in one entry of a large collection by chance.
const MIN_SHARED: usize = 3;

impl Accumulation {
    /// One for each holder, with the objects that the `paths` end at as its samples. Its figures are
    /// theirs alone.
    pub fn of_samples(graph: &Graph, paths: &[&[Hop]]) -> Result<Vec<Self>> {
        let passing = paths.iter().copied().flatten().map(|hop| hop.node).counts();
        let realms =
            passing.keys().filter(|&&it| graph.about.rules.realms.matches(&graph.class(it).name));
        let realms = realms.map(|node| graph.class_of[node.index()]).counts();
        let is_shared = |node| passing[&node] >= MIN_SHARED;
        let is_copy = |node: Node| realms.get(&graph.class_of[node.index()]) >= Some(&MIN_SHARED);

        let (mut rows, mut groups) = (FxHashMap::default(), Vec::<Group>::new());
        for hops in paths.iter().filter(|hops| !hops.is_empty()) {
            let path = AnnotatedPath::new(graph, hops.to_vec());
            let hub = hub(graph, &path, is_shared, is_copy);
            let holder = Holder::new(graph, path, hub, 0)?;
            let Some(holder) = holder.filter(|it| !it.is_runtime_owned(graph)) else { continue };
            let unnamed = (!holder.is_named()).then(|| holder.node());
            let key = (holder.name.clone(), holder.path.names(holder.cut)[0].to_owned(), unnamed);
            let row = *rows.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(row + 1), Group::default);
            groups[row].add(graph, holder);
        }
        Ok(groups.into_iter().filter_map(|group| group.finish(graph)).collect())
    }
}

/// The step to the collection: the innermost that many samples share, or else the outermost.
fn hub(
    graph: &Graph,
    path: &AnnotatedPath,
    is_shared: impl Fn(Node) -> bool,
    is_copy: impl Fn(Node) -> bool,
) -> usize {
    let (last, node) = (path.hops.len() - 1, |at: usize| path.hops[at].node);
    let is_link = |at: usize| path.names(at)[0] == path.names(at)[2];
    let is_collection = |&at: &usize| {
        let leads_inside = path.parts[at + 1] || path.roles[at + 1] == Role::Entry;
        !path.parts[at] && (leads_inside || is_link(at + 1) && !is_link(at))
    };
    let shared = |steps: std::ops::Range<usize>| {
        steps.filter(is_collection).rfind(|&at| is_shared(node(at)))
    };
    // How a class is reached says nothing of what its statics keep, unless it was loaded again and again.
    let statics = (0..last).rfind(|&at| graph.about.rules.statics.matches(path.names(at)[2]));
    let first = statics.map_or(0, |at| at + 1);
    let of_realm =
        || (0..first).find(|&at| is_copy(node(at))).map(|at| shared(0..at).unwrap_or(at));
    shared(first..last)
        .or_else(of_realm)
        .or_else(|| (first..last).find(is_collection))
        .unwrap_or(last)
}

#[derive(Default)]
struct Group {
    samples: Vec<Node>,
    /// By the class that describes a sample: how many it does, and the holder with the shortest path.
    subjects: FxHashMap<(bool, u32), (usize, Holder)>,
}

impl Group {
    fn add(&mut self, graph: &Graph, mut holder: Holder) {
        self.samples.extend(holder.path.hops.last().map(|hop| hop.node));
        // A realm is itself what leaked, and not whatever of its insides was sampled.
        let is_realm = holder.realm(graph).is_some();
        if is_realm {
            holder.path.truncate(holder.collection + 1);
        }
        let (path, last) = (&holder.path, holder.path.hops.len() - 1);
        let mut inside = (holder.collection + 1..=last).filter(|&at| !path.parts[at]);
        let is_telling = |&at: &usize| !graph.about.rules.wrappers.matches(path.names(at)[2]);
        let subject = inside.clone().find(is_telling).or_else(|| inside.next());
        let class = graph.class_of[path.hops[subject.unwrap_or(last)].node.index()];
        let (count, shortest) = self
            .subjects
            .entry((is_realm || subject.is_some(), class))
            .or_insert_with(|| (0, holder.clone()));
        *count += 1;
        if holder.path.hops.len() < shortest.path.hops.len() {
            *shortest = holder;
        }
    }

    /// A collection's own table describes it only if nothing in it was sampled.
    fn finish(self, graph: &Graph) -> Option<Accumulation> {
        let subjects = self.subjects.into_iter();
        let ((_, class), (_, holder)) =
            subjects.max_by_key(|&((is_entry, class), (count, _))| (is_entry, count, class))?;
        Some(Accumulation {
            containers: Default::default(),
            field: None,
            class,
            count: self.samples.len() as u64,
            retained: self.samples.iter().map(|&node| graph.sizes.get(node)).sum(),
            outside_bytes: 0,
            classes: FxHashMap::default(),
            marked: Vec::new(),
            samples: self.samples,
            holders: vec![holder],
        })
    }
}
