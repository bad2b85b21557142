//! Tells the entries of one collection apart by class, since each class may be a leak of its own.

use rustc_hash::{FxHashMap, FxHashSet};

use super::stats::ClusterStats;
use crate::accumulation::{Cluster, ClusterKind, MIN_MEMBERS, RetainedHeap};
use crate::{EdgeKind, Graph, Keys, Label, Node, Result, TreeRow};

/// Further classes stay with the last of these.
const MAX_CLASSES: usize = 8;

/// What the maps that keep keys beside values refer to, and so their tables.
pub fn map_tables(graph: &Graph) -> FxHashSet<Node> {
    let Keys::SlotBefore(maps, _) = graph.about.rules.keys else { return FxHashSet::default() };
    let is_map = graph.is_of(maps);
    let maps = graph.nodes().filter(|&node| is_map(node));
    maps.flat_map(|map| graph.edges.leaving(map)).map(|edge| edge.1).collect()
}

/// The entries of `cluster` that are unlike those with a `subject` in them, in groups of `least` bytes or more.
pub fn other_classes(
    heap: RetainedHeap,
    tables: &FxHashSet<Node>,
    cluster: &Cluster,
    (subject, least): (u32, u64),
    is_marked: &impl Fn(Node) -> bool,
) -> Result<Vec<ClusterStats>> {
    let measure = |members: Vec<TreeRow>| {
        let bytes = members.iter().map(|&member| heap.retained(member)).sum();
        let is_cluster = members.len() >= MIN_MEMBERS && bytes >= least;
        is_cluster
            .then(|| ClusterStats::new(heap, &Cluster::of(cluster.top, members, bytes), is_marked))
    };
    let (mut groups, mut left) =
        (Vec::new(), Subjects::of(heap, cluster, subject).entries_without(tables)?);
    while let Some(all) = measure(left.clone()).transpose()? {
        let has_class = |&member: &TreeRow| {
            let is_meant = |row| heap.class(row) == all.subject.0;
            is_meant(member) || heap.retention.tree.descendants(member).any(is_meant)
        };
        let (group, others): (Vec<_>, Vec<_>) = left.into_iter().partition(has_class);
        match measure(group).transpose()? {
            Some(group) if groups.len() + 1 < MAX_CLASSES => groups.push(group),
            _ => {
                groups.push(all);
                break;
            }
        }
        left = others;
    }
    Ok(groups)
}

/// Where the objects of one class lie in a cluster.
struct Subjects<'a> {
    heap: RetainedHeap<'a>,
    cluster: &'a Cluster,
    class: u32,
    /// In order.
    rows: Vec<TreeRow>,
}

impl<'a> Subjects<'a> {
    fn of(heap: RetainedHeap<'a>, cluster: &'a Cluster, class: u32) -> Self {
        let all = heap.retention.tree.descendants(cluster.top);
        Self { heap, cluster, class, rows: all.filter(|&at| heap.class(at) == class).collect() }
    }

    fn are_in(&self, row: TreeRow) -> bool {
        let next = self.rows.get(self.rows.partition_point(|&other| other < row));
        next.is_some_and(|&next| self.heap.retention.tree.holds(row, next))
    }

    /// What lies beside a subject in one entry, such as its key, goes with it.
    fn entries_without(&self, tables: &FxHashSet<Node>) -> Result<Vec<TreeRow>> {
        let (heap, mut found, mut pending) = (self.heap, Vec::new(), Vec::new());
        let mut pieces = Vec::new();
        heap.each_piece(self.cluster, |piece, is_whole| pieces.push((piece, is_whole)));
        for entry in pieces.chunk_by(|_, next| next.1) {
            let members = entry.iter().filter(|piece| piece.1).map(|piece| piece.0).collect();
            match self.cluster.kind {
                ClusterKind::Linked(_) if heap.class(entry[0].0) == self.class => {}
                ClusterKind::Linked(_) if !entry[1..].iter().any(|side| self.are_in(side.0)) => {
                    found.extend::<Vec<_>>(members);
                }
                ClusterKind::Linked(_) => pending.push((entry[0].0, members)),
                _ => pending.push((self.cluster.top, members)),
            }
        }
        while let Some((owner, members)) = pending.pop() {
            let (mut with, mut without): (Vec<_>, Vec<_>) =
                members.into_iter().partition(|&member| self.are_in(member));
            if with.len() >= MIN_MEMBERS {
                let paired = self.paired(owner, tables.contains(&heap.node(owner)), &with)?;
                without.retain(|&member| !paired.contains(&heap.node(member)));
                // A subject such as an array may be in entries of any class.
                let mut bytes = FxHashMap::<u32, u64>::default();
                with.iter()
                    .for_each(|&at| *bytes.entry(heap.class(at)).or_default() += heap.retained(at));
                let usual = bytes.into_iter().max_by_key(|&(class, bytes)| (bytes, class));
                let usual = [self.class, usual.map_or(self.class, |usual| usual.0)];
                without.extend(with.extract_if(.., |at| !usual.contains(&heap.class(*at))));
            } else {
                // The next entry in a bucket or tree hangs from this one.
                without.retain(|&member| heap.class(member) == heap.class(owner));
            }
            found.append(&mut without);
            let wrappers = with.into_iter().filter(|&member| heap.class(member) != self.class);
            pending.extend(wrappers.map(|at| (at, heap.retention.tree.children(at).collect())));
        }
        Ok(found)
    }

    /// The keys and values that share an entry with one of `members`, if `table` has both itself.
    fn paired(
        &self,
        table: TreeRow,
        is_of_map: bool,
        members: &[TreeRow],
    ) -> Result<FxHashSet<Node>> {
        let (graph, node) = (self.heap.graph, self.heap.node(table));
        let edges: Vec<_> = graph.edges.leaving(node).collect();
        let in_odd_slots = match graph.about.rules.keys {
            Keys::SlotBefore(_, in_odd_slots) if is_of_map => Some(in_odd_slots),
            _ => None,
        };
        let slots = match in_odd_slots {
            Some(_) => {
                graph.details.labels(graph, &Vec::from_iter(edges.iter().map(|e| (node, e.0))))?
            }
            None => Vec::new(),
        };
        let is_pair = |at: usize| match slots.get(at..at + 2) {
            Some(&[Label::Index(key), Label::Index(value)]) => {
                key + 1 == value && (in_odd_slots == Some(false) || value % 2 == 1)
            }
            // A key that is an object can label no edge, so it is an internal one after its value's.
            _ => {
                let is_internal = |at: usize| edges[at].2.kind() == EdgeKind::Internal;
                !is_internal(at) && is_internal(at + 1)
            }
        };
        let members: FxHashSet<_> = members.iter().map(|&at| self.heap.node(at)).collect();
        let pairs = (1..edges.len()).filter(|at| is_pair(at - 1));
        let pairs = pairs.map(|at| [edges[at - 1].1, edges[at].1]);
        Ok(pairs.filter(|pair| pair.iter().any(|one| members.contains(one))).flatten().collect())
    }
}
