//! Count and bytes per class, kept current so that a census costs only what changed.

use rustc_hash::FxHashMap;
use tenure_recording::{Class, ClassId, ClassTotal};

use crate::objects::{Change, Total};

#[derive(Default)]
pub struct Histogram {
    ids: FxHashMap<Class, ClassId>,
    totals: Vec<Total>,
    touched: Vec<ClassId>,
    bytes: u64,
}

impl Histogram {
    pub fn find(&self, class: &Class) -> Option<ClassId> {
        self.ids.get(class).copied()
    }

    pub fn insert(&mut self, class: Class) -> ClassId {
        let id = ClassId(self.totals.len() as u32);
        self.totals.push(Total::default());
        self.ids.insert(class, id);
        id
    }

    #[inline]
    pub fn knows(&self, class: ClassId) -> bool {
        class.index() < self.totals.len()
    }

    #[inline]
    pub fn apply(&mut self, class: ClassId, change: Change) {
        self.bytes = self.bytes.wrapping_add_signed(change.bytes);
        if self.totals[class.index()].apply(change) {
            self.touched.push(class);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Makes the class one block of `bytes`, or nothing.
    pub fn set(&mut self, class: ClassId, bytes: u64) {
        let total = self.totals[class.index()];
        let count = i64::from(bytes != 0) - total.count as i64;
        self.apply(class, Change { count, bytes: bytes.wrapping_sub(total.bytes) as i64 });
    }

    /// The classes that differ from the last census.
    pub fn census(&mut self) -> Vec<ClassTotal> {
        self.touched.sort_unstable();
        let changed = self.touched.drain(..).filter_map(|class| {
            let total = &mut self.totals[class.index()];
            total.report().then_some(ClassTotal { class, count: total.count, bytes: total.bytes })
        });
        changed.collect()
    }
}
