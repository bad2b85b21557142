//! What accumulates at each object that the search comes to, with its exact size.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{RetainedHeap, Split};
use crate::TreeRow;

/// Bytes that belong together. No two clusters share an object.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub top: TreeRow,
    pub kind: ClusterKind,
    pub count: u64,
    pub bytes: u64,
    /// What lies under `top` but is looked at by itself, in order. Or else the listed members.
    rows: Vec<TreeRow>,
}

impl Cluster {
    /// Some of the objects under `top`, which retain `bytes`.
    pub fn of(top: TreeRow, members: Vec<TreeRow>, bytes: u64) -> Self {
        let count = members.len() as u64;
        Self { top, kind: ClusterKind::Listed, count, bytes, rows: members }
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

impl RetainedHeap<'_> {
    /// The clusters of `least` bytes or more at or under `top`, largest first.
    pub fn clusters(self, top: TreeRow, least: u64) -> Vec<Cluster> {
        let (mut clusters, mut pending) = (Vec::new(), vec![top]);
        while let Some(top) = pending.pop() {
            let split = self.split(top, least);
            let large = self.totals(top, &split).into_iter().filter(|(_, total)| total.1 >= least);
            for (kind, (count, bytes)) in large {
                clusters.push(Cluster { top, kind, count, bytes, rows: split.apart.clone() });
            }
            pending.extend(split.apart);
        }
        clusters.sort_by_key(|cluster| (Reverse(cluster.bytes), cluster.top));
        clusters
    }

    /// The clusters that stay at `top`, each with its count and bytes.
    fn totals(self, top: TreeRow, Split { list, apart }: &Split) -> Vec<(ClusterKind, (u64, u64))> {
        if let &Some((count, last)) = list {
            let elsewhere: u64 = apart.iter().map(|&row| self.retained(row)).sum();
            return vec![(ClusterKind::Linked(last), (count, self.retained(top) - elsewhere))];
        }
        let (mut by_class, mut count) = (FxHashMap::<u32, (u64, u64)>::default(), 0);
        for child in self.held_children(top) {
            let total = by_class.entry(self.class(child)).or_default();
            if apart.binary_search(&child).is_err() {
                *total = (total.0 + 1, total.1 + self.retained(child));
            }
            count += 1;
        }
        if self.is_roots(top) || 2 * self.graph.edges.rows(self.node(top)).len() < count {
            let kinds = by_class.into_iter().map(|one| (ClusterKind::SameClass(one.0), one.1));
            return kinds.collect();
        }
        let own = (0, self.graph.sizes.get(self.node(top)));
        let all = by_class.values().fold(own, |all, one| (all.0 + one.0, all.1 + one.1));
        vec![(ClusterKind::Contents, all)]
    }

    fn held_children(self, row: TreeRow) -> impl Iterator<Item = TreeRow> {
        self.retention.tree.children(row).filter(move |&child| self.is_held(self.node(child)))
    }

    /// Visits each part of the cluster, and says whether all that it retains belongs too. A link or
    /// container, of which that is not so, comes before the parts that hang from it.
    pub fn each_piece(self, cluster: &Cluster, mut visit: impl FnMut(TreeRow, bool)) {
        let is_in = |child: &TreeRow| cluster.rows.binary_search(child).is_err();
        match cluster.kind {
            ClusterKind::Contents => {
                visit(cluster.top, false);
                self.held_children(cluster.top).filter(is_in).for_each(|child| visit(child, true));
            }
            ClusterKind::SameClass(class) => {
                let all = self.held_children(cluster.top).filter(|&at| self.class(at) == class);
                all.filter(is_in).for_each(|child| visit(child, true));
            }
            ClusterKind::Listed => cluster.rows.iter().for_each(|&member| visit(member, true)),
            ClusterKind::Linked(last) => self.each_link(cluster.top, last, |row, is_side| {
                if is_in(&row) {
                    visit(row, is_side);
                }
            }),
        }
    }
}
