//! The objects that have not been freed, by id.
//!
//! Most die young, so recent ids index an array directly. An object that is still there when its
//! slot comes round again moves to a hash map.

use rustc_hash::FxHashMap;
use tenure_recording::{ClassId, StackId};

const FIRST_SLOTS: usize = 1 << 12;

#[derive(Clone, Copy, Debug, Default)]
pub struct Object {
    /// 0 in a vacant slot.
    pub id: u64,
    pub born: u64,
    pub bytes: u64,
    pub class: ClassId,
    pub stack: StackId,
    /// How many objects this one stands for.
    pub weight: u32,
}

impl Object {
    #[inline]
    pub fn count(&self) -> u64 {
        self.weight.into()
    }

    /// The bytes that a size of this object stands for.
    #[inline]
    pub fn weigh(&self, bytes: u64) -> u64 {
        bytes.saturating_mul(self.count().max(1)).min(1 << 48)
    }

    #[inline]
    pub fn total_bytes(&self) -> u64 {
        self.weigh(self.bytes)
    }
}

pub struct Live {
    recent: Vec<Object>,
    older: FxHashMap<u64, Object>,
    count: usize,
}

impl Default for Live {
    fn default() -> Self {
        Self { recent: vec![Object::default(); FIRST_SLOTS], older: FxHashMap::default(), count: 0 }
    }
}

impl Live {
    #[inline]
    pub fn insert(&mut self, object: Object) {
        self.count += 1;
        if self.count > self.recent.len() {
            self.grow();
        }
        let slot = self.slot(object.id);
        let evicted = std::mem::replace(&mut self.recent[slot], object);
        if evicted.id != 0 {
            self.older.insert(evicted.id, evicted);
        }
    }

    #[inline]
    pub fn get_mut(&mut self, id: u64) -> Option<&mut Object> {
        let slot = self.slot(id);
        if self.recent[slot].id == id {
            Some(&mut self.recent[slot])
        } else {
            self.older.get_mut(&id)
        }
    }

    #[inline]
    pub fn remove(&mut self, id: u64) -> Option<Object> {
        let slot = self.slot(id);
        let object = match &mut self.recent[slot] {
            recent if recent.id == id => std::mem::take(recent),
            _ => self.older.remove(&id)?,
        };
        self.count -= 1;
        Some(object)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.older.values().chain(self.recent.iter().filter(|object| object.id != 0))
    }

    #[inline]
    fn slot(&self, id: u64) -> usize {
        id as usize & (self.recent.len() - 1)
    }

    /// Ids that differ in their low bits still do with one bit more, so nothing collides.
    #[cold]
    fn grow(&mut self) {
        let half = self.recent.len();
        self.recent.resize(half * 2, Object::default());
        for slot in 0..half {
            if self.recent[slot].id as usize & half != 0 {
                self.recent.swap(slot, slot + half);
            }
        }
    }
}
