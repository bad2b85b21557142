//! The latest few results of costly work.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::{ErrorKind, Result};

type Slot<V> = Arc<OnceLock<Result<Arc<V>>>>;

pub struct Memo<K, V> {
    /// The most recently used is last.
    slots: Mutex<Vec<(K, Slot<V>)>>,
    room: usize,
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn new(room: usize) -> Self {
        Self { slots: Mutex::default(), room }
    }

    /// Those who ask while it is being made wait for it. A failure is not kept, so that the user
    /// can mend its cause and try again. That the source lacks something is kept.
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        self.slot(key).get_or_init(|| make().map(Arc::new)).clone()
    }

    /// Only if it has been made.
    pub fn peek(&self, key: &K) -> Option<Arc<V>> {
        self.slots().iter().find(|(other, _)| other == key)?.1.get()?.clone().ok()
    }

    pub fn clear(&self) {
        self.slots().clear();
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = self.slots();
        slots.retain(
            |(_, slot)| !matches!(slot.get(), Some(Err(e)) if e.kind != ErrorKind::Lacking),
        );
        let found = slots.iter().position(|(other, _)| *other == key);
        let slot = found.map(|at| slots.remove(at).1).unwrap_or_default();
        slots.push((key, Arc::clone(&slot)));
        if slots.len() > self.room {
            slots.remove(0);
        }
        slot
    }

    fn slots(&self) -> MutexGuard<'_, Vec<(K, Slot<V>)>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
