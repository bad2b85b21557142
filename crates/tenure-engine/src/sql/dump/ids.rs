//! From a node to the runtime's id, and back.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::sync::OnceCell;
use tenure_heap::{Column, Node, ObjectReader, Result};

use crate::LoadedDump;

/// The reader's own search may take a pass over the ids. After this many, an index costs less.
const SEARCHES_BEFORE_INDEX: usize = 32;
const RECENT_BITS: u32 = 12;

#[derive(Default)]
pub struct IdIndex {
    searches: AtomicUsize,
    /// A hash table, probed linearly, with no room for the ids themselves. A slot has one more than
    /// a node, and in the bits that this leaves some of the hash, which saves reading other ids.
    slots: OnceCell<Column<u32>>,
}

pub struct Ids<'a> {
    dump: &'a LoadedDump,
    pub reader: Box<dyn ObjectReader + 'a>,
    /// Nearly every id that a query looks up is one that it has just been given.
    recent: Vec<Option<(u64, Node)>>,
}

impl<'a> Ids<'a> {
    pub fn new(dump: &'a LoadedDump) -> Self {
        let reader = dump.graph.details.objects(&dump.graph);
        Self { dump, reader, recent: vec![None; 1 << RECENT_BITS] }
    }

    pub fn of(&mut self, node: Node) -> Result<u64> {
        let id = self.reader.id(node)?;
        self.recent[(hash(id) >> (64 - RECENT_BITS)) as usize] = Some((id, node));
        Ok(id)
    }

    pub fn find(&mut self, id: u64) -> Result<Option<Node>> {
        let (dump, at) = (self.dump, (hash(id) >> (64 - RECENT_BITS)) as usize);
        let index = &dump.lookups.ids;
        let found = match self.recent[at] {
            Some((other, node)) if other == id => Some(node),
            _ if self.reader.id(Node::ROOT)? == id => Some(Node::ROOT),
            _ if index.searches.fetch_add(1, Relaxed) < SEARCHES_BEFORE_INDEX => {
                dump.graph.details.find(id)?
            }
            _ => {
                let slots = index.slots.get_or_try_init(|| self.index())?;
                self.probe(slots, id)?
            }
        };
        self.recent[at] = found.map(|node| (id, node)).or(self.recent[at]);
        Ok(found)
    }

    fn index(&mut self) -> Result<Column<u32>> {
        let graph = &self.dump.graph;
        let mut slots = Column::<u32>::new(&self.dump.workspace, graph.node_count() / 3 * 4 + 4)?;
        for node in graph.nodes() {
            let id = self.reader.id(node)?;
            let (mut at, tag) = self.place(&slots, id);
            // A damaged file may give millions of objects one id, and the first stands for them.
            while slots[at] != 0 && self.holder(slots[at], tag, id)?.is_none() {
                at = (at + 1) % slots.len();
            }
            if slots[at] == 0 {
                slots[at] = tag | (node.0 + 1);
            }
        }
        Ok(slots)
    }

    fn probe(&mut self, slots: &[u32], id: u64) -> Result<Option<Node>> {
        let (mut at, tag) = self.place(slots, id);
        while slots[at] != 0 {
            if let found @ Some(_) = self.holder(slots[at], tag, id)? {
                return Ok(found);
            }
            at = (at + 1) % slots.len();
        }
        Ok(None)
    }

    /// The node in a slot, if it has this id.
    fn holder(&mut self, slot: u32, tag: u32, id: u64) -> Result<Option<Node>> {
        let node = Node((slot & self.node_mask()) - 1);
        Ok((slot & !self.node_mask() == tag && self.reader.id(node)? == id).then_some(node))
    }

    /// The slot at which to begin, and the bits above the node.
    fn place(&self, slots: &[u32], id: u64) -> (usize, u32) {
        let hash = hash(id);
        ((((hash >> 32) * slots.len() as u64) >> 32) as usize, hash as u32 & !self.node_mask())
    }

    fn node_mask(&self) -> u32 {
        u32::MAX >> (self.dump.graph.node_count() as u32).leading_zeros()
    }
}

/// Addresses come in even strides, which one multiplication would leave in clusters.
fn hash(id: u64) -> u64 {
    const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;
    let mixed = id.wrapping_mul(GOLDEN);
    (mixed ^ mixed >> 32).wrapping_mul(GOLDEN)
}
