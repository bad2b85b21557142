//! The order in which a flood takes its nodes: as near as it can to that of their edges in memory.

use std::collections::VecDeque;

use super::{Edges, Node};
use crate::{Bits, List, Result, Workspace, prefetch};

const WAITING: usize = 8;

/// The nodes that have been found and not yet taken.
///
/// It sweeps them in order. Those found behind the sweep go on a stack, which suits a list that
/// runs backwards. If they come thick and fast they wait for another sweep instead, since on the
/// stack each would cost several cache misses.
pub(crate) struct Frontier<'a> {
    edges: &'a Edges,
    unswept: Bits,
    sweep: usize,
    behind: List<u32>,
    /// So many pay for another sweep, which keeps the whole linear.
    most_behind: usize,
    sweeps_again: bool,
    /// Nodes from the stack wait in line while their edges are fetched.
    waiting: VecDeque<u32>,
}

impl<'a> Frontier<'a> {
    pub fn new(workspace: &Workspace, edges: &'a Edges) -> Result<Self> {
        let count = edges.first.len() - 1;
        let most_behind = count / 512 + 2;
        Ok(Self {
            edges,
            unswept: Bits::new(workspace, count)?,
            sweep: 0,
            behind: List::new(workspace, most_behind)?,
            most_behind,
            sweeps_again: false,
            waiting: VecDeque::with_capacity(WAITING),
        })
    }

    /// Each node may be added once.
    #[inline]
    pub fn add(&mut self, node: Node) {
        if self.sweeps_again || node.index() >= self.sweep {
            self.unswept.0[node.index() / 64] |= 1 << (node.index() % 64);
            return;
        }
        prefetch(&self.edges.first, node.index());
        self.behind.push(node.0);
        if self.behind.len() == self.most_behind {
            self.sweeps_again = true;
            while let Some(node) = self.behind.pop() {
                self.unswept.insert(node as usize);
            }
        }
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<Node> {
        while self.waiting.len() < WAITING
            && let Some(node) = self.behind.pop()
        {
            let first = self.edges.first[node as usize] as usize;
            prefetch(&self.edges.targets, first);
            prefetch(&self.edges.links, first);
            self.waiting.push_back(node);
        }
        if let Some(node) = self.waiting.pop_front() {
            return Some(Node(node));
        }
        loop {
            if let Some(node) = self.unswept.first_from(self.sweep) {
                self.unswept.remove(node);
                self.sweep = node + 1;
                return Some(Node(node as u32));
            }
            if !std::mem::take(&mut self.sweeps_again) {
                // What is added from now on is behind, so the empty end is not scanned again.
                self.sweep = self.edges.first.len();
                return None;
            }
            self.sweep = 0;
        }
    }
}
