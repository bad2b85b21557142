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
    list: Vec<(u64, Edge)>,
    /// Places in `list`, once it has been long.
    places: Option<Box<FxHashMap<u64, usize>>>,
}

impl Edges {
    /// Returns what was there.
    #[inline]
    pub fn replace(&mut self, offset: u64, edge: Option<Edge>) -> Option<Edge> {
        let place = match &self.places {
            Some(places) => places.get(&offset).copied(),
            None => self.list.iter().position(|&(known, _)| known == offset),
        };
        match (place, edge) {
            (Some(place), Some(edge)) => Some(std::mem::replace(&mut self.list[place].1, edge)),
            (Some(place), None) => Some(self.remove(place)),
            (None, Some(edge)) => {
                self.add(offset, edge);
                None
            }
            (None, None) => None,
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Edge> {
        self.list.iter().map(|&(_, edge)| edge)
    }

    /// Keeps a short list's buffer for the next object.
    #[inline]
    pub fn clear(&mut self) {
        match self.places {
            Some(_) => *self = Self::default(),
            None => self.list.clear(),
        }
    }

    #[inline]
    fn add(&mut self, offset: u64, edge: Edge) {
        self.list.push((offset, edge));
        if let Some(places) = &mut self.places {
            places.insert(offset, self.list.len() - 1);
        } else if self.list.len() > FEW {
            self.places =
                Some(Box::new(self.list.iter().map(|&(offset, _)| offset).zip(0..).collect()));
        }
    }

    fn remove(&mut self, place: usize) -> Edge {
        let (offset, edge) = self.list.swap_remove(place);
        if let Some(places) = &mut self.places {
            places.remove(&offset);
            places.extend(self.list.get(place).map(|&(moved, _)| (moved, place)));
        }
        edge
    }
}
