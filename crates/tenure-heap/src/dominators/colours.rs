//! Finds nodes that have two separate paths from a hub, by flooding with colours.
//!
//! Each node passes on just one colour, so two colours that meet have come by separate paths, and
//! no node between the hub and there can be a dominator. Such a node is as good as held by the hub
//! itself, so it may pass on any colour.

use std::collections::VecDeque;

use super::batch::Batch;
use super::counted::Flowgraph;
use crate::graph::Frontier;
use crate::{Bits, Column, Node, Result, Workspace, prefetch};

/// For each node, a bit for each of four colours that has reached it.
pub struct Colours(Column<u8>);

impl Colours {
    pub const ALL: u8 = 0b1111;

    pub fn new(workspace: &Workspace, count: usize) -> Result<Self> {
        Column::new(workspace, count.div_ceil(2)).map(Self)
    }

    #[inline]
    pub fn are_several(colours: u8) -> bool {
        colours & colours.wrapping_sub(1) != 0
    }

    #[inline]
    pub fn of(&self, node: Node) -> u8 {
        self.0[node.index() / 2] >> (node.0 % 2 * 4) & Self::ALL
    }

    /// The nodes for which `wanted` accepts their colours.
    pub fn select(&self, workspace: &Workspace, wanted: impl Fn(u8) -> bool) -> Result<Bits> {
        let mut nodes = Bits::new(workspace, 2 * self.0.len())?;
        let pair =
            |&byte: &u8| u64::from(wanted(byte & Self::ALL)) | u64::from(wanted(byte >> 4)) << 1;
        for (word, bytes) in nodes.0.iter_mut().zip(self.0.chunks(32)) {
            *word = bytes.iter().rfold(0, |word, byte| word << 2 | pair(byte));
        }
        Ok(nodes)
    }

    /// Returns whether they are its first.
    #[inline]
    pub fn add(&mut self, node: Node, colours: u8) -> bool {
        let was_blank = self.of(node) == 0;
        self.0[node.index() / 2] |= colours << (node.0 % 2 * 4);
        was_blank
    }

    /// Floods from `hub`, by way of the nodes that have no colour yet.
    pub fn spread(&mut self, flow: Flowgraph, hub: Node) -> Result<()> {
        let mut turn = 0;
        let mut choose = |own| {
            turn = (turn + u8::from(Self::are_several(own))) % 4;
            if Self::are_several(own) { 1 << turn } else { own }
        };
        // Breadth first to begin with, or the first colour would take nearly everything.
        let (mut queue, mut next) = (VecDeque::new(), Some((hub, Self::ALL)));
        while let Some((node, colours)) = next.take() {
            queue.extend(flow.targets(node).filter(|&to| self.add(to, colours)));
            if queue.len() <= flow.edges.first.len() / 256 {
                next = queue.pop_front().map(|node| (node, choose(self.of(node))));
            }
        }
        self.flood(flow, queue, choose)
    }

    /// Floods from `seeds`. Each node passes on what `choose` makes of its own colours.
    pub fn flood(
        &mut self,
        flow: Flowgraph,
        seeds: impl IntoIterator<Item = Node>,
        mut choose: impl FnMut(u8) -> u8,
    ) -> Result<()> {
        let Flowgraph { workspace, edges, counted } = flow;
        let (mut frontier, mut batch) = (Frontier::new(workspace, edges)?, Batch::new());
        seeds.into_iter().for_each(|node| frontier.add(node));
        loop {
            while let Some(node) = frontier.take() {
                let colours = choose(self.of(node)).into();
                for row in edges.rows(node) {
                    let target = edges.targets[row];
                    prefetch(&self.0, target as usize / 2);
                    batch.offer([target, colours], counted.contains(row), |all| {
                        self.deliver(all, &mut frontier)
                    });
                }
            }
            match batch.take() {
                [] => return Ok(()),
                rest => self.deliver(rest, &mut frontier),
            }
        }
    }

    #[inline(never)]
    fn deliver(&mut self, batch: &mut [[u32; 2]], frontier: &mut Frontier) {
        let mut fresh = 0;
        for at in 0..batch.len() {
            let [target, colours] = batch[at];
            batch[fresh][0] = target;
            fresh += usize::from(self.add(Node(target), colours as u8));
        }
        batch[..fresh].iter().for_each(|&[target, _]| frontier.add(Node(target)));
    }
}
