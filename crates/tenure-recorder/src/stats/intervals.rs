//! Totals per interval. An emptied interval gives up its slot, so memory follows the live heap
//! and a push costs only what changed.

use tenure_recording::IntervalUpdate;

use crate::objects::{Change, Total};

/// Where an interval's total is kept while it has objects.
#[derive(Clone, Copy)]
pub struct IntervalSlot(u32);

#[derive(Clone, Copy, Default)]
struct Interval {
    number: u64,
    total: Total,
    /// Once it is closed: when, and the last id in it.
    end: Option<(u64, u64)>,
}

pub struct Intervals {
    slots: Vec<Interval>,
    vacant: Vec<IntervalSlot>,
    touched: Vec<IntervalSlot>,
    open: IntervalSlot,
}

impl Default for Intervals {
    fn default() -> Self {
        let slots = vec![Interval::default()];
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
        if self.slots[slot.0 as usize].total.apply(change) {
            self.touched.push(slot);
        }
    }

    /// The time and last id of each closed interval that still has objects, in order.
    pub fn ends(&self) -> Vec<(u64, u64)> {
        let occupied = self.slots.iter().filter(|interval| interval.total.count != 0);
        let mut ends: Vec<_> = occupied.filter_map(|interval| interval.end).collect();
        ends.sort_unstable();
        ends
    }

    /// Closes the open interval. Returns its number, and the intervals that changed.
    pub fn close(&mut self, ms: u64, last_id: u64) -> (u64, Vec<IntervalUpdate>) {
        let closed = self.slots[self.open.0 as usize].number;
        self.slots[self.open.0 as usize].end = Some((ms, last_id));
        // Listed even if nothing was born in it, so that its slot is reclaimed.
        self.apply(self.open, Change { count: 0, bytes: 0 });

        let mut updates = Vec::new();
        for slot in self.touched.drain(..) {
            let Interval { number, total, .. } = &mut self.slots[slot.0 as usize];
            if total.report() {
                updates.push(IntervalUpdate::new(*number, total.count, total.bytes));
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
        self.slots[self.open.0 as usize] = Interval { number: closed + 1, ..Interval::default() };
        (closed, updates)
    }
}
