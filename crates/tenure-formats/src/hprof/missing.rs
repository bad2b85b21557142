//! References to objects that are not in the file. HPROF counts nothing, so only these show that
//! part of a heap was lost from a file that still ends properly.

use tenure_heap::{EdgeKind, Link};

/// Sound dumps have some. The JVM's own arrays refer to its metadata and to archived classes, which
/// in a tiny heap can be a quarter of all references. Fields do so hardly ever.
const MAX_SHARE_IN_ARRAYS: f64 = 0.5;
const MAX_SHARE_IN_FIELDS: f64 = 0.01;
const ALWAYS_ALLOWED: usize = 100;

#[derive(Clone, Copy, Default)]
pub struct Missing {
    in_arrays: usize,
    in_fields: usize,
}

impl Missing {
    #[cold]
    pub fn add(&mut self, link: Link) {
        self.in_arrays += usize::from(link.kind() == EdgeKind::Element);
        self.in_fields += usize::from(link.kind() == EdgeKind::Field);
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            in_arrays: self.in_arrays + other.in_arrays,
            in_fields: self.in_fields + other.in_fields,
        }
    }

    /// What is wrong, if too many of all the `references` lead nowhere.
    pub fn damage(self, references: usize) -> Option<String> {
        let exceeds = |count: usize, share| {
            count > ALWAYS_ALLOWED && count as f64 > references as f64 * share
        };
        let is_damaged = exceeds(self.in_arrays, MAX_SHARE_IN_ARRAYS)
            || exceeds(self.in_fields, MAX_SHARE_IN_FIELDS);
        let count = self.in_arrays + self.in_fields;
        is_damaged.then(|| {
            format!("{count} of its {references} references lead to objects that it lacks")
        })
    }
}
