//! The search for where memory accumulates.
//!
//! The object that retains most is seldom the answer. It is a class loader or a global object, which
//! retains a holder, which retains a cache. So the search goes down the dominator tree, and at each
//! object [splits](RetainedHeap::split) what it retains. A list, and children that are small or have
//! many peers, accumulate there. Whatever stands out from those is searched by itself.
//!
//! `clusters` lists what accumulates at every such object, for leaks. `points` names the few objects
//! at which most of a large part of the heap does, for the overview. Neither looks at a path.

mod clusters;
mod points;

use std::cmp::Reverse;

pub use clusters::{Cluster, ClusterKind};

use crate::linked::{MAX_LINK_LENGTH, links};
use crate::{Graph, Node, Reach, Retention, TreeRow};

/// This many objects make a cluster. A large object with fewer like it is a holder in its own right.
pub const MIN_MEMBERS: usize = 8;
/// Objects are of a size with one that is at most this many times larger.
const PEER_RATIO: u64 = 8;

#[derive(Clone, Copy)]
pub struct RetainedHeap<'a> {
    pub graph: &'a Graph,
    pub retention: &'a Retention,
    pub kinds: &'a [u32],
    /// What is held less firmly than this is left out.
    pub weakest: Reach,
}

struct Split {
    /// If a list or tree begins here, the number of its links on one way down, and the last.
    list: Option<(u64, TreeRow)>,
    /// What stands out, in order.
    apart: Vec<TreeRow>,
}

impl RetainedHeap<'_> {
    #[inline(always)]
    pub fn node(self, row: TreeRow) -> Node {
        self.retention.tree.node(row)
    }

    #[inline(always)]
    pub fn class(self, row: TreeRow) -> u32 {
        self.kinds[self.graph.class_of[self.node(row).index()] as usize]
    }

    #[inline(always)]
    pub fn retained(self, row: TreeRow) -> u64 {
        self.retention.tree.retained(row)
    }

    pub fn is_held(self, node: Node) -> bool {
        self.retention.reach.of(node) <= self.weakest
    }

    /// The links of the list or tree that begins at `head`, as far as they retain `least` bytes.
    pub fn links(self, head: TreeRow, least: u64) -> impl Iterator<Item = TreeRow> {
        let walk = self.heavy_path(head).take_while(move |&row| self.retained(row) >= least);
        links(walk, MAX_LINK_LENGTH, move |&row| self.class(row) == self.class(head))
    }

    /// Nothing under `least` bytes stands out.
    fn split(self, top: TreeRow, least: u64) -> Split {
        let list = (1..).zip(self.links(top, 0)).last().filter(|list| list.0 >= MIN_MEMBERS as u64);
        let mut apart = Vec::new();
        if let Some((_, last)) = list {
            // A short list of handlers, say, may lead to something far larger than itself.
            let outsize = least.max(self.retained(top) / MIN_MEMBERS as u64 * 2);
            self.each_link(top, last, |row, is_side| {
                if is_side && self.retained(row) >= outsize && self.class(row) != self.class(top) {
                    apart.push(row);
                }
            });
        } else {
            apart = self.outstanding_children(top, least);
        }
        apart.sort_unstable();
        Split { list, apart }
    }

    fn outstanding_children(self, top: TreeRow, least: u64) -> Vec<TreeRow> {
        let children = self.retention.tree.children(top).map(|child| (self.retained(child), child));
        let mut large: Vec<_> = children
            .filter(|&(bytes, child)| bytes >= least / PEER_RATIO && self.is_held(self.node(child)))
            .map(|(bytes, child)| (self.class(child), bytes, child))
            .collect();
        large.sort_unstable_by_key(|&(class, bytes, child)| (class, Reverse(bytes), child));
        let (mut apart, is_roots) = (Vec::new(), self.is_roots(top));
        for alike in large.chunk_by(|a, b| a.0 == b.0) {
            for &(_, bytes, child) in alike.iter().take_while(|one| one.1 >= least) {
                let peers = alike.partition_point(|other| other.1 >= bytes / PEER_RATIO)
                    - alike.partition_point(|other| other.1 / PEER_RATIO > bytes);
                if peers < MIN_MEMBERS || is_roots && bytes >= least * PEER_RATIO {
                    apart.push(child);
                }
            }
        }
        apart
    }

    /// The runtime's lists of roots and classes hold things that have nothing to do with each other.
    fn is_roots(self, row: TreeRow) -> bool {
        let class = self.graph.class(self.node(row));
        row == TreeRow::ROOT || self.graph.about.rules.roots.matches(&class.name)
    }

    /// From `row` down, always by the child that retains most. No link of a list has a great
    /// many children, so time is not spent on all of those.
    fn heavy_path(self, row: TreeRow) -> impl Iterator<Item = TreeRow> {
        const WIDEST: usize = 1 << 14;
        std::iter::successors(Some(row), move |&row| {
            let children = self.retention.tree.children(row).take(WIDEST);
            children.max_by_key(|&child| self.retained(child))
        })
    }

    /// Visits each object on the way down a list, and then, with `true`, what hangs from its side.
    fn each_link(self, head: TreeRow, last: TreeRow, mut visit: impl FnMut(TreeRow, bool)) {
        let mut links = self.heavy_path(head).take_while(|&link| link <= last).peekable();
        while let Some(link) = links.next() {
            visit(link, false);
            let sides = self.retention.tree.children(link);
            sides.filter(|side| links.peek() != Some(side)).for_each(|side| visit(side, true));
        }
    }
}
