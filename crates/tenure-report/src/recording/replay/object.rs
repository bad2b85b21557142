//! An object that has not been freed.

use tenure_recording::{ClassId, StackId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Object {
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
