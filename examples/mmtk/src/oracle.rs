//! Death times by brute force: a mark of the real heap from the roots, at every tick.

use crate::heap::ROOTS;
use crate::object::{Object, Slot};

#[derive(Default)]
pub struct Oracle {
    /// In order of birth: the last tick at which the object was reached.
    reached: Vec<u64>,
    pending: Vec<Object>,
}

impl Oracle {
    /// Moves the clock on for a birth, and returns the new tick.
    pub fn tick(&mut self) -> u64 {
        let now = self.reached.len() as u64 + 1;
        self.mark(now);
        self.reached.push(now);
        now
    }

    /// In order of birth, and `None` for an object that is still reachable.
    pub fn deaths(mut self) -> impl Iterator<Item = Option<u64>> {
        self.mark(u64::MAX);
        self.reached.into_iter().map(|tick| (tick != u64::MAX).then_some(tick))
    }

    fn mark(&mut self, now: u64) {
        self.pending.extend(ROOTS.iter().filter_map(Slot::get));
        while let Some(object) = self.pending.pop() {
            if std::mem::replace(&mut self.reached[object.serial() as usize - 1], now) != now {
                self.pending.extend(object.fields().filter_map(Slot::get));
            }
        }
    }
}
