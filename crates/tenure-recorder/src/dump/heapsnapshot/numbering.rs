//! The first walk: it numbers the nodes and the strings.
//!
//! The string table starts with the texts that are used once, in the order of the walk, so that a
//! later walk can write them without their being kept. The shared names follow.

use std::io;

use rustc_hash::FxHashMap;

use crate::dump::walk::Pass;
use crate::objects::Object;
use crate::{EdgeName, Handle};

/// Keys that are data can be as many as the objects. Past this many, a new name is used once.
const MAX_EDGE_NAMES: usize = 1 << 16;
pub const UNSEEN: u32 = u32::MAX;

#[derive(Default)]
pub struct SharedNames {
    /// Where they start in the string table.
    pub first: u64,
    pub numbers: FxHashMap<Box<str>, u32>,
}

impl SharedNames {
    pub fn add(&mut self, name: &str) -> u64 {
        let next = self.numbers.len() as u32;
        self.find(name).unwrap_or_else(|| {
            self.numbers.insert(name.into(), next);
            self.first + u64::from(next)
        })
    }

    /// Continues the string table with them.
    pub fn write(self, out: &mut impl io::Write) -> io::Result<()> {
        let mut names: Vec<_> = self.numbers.into_iter().collect();
        names.sort_unstable_by_key(|&(_, number)| number);
        names.iter().try_for_each(|(name, _)| super::json::string(out, name.as_bytes()))
    }

    pub fn is_full(&self) -> bool {
        self.numbers.len() >= MAX_EDGE_NAMES
    }

    #[inline]
    pub fn find(&self, name: &str) -> Option<u64> {
        self.numbers.get(name).map(|&number| self.first + u64::from(number))
    }
}

pub struct Node {
    pub handle: Handle,
    pub edges: u32,
    /// A string's index among the texts that are used once, from 1.
    pub text: u32,
}

#[derive(Default)]
pub struct Numbering {
    pub roots: Vec<(String, Handle)>,
    pub nodes: Vec<Node>,
    /// By handle: its index in `nodes`.
    pub indexes: Vec<u32>,
    pub edges: u64,
    pub bytes: u64,
    pub single_texts: u32,
    pub edge_names: SharedNames,
}

pub fn text_of(name: EdgeName<'_>) -> Option<&str> {
    match name {
        EdgeName::Field(text) | EdgeName::Variable(text) | EdgeName::Internal(text) => Some(text),
        EdgeName::Index(_) => None,
    }
}

/// A weak edge's name must be text, and its index is not worth one.
pub fn nameable(name: EdgeName<'_>, weak: bool) -> EdgeName<'_> {
    if weak && text_of(name).is_none() { EdgeName::Internal("element") } else { name }
}

impl Pass for Numbering {
    fn root(&mut self, name: &str, target: Handle) {
        self.roots.push((name.into(), target));
    }

    fn object(&mut self, handle: Handle, object: &Object, text: Option<&[u8]>) -> io::Result<()> {
        if std::mem::replace(&mut self.indexes[handle.index()], self.nodes.len() as u32) != UNSEEN {
            return Err(io::Error::other("the walk reported an object twice"));
        }
        self.bytes = self.bytes.saturating_add(object.bytes);
        self.single_texts += u32::from(text.is_some());
        self.nodes.push(Node { handle, edges: 0, text: text.map_or(0, |_| self.single_texts) });
        Ok(())
    }

    fn edge(&mut self, name: EdgeName, _: Handle, weak: bool) -> io::Result<()> {
        self.edges += 1;
        self.nodes.last_mut().into_iter().for_each(|node| node.edges += 1);
        match text_of(nameable(name, weak)) {
            Some(text) if !self.edge_names.is_full() => _ = self.edge_names.add(text),
            Some(text) => self.single_texts += u32::from(self.edge_names.find(text).is_none()),
            None => {}
        }
        Ok(())
    }
}
