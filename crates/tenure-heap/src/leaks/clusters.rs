//! Goes down the dominator tree to the rows where like objects accumulate.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{Graph, Node, Reach, Retention, TreeRow};

/// This many objects make a cluster. A large object with fewer like it is a holder in its own right.
pub const MIN_MEMBERS: usize = 8;
/// Objects are of a size with one that is at most this many times larger.
const PEER_RATIO: u64 = 8;
/// The most objects that one link of a list is made of.
pub const MAX_LINK_LENGTH: usize = 6;

/// Bytes that belong together. No two clusters share an object.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub top: TreeRow,
    pub kind: ClusterKind,
    pub count: u64,
    pub bytes: u64,
    /// What lies under `top` but is looked at by itself, in order.
    apart: Vec<TreeRow>,
    /// For [`ClusterKind::Listed`].
    members: Vec<TreeRow>,
}

impl Cluster {
    /// Some of the objects under `top`, which retain `bytes`.
    pub fn of(top: TreeRow, members: Vec<TreeRow>, bytes: u64) -> Self {
        Self {
            count: members.len() as u64,
            members,
            ..Self::new(top, ClusterKind::Listed, (0, bytes))
        }
    }

    fn new(top: TreeRow, kind: ClusterKind, (count, bytes): (u64, u64)) -> Self {
        Self { top, kind, count, bytes, apart: Vec::new(), members: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterKind {
    /// A container, with all that it alone holds.
    Contents,
    /// The objects of one class that `top` dominates, though it may not refer to them.
    SameClass(u32),
    /// A list or tree, from its first link as far as this one.
    Linked(TreeRow),
    /// A part of another cluster.
    Listed,
}

#[derive(Clone, Copy)]
pub struct RetainedHeap<'a> {
    pub graph: &'a Graph,
    pub retention: &'a Retention,
    pub kinds: &'a [u32],
}

impl RetainedHeap<'_> {
    pub fn node(self, row: TreeRow) -> Node {
        self.retention.tree.node(row)
    }

    pub fn class(self, row: TreeRow) -> u32 {
        self.kinds[self.graph.class_of[self.node(row).index()] as usize]
    }

    pub fn retained(self, row: TreeRow) -> u64 {
        self.retention.tree.retained(row)
    }

    pub fn is_held(self, node: Node) -> bool {
        self.retention.reach.of(node) == Reach::Strong
    }

    /// Whether a strong reference between the two counts. What hangs from an omitted edge may well
    /// belong to the target, as a class's values do to its loader.
    pub fn holds(self, source: Node, target: Node) -> bool {
        let reach = &self.retention.reach;
        reach.is_proven(source) || self.is_held(source) && !reach.is_proven(target)
    }

    /// From `row` down, always by the child that retains most. No link of a list has a great
    /// many children, so time is not spent on all of those.
    pub fn heavy_path(self, row: TreeRow) -> impl Iterator<Item = TreeRow> {
        const WIDEST: usize = 1 << 14;
        std::iter::successors(Some(row), move |&row| {
            let children = self.retention.tree.children(row).take(WIDEST);
            children.max_by_key(|&child| self.retained(child))
        })
    }

    /// The clusters of `least` bytes or more at or under `top`, largest first.
    pub fn clusters(self, top: TreeRow, least: u64) -> Vec<Cluster> {
        let (mut clusters, mut pending) = (Vec::new(), vec![top]);
        while let Some(row) = pending.pop() {
            match self.linked(row, least) {
                Some(cluster) => {
                    pending.extend(&cluster.apart);
                    clusters.push(cluster);
                }
                None => pending.extend(self.among_children(row, least, &mut clusters)),
            }
        }
        clusters.retain(|cluster| cluster.bytes >= least);
        clusters.sort_by_key(|cluster| (Reverse(cluster.bytes), cluster.top));
        clusters
    }

    /// The list or tree that begins at `head`, which shows itself by a class that keeps coming back.
    fn linked(self, head: TreeRow, least: u64) -> Option<Cluster> {
        let (mut count, mut last, mut gap) = (0, head, 0);
        for row in self.heavy_path(head) {
            gap += 1;
            if self.class(row) == self.class(head) {
                (count, last, gap) = (count + 1, row, 0);
            } else if gap >= MAX_LINK_LENGTH {
                break;
            }
        }
        if count < MIN_MEMBERS as u64 {
            return None;
        }
        let bytes = self.retained(head);
        let mut cluster = Cluster::new(head, ClusterKind::Linked(last), (count, bytes));
        // A short list of handlers, say, may lead to something far larger than itself.
        let outsize = least.max(bytes / MIN_MEMBERS as u64 * 2);
        let mut apart = Vec::new();
        self.each_piece(&cluster, |row, is_whole| {
            if is_whole && self.retained(row) >= outsize && self.class(row) != self.class(head) {
                apart.push(row);
            }
        });
        apart.sort_unstable();
        cluster.bytes -= apart.iter().map(|&row| self.retained(row)).sum::<u64>();
        Some(Cluster { apart, ..cluster })
    }

    /// Adds the clusters among the children of `top`, and returns the children that are in none.
    fn among_children(self, top: TreeRow, least: u64, clusters: &mut Vec<Cluster>) -> Vec<TreeRow> {
        let mut by_class = FxHashMap::<u32, (u64, u64)>::default();
        let mut large = Vec::new();
        for child in self.held_children(top) {
            let (class, bytes) = (self.class(child), self.retained(child));
            let total = by_class.entry(class).or_default();
            *total = (total.0 + 1, total.1 + bytes);
            if bytes >= least / PEER_RATIO {
                large.push((class, bytes, child));
            }
        }
        let node = self.node(top);
        let (count, own) =
            (by_class.values().map(|total| total.0).sum(), self.graph.sizes.get(node));
        // The runtime's lists of roots and classes hold things that have nothing to do with each other.
        let is_object = top != TreeRow::ROOT
            && !self.graph.about.rules.roots.matches(&self.graph.class(node).name);

        large.sort_unstable_by_key(|&(class, bytes, child)| (class, Reverse(bytes), child));
        let mut apart = Vec::new();
        for alike in large.chunk_by(|a, b| a.0 == b.0) {
            for &(class, bytes, child) in alike.iter().take_while(|one| one.1 >= least) {
                let peers = alike.partition_point(|other| other.1 >= bytes / PEER_RATIO)
                    - alike.partition_point(|other| other.1 / PEER_RATIO > bytes);
                if peers < MIN_MEMBERS || !is_object && bytes >= least * PEER_RATIO {
                    apart.push(child);
                    by_class
                        .entry(class)
                        .and_modify(|total| *total = (total.0 - 1, total.1 - bytes));
                }
            }
        }
        apart.sort_unstable();

        let cluster =
            |kind, total| Cluster { apart: apart.clone(), ..Cluster::new(top, kind, total) };
        if is_object && 2 * self.graph.edges.rows(node).len() as u64 >= count {
            let all = by_class.values().fold((0, own), |all, one| (all.0 + one.0, all.1 + one.1));
            clusters.push(cluster(ClusterKind::Contents, all));
        } else {
            let large = by_class.into_iter().filter(|&(_, (_, bytes))| bytes >= least);
            clusters
                .extend(large.map(|(class, total)| cluster(ClusterKind::SameClass(class), total)));
        }
        apart
    }

    fn held_children(self, row: TreeRow) -> impl Iterator<Item = TreeRow> {
        self.retention.tree.children(row).filter(move |&child| self.is_held(self.node(child)))
    }

    /// Visits each part of the cluster, and says whether all that it retains belongs too. A link or
    /// container, of which that is not so, comes before the parts that hang from it.
    pub fn each_piece(self, cluster: &Cluster, mut visit: impl FnMut(TreeRow, bool)) {
        let is_in = |child: &TreeRow| cluster.apart.binary_search(child).is_err();
        match cluster.kind {
            ClusterKind::Contents => {
                visit(cluster.top, false);
                self.held_children(cluster.top).filter(is_in).for_each(|child| visit(child, true));
            }
            ClusterKind::SameClass(class) => {
                let by_class =
                    self.held_children(cluster.top).filter(|&child| self.class(child) == class);
                by_class.filter(is_in).for_each(|child| visit(child, true));
            }
            ClusterKind::Listed => cluster.members.iter().for_each(|&member| visit(member, true)),
            ClusterKind::Linked(last) => {
                let mut links =
                    self.heavy_path(cluster.top).take_while(|&link| link <= last).peekable();
                while let Some(link) = links.next() {
                    visit(link, false);
                    let sides = self.retention.tree.children(link);
                    let sides = sides.filter(|side| links.peek() != Some(side));
                    sides.filter(is_in).for_each(|side| visit(side, true));
                }
            }
        }
    }
}
