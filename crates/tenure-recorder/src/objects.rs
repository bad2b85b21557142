//! The objects that have not been freed, in slots that are reused.

use tenure_recording::{ClassId, StackId};

use crate::stats::IntervalSlot;

/// How a VM names an object to the recorder, from its birth until it is freed.
///
/// A handle does not change when the object moves. Handles are small, dense numbers and are
/// reused; for a name that is never reused, see [`Recorder::id`](crate::Recorder::id).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Handle(u32);

impl Handle {
    /// The handle as a number, to keep in an object's header.
    pub fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`Handle::to_bits`].
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
pub struct Object {
    /// 0 in a vacant slot.
    pub id: u64,
    pub bytes: u64,
    pub class: ClassId,
    pub stack: StackId,
    pub interval: IntervalSlot,
    /// How many objects this one stands for, or 0 if only their bytes are known.
    pub weight: u32,
}

impl Object {
    /// What it adds to a total, as a count and as bytes.
    #[inline]
    pub fn share(&self) -> Change {
        let count = i64::from(self.weight.max(1));
        Change { count, bytes: (self.bytes as i64).wrapping_mul(count) }
    }
}

/// A signed step in a count and a size.
#[derive(Clone, Copy)]
pub struct Change {
    pub count: i64,
    pub bytes: i64,
}

impl std::ops::Neg for Change {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self { count: -self.count, bytes: self.bytes.wrapping_neg() }
    }
}

/// A count and a size that remember what was last said of them.
#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: u64,
    pub bytes: u64,
    reported: (u64, u64),
    touched: bool,
}

impl Total {
    /// Returns true on the first change since the last report, when the total needs listing.
    #[inline]
    pub fn apply(&mut self, change: Change) -> bool {
        self.count = self.count.wrapping_add_signed(change.count);
        self.bytes = self.bytes.wrapping_add_signed(change.bytes);
        !std::mem::replace(&mut self.touched, true)
    }

    /// Returns whether the figures differ from those of the last report.
    pub fn report(&mut self) -> bool {
        self.touched = false;
        let now = (self.count, self.bytes);
        std::mem::replace(&mut self.reported, now) != now
    }
}

#[derive(Default)]
pub struct Objects {
    slots: Vec<Object>,
    vacant: Vec<Handle>,
}

impl Objects {
    #[inline]
    pub fn insert(&mut self, object: Object) -> Handle {
        if let Some(handle) = self.vacant.pop() {
            self.slots[handle.index()] = object;
            return handle;
        }
        self.slots.push(object);
        Handle(self.slots.len() as u32 - 1)
    }

    /// One more than the highest handle so far.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn get(&self, handle: Handle) -> Option<&Object> {
        self.slots.get(handle.index()).filter(|object| object.id != 0)
    }

    #[inline]
    pub fn get_mut(&mut self, handle: Handle) -> Option<&mut Object> {
        self.slots.get_mut(handle.index()).filter(|object| object.id != 0)
    }

    #[inline]
    pub fn remove(&mut self, handle: Handle) -> Option<Object> {
        let slot = self.get_mut(handle)?;
        let object = *slot;
        slot.id = 0;
        self.vacant.push(handle);
        Some(object)
    }
}
