//! The latest few results of costly work.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::refusal::Answer;

type Slot<V> = Arc<OnceLock<Answer<Arc<V>>>>;

pub struct Memo<K, V> {
    /// The most recently used is last.
    slots: Mutex<Vec<(K, Slot<V>)>>,
    room: usize,
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn new(room: usize) -> Self {
        Self { slots: Mutex::new(Vec::new()), room }
    }

    /// Those who ask while it is being made wait for it. A failure is not kept, so that the user
    /// can mend its cause and try again. That the source lacks something is kept.
    pub fn get(&self, key: K, make: impl FnOnce() -> Answer<V>) -> Answer<Arc<V>> {
        let slot = self.slot(key);
        let outcome = slot.get_or_init(|| {
            let made = make();
            crate::progress::hide();
            made.map(Arc::new)
        });
        outcome.clone()
    }

    fn slot(&self, key: K) -> Slot<V> {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|(_, slot)| !matches!(slot.get(), Some(Err(why)) if !why.is_lacking));
        let found = slots.iter().position(|(other, _)| *other == key);
        let slot = found.map(|at| slots.remove(at).1).unwrap_or_default();
        if slots.len() == self.room {
            slots.remove(0);
        }
        slots.push((key, Arc::clone(&slot)));
        slot
    }
}
