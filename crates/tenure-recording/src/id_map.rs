//! Something for each object that has not been freed, by id.
//!
//! Most objects die young, so recent ids index an array directly. An object that is still there
//! when its slot comes round again moves to a hash map.

use rustc_hash::FxHashMap;

const FIRST_SLOTS: usize = 1 << 12;

/// Ids must be above 0, and inserted once.
pub struct IdMap<T> {
    /// A vacant slot has id 0.
    recent: Vec<(u64, T)>,
    older: FxHashMap<u64, T>,
    count: usize,
}

impl<T: Copy + Default> Default for IdMap<T> {
    fn default() -> Self {
        Self {
            recent: vec![Default::default(); FIRST_SLOTS],
            older: FxHashMap::default(),
            count: 0,
        }
    }
}

impl<T: Copy + Default> IdMap<T> {
    #[inline]
    pub fn insert(&mut self, id: u64, value: T) {
        self.count += 1;
        if self.count > self.recent.len() {
            self.grow();
        }
        let slot = self.slot(id);
        let (evicted, value) = std::mem::replace(&mut self.recent[slot], (id, value));
        if evicted != 0 {
            self.older.insert(evicted, value);
        }
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<T> {
        match self.recent[self.slot(id)] {
            _ if id == 0 => None,
            (recent, value) if recent == id => Some(value),
            _ => self.older.get(&id).copied(),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, id: u64) -> Option<&mut T> {
        let slot = self.slot(id);
        match &mut self.recent[slot] {
            (recent, value) if *recent == id && id != 0 => Some(value),
            _ => self.older.get_mut(&id),
        }
    }

    #[inline]
    pub fn remove(&mut self, id: u64) -> Option<T> {
        let slot = self.slot(id);
        let value = match &mut self.recent[slot] {
            recent if recent.0 == id && id != 0 => std::mem::take(recent).1,
            _ => self.older.remove(&id)?,
        };
        self.count -= 1;
        Some(value)
    }

    /// In no particular order.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        let recent = self.recent.iter().filter(|(id, _)| *id != 0).map(|(_, value)| value);
        self.older.values().chain(recent)
    }

    #[inline]
    fn slot(&self, id: u64) -> usize {
        id as usize & (self.recent.len() - 1)
    }

    /// Ids that differ in their low bits still do with one bit more, so nothing collides.
    #[cold]
    fn grow(&mut self) {
        let half = self.recent.len();
        self.recent.resize(half * 2, Default::default());
        for slot in 0..half {
            if self.recent[slot].0 as usize & half != 0 {
                self.recent.swap(slot, slot + half);
            }
        }
    }
}
