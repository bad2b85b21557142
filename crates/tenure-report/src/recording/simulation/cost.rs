//! What a model's collections add up to.

use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ts_rs::TS)]
pub struct Cost {
    pub minor_collections: u64,
    pub major_collections: u64,
    pub copied_bytes: u64,
    pub marked_bytes: u64,
    /// The share of the bytes collected that survived; with generations, of the nursery's. Null if
    /// there were none.
    pub survival_rate: Option<f64>,
    #[serde(skip)]
    collected: u64,
    #[serde(skip)]
    survived: u64,
}

impl Cost {
    /// A collection of a heap that is one space, in which `kept` of `used` bytes survive.
    pub(super) fn whole_heap(&mut self, copying: bool, used: u64, kept: u64) {
        self.major_collections += 1;
        add(if copying { &mut self.copied_bytes } else { &mut self.marked_bytes }, kept);
        self.survive(used, kept);
    }

    pub(super) fn nursery(&mut self, used: u64, kept: u64) {
        self.minor_collections += 1;
        add(&mut self.copied_bytes, kept);
        self.survive(used, kept);
    }

    pub(super) fn old_space(&mut self, kept: u64) {
        self.major_collections += 1;
        add(&mut self.marked_bytes, kept);
    }

    fn survive(&mut self, used: u64, kept: u64) {
        add(&mut self.collected, used);
        add(&mut self.survived, kept);
        self.survival_rate =
            (self.collected != 0).then(|| self.survived as f64 / self.collected as f64);
    }
}

fn add(total: &mut u64, bytes: u64) {
    *total = total.saturating_add(bytes);
}

/// How one model did with one set of death times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ts_rs::TS)]
pub struct Outcome {
    /// The smallest heap in which the program runs with this model, nursery and schedule.
    pub min_heap_bytes: u64,
    /// Null if the program does not fit.
    pub cost: Option<Cost>,
}
