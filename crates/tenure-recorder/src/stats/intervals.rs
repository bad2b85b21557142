//! Totals per interval. An emptied interval gives up its slot, so memory follows the live heap
//! and a push costs only what changed.

use tenure_recording::IntervalUpdate;

use crate::objects::{Change, Total};

/// Where an interval's total is kept while it has objects.
#[derive(Clone, Copy)]
pub struct IntervalSlot(u32);

pub struct Intervals {
    slots: Vec<(u64, Total)>,
    vacant: Vec<IntervalSlot>,
    touched: Vec<IntervalSlot>,
    open: IntervalSlot,
}

impl Default for Intervals {
    fn default() -> Self {
        let slots = vec![(0, Total::default())];
        Self { slots, vacant: Vec::new(), touched: Vec::new(), open: IntervalSlot(0) }
    }
}

impl Intervals {
    /// The interval that new objects join.
    #[inline]
    pub fn open(&self) -> IntervalSlot {
        self.open
    }

    #[inline]
    pub fn apply(&mut self, slot: IntervalSlot, change: Change) {
        if self.slots[slot.0 as usize].1.apply(change) {
            self.touched.push(slot);
        }
    }

    /// Closes the open interval. Returns its number, and the intervals that changed.
    pub fn close(&mut self) -> (u64, Vec<IntervalUpdate>) {
        let closed = self.slots[self.open.0 as usize].0;
        // Listed even if nothing was born in it, so that its slot is reclaimed.
        self.apply(self.open, Change { count: 0, bytes: 0 });

        let mut updates = Vec::new();
        for slot in self.touched.drain(..) {
            let (interval, total) = &mut self.slots[slot.0 as usize];
            if total.report() {
                updates.push(IntervalUpdate::new(*interval, total.count, total.bytes));
            }
            if total.count == 0 {
                self.vacant.push(slot);
            }
        }
        updates.sort_unstable_by_key(|update| update.interval);

        self.open = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(Default::default());
            IntervalSlot(self.slots.len() as u32 - 1)
        });
        self.slots[self.open.0 as usize] = (closed + 1, Total::default());
        (closed, updates)
    }
}
