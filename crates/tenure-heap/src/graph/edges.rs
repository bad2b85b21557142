use std::ops::Range;

use rayon::prelude::*;

use super::Node;
use crate::{Bits, Column};

/// A reference's row in the columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Keeps it alive, and counts for retained sizes.
    Owning,
    /// Keeps it alive, but only other paths count for retained sizes.
    Shared,
    /// Does not keep it alive, yet counts for retained sizes when nothing else does.
    Soft,
    /// Neither keeps it alive nor counts for retained sizes.
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    /// A field, property, static or global.
    Field,
    Element,
    /// A variable captured by a closure.
    Variable,
    /// The runtime's own plumbing.
    Internal,
    /// A root that the runtime or native code holds. Paths avoid these.
    Handle,
    /// A local variable or temporary. Paths avoid these even more.
    Stack,
    /// What the runtime is handling at the moment, as its compiler does with the constants of a hot
    /// function. Paths prefer even a local variable.
    Transient,
    /// A root that stands in for a class's reference, which the format leaves out. It counts only
    /// for what nothing else holds. A soft one is to the class's description of itself, so it keeps
    /// no class alive: its own may be garbage.
    Omitted,
}

/// An edge's hold and kind, in a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link(pub u8);

impl Link {
    /// A reference to nothing in the dump. Its target is the root, where it does no harm.
    pub const BROKEN: Self = Self::new(EdgeKind::Internal, Hold::Weak);

    pub const fn new(kind: EdgeKind, hold: Hold) -> Self {
        Self((kind as u8) << 2 | hold as u8)
    }

    #[inline]
    pub fn hold(self) -> Hold {
        match self.0 & 3 {
            0 => Hold::Owning,
            1 => Hold::Shared,
            2 => Hold::Soft,
            _ => Hold::Weak,
        }
    }

    #[inline]
    pub fn kind(self) -> EdgeKind {
        match self.0 >> 2 {
            0 => EdgeKind::Field,
            1 => EdgeKind::Element,
            2 => EdgeKind::Variable,
            3 => EdgeKind::Internal,
            4 => EdgeKind::Handle,
            5 => EdgeKind::Stack,
            6 => EdgeKind::Transient,
            _ => EdgeKind::Omitted,
        }
    }

    /// Whether it keeps its target alive.
    #[inline]
    pub fn is_strong(self) -> bool {
        matches!(self.hold(), Hold::Owning | Hold::Shared)
    }
}

/// All edges, grouped by source in node order.
pub struct Edges {
    /// Where each node's edges begin, and at last where they all end.
    pub first: Column<u32>,
    pub targets: Column<u32>,
    /// Each edge's [`Link`].
    pub links: Column<u8>,
}

impl Edges {
    #[inline]
    pub fn rows(&self, node: Node) -> Range<usize> {
        self.first[node.index()] as usize..self.first[node.index() + 1] as usize
    }

    /// The edges that leave `node`, with their targets and links.
    #[inline]
    pub fn leaving(&self, node: Node) -> impl Iterator<Item = (Edge, Node, Link)> {
        let rows = self.rows(node);
        let columns = self.targets[rows.clone()].iter().zip(&self.links[rows.clone()]);
        rows.zip(columns).map(|(row, (&to, &link))| (Edge(row as u32), Node(to), Link(link)))
    }

    /// The edges that lead to `node`, with their sources. This scans every edge, which for a few
    /// questions is cheaper than an index.
    pub fn arriving(&self, node: Node) -> Vec<(Node, Edge)> {
        let rows = self.targets.par_iter().enumerate().filter(|&(_, &target)| target == node.0);
        rows.map(|(row, _)| Edge(row as u32)).map(|edge| (self.source(edge), edge)).collect()
    }

    /// The edges that lead to any of `targets`, with their targets, in parts for threads to take.
    pub(crate) fn arriving_at<'a>(
        &'a self,
        targets: &'a Bits,
    ) -> impl ParallelIterator<Item = impl Iterator<Item = (Edge, Node)>> {
        const PART: usize = 1 << 20;
        let all = if targets.first_from(0).is_some() { &self.targets[..] } else { &[] };
        all.par_chunks(PART).enumerate().map(move |(at, part)| {
            let rows =
                (at * PART..).zip(part).filter(move |&(_, &to)| targets.contains(to as usize));
            rows.map(|(row, &to)| (Edge(row as u32), Node(to)))
        })
    }

    /// The node that `edge` leaves, by bisection.
    pub fn source(&self, edge: Edge) -> Node {
        Node(self.first.partition_point(|&first| first <= edge.0) as u32 - 1)
    }

    pub fn target(&self, edge: Edge) -> Node {
        Node(self.targets[edge.0 as usize])
    }

    pub fn link(&self, edge: Edge) -> Link {
        Link(self.links[edge.0 as usize])
    }

    /// Turns the edges from and to `nodes` into `broken` ones, which lead to the root.
    pub fn cut_off(&mut self, nodes: &Bits, broken: Link) {
        for node in nodes.iter() {
            let rows = self.rows(Node(node as u32));
            self.targets[rows].fill(node as u32);
        }
        let edges = self.targets.par_iter_mut().zip(self.links.par_iter_mut());
        edges
            .filter(|(target, _)| nodes.contains(**target as usize))
            .for_each(|(target, link)| (*target, *link) = (Node::ROOT.0, broken.0));
    }

    /// Makes every weak reference an owning one, as Eclipse MAT counts them.
    pub fn strengthen(&mut self) {
        for link in self.links.iter_mut().filter(|link| !Link(**link).is_strong()) {
            *link = Link::new(Link(*link).kind(), Hold::Owning).0;
        }
    }
}
