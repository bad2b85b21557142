//! One object's references, by offset.

use rustc_hash::FxHashMap;

use crate::Handle;

/// Up to this many are searched in a list.
const FEW: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub target: Handle,
    /// For an ephemeron, the key that must be reachable too.
    pub key: Option<Handle>,
}

#[derive(Default)]
pub struct Edges {
    /// A cleared field keeps its index, since a stack's slots are filled again at once.
    list: Vec<(u64, Option<Edge>)>,
    /// Indexes in `list`, once it has been long.
    indexes: Option<Box<FxHashMap<u64, usize>>>,
}

impl Edges {
    /// Returns what was there.
    #[inline(always)]
    pub fn replace(&mut self, offset: u64, edge: Option<Edge>) -> Option<Edge> {
        let index = match &self.indexes {
            Some(indexes) => indexes.get(&offset).copied(),
            None => self.list.iter().position(|&(known, _)| known == offset),
        };
        if index.is_none() && edge.is_some() {
            self.add(offset, edge);
        }
        std::mem::replace(&mut self.list[index?].1, edge)
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Edge> {
        self.list.iter().filter_map(|&(_, edge)| edge)
    }

    /// Keeps a short list's buffer for the next object.
    #[inline]
    pub fn clear(&mut self) {
        match self.indexes {
            Some(_) => *self = Self::default(),
            None => self.list.clear(),
        }
    }

    #[inline(always)]
    fn add(&mut self, offset: u64, edge: Option<Edge>) {
        if self.list.len() >= FEW && self.list.len() == self.list.capacity() {
            self.make_room();
        }
        if let Some(indexes) = &mut self.indexes {
            indexes.insert(offset, self.list.len());
        }
        self.list.push((offset, edge));
    }

    /// Drops the cleared fields, or a table whose keys come and go would grow for ever.
    #[cold]
    fn make_room(&mut self) {
        let before = self.list.len();
        self.list.retain(|(_, edge)| edge.is_some());
        self.list.reserve(self.list.len());
        if self.indexes.is_none() || self.list.len() != before {
            self.indexes =
                Some(Box::new(self.list.iter().map(|&(offset, _)| offset).zip(0..).collect()));
        }
    }
}
