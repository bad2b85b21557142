//! Count and bytes per class, kept current so that a census costs only what changed.

use rustc_hash::FxHashMap;
use tenure_recording::{Class, ClassId, ClassTotal};

use crate::objects::{Change, Total};

#[derive(Default)]
pub struct Histogram {
    ids: FxHashMap<Class, ClassId>,
    classes: Vec<Class>,
    /// The classes that stand for memory outside any object.
    overheads: Vec<ClassId>,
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
        self.classes.push(class.clone());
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

    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The class and size of each block of overhead.
    pub fn overheads(&self) -> impl Iterator<Item = (ClassId, u64)> {
        let sized = self.overheads.iter().map(|&class| (class, self.totals[class.index()].bytes));
        sized.filter(|&(_, bytes)| bytes != 0)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Makes the class one block of `bytes`, or nothing.
    pub fn set(&mut self, class: ClassId, bytes: u64) {
        if !self.overheads.contains(&class) {
            self.overheads.push(class);
        }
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
