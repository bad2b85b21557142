//! The VM's one kind of object, a word to a box:
//!
//! ```text
//! | MMTk's forwarding state | serial number | count of fields | fields ... |
//! ```

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use mmtk::util::{Address, ObjectReference};

pub const WORD: usize = size_of::<usize>();
const SERIAL: usize = 1;
const COUNT: usize = 2;
const FIELDS: usize = 3;

/// An object's address. One that is kept across a collection must be kept in a [`Slot`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Object(usize);

/// A root or a field.
#[repr(transparent)]
pub struct Slot(AtomicUsize);

impl Object {
    pub fn size_with(fields: usize) -> usize {
        (FIELDS + fields) * WORD
    }

    /// `start` is zeroed memory from MMTk.
    pub fn initialise(start: Address, serial: u64, fields: usize) -> Self {
        let object = Self(start.as_usize());
        object.word(SERIAL).0.store(serial as usize, Relaxed);
        object.word(COUNT).0.store(fields, Relaxed);
        object
    }

    /// Which allocation made it. Only the checks read this; the recorder is never told.
    pub fn serial(self) -> u64 {
        self.word(SERIAL).0.load(Relaxed) as u64
    }

    pub fn field_count(self) -> usize {
        self.word(COUNT).0.load(Relaxed)
    }

    pub fn size(self) -> usize {
        Self::size_with(self.field_count())
    }

    pub fn field(self, index: usize) -> &'static Slot {
        assert!(index < self.field_count());
        self.word(FIELDS + index)
    }

    pub fn fields(self) -> impl Iterator<Item = &'static Slot> {
        (0..self.field_count()).map(move |index| self.word(FIELDS + index))
    }

    pub fn address(self) -> u64 {
        self.0 as u64
    }

    pub fn reference(self) -> ObjectReference {
        ObjectReference::from_raw_address(self.word(0).address()).expect("no object is at 0")
    }

    fn word(self, index: usize) -> &'static Slot {
        // SAFETY: the word lies in an object that MMTk allocated, and MMTk never unmaps its heap.
        unsafe { &*std::ptr::with_exposed_provenance(self.0 + index * WORD) }
    }
}

impl From<ObjectReference> for Object {
    fn from(reference: ObjectReference) -> Self {
        Self(reference.to_raw_address().as_usize())
    }
}

impl Slot {
    pub const fn empty() -> Self {
        Self(AtomicUsize::new(0))
    }

    pub fn get(&self) -> Option<Object> {
        Some(self.0.load(Relaxed)).filter(|&address| address != 0).map(Object)
    }

    /// Returns what was there.
    pub fn replace(&self, target: Option<Object>) -> Option<Object> {
        let old = self.get();
        self.0.store(target.map_or(0, |object| object.0), Relaxed);
        old
    }

    pub fn address(&self) -> Address {
        Address::from_mut_ptr(self.0.as_ptr())
    }
}
