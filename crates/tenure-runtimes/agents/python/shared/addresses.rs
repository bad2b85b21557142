//! A number for each object, by its address.
//!
//! Objects that are used together mostly lie together. So this keeps a table for each page of the
//! heap, where a hash of the whole address would miss the cache at every step.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

const PAGE_BITS: u32 = 12;
/// No object is smaller than 16 bytes.
const SLOT_BITS: u32 = 4;
const SLOTS: usize = 1 << (PAGE_BITS - SLOT_BITS);
const RECENT: usize = 256;
const VACANT: u32 = u32::MAX;

pub type ByAddress<T> = HashMap<u64, T, BuildHasherDefault<AddressHasher>>;

#[derive(Default)]
pub struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    #[inline]
    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

pub struct AddressTable {
    /// Where each page's slots begin.
    pages: ByAddress<usize>,
    recent: Box<[(u64, usize); RECENT]>,
    slots: Vec<u32>,
}

impl Default for AddressTable {
    fn default() -> Self {
        let recent = Box::new([(u64::MAX, 0); RECENT]);
        Self { pages: ByAddress::default(), recent, slots: Vec::new() }
    }
}

impl AddressTable {
    #[inline]
    pub fn get(&mut self, address: u64) -> Option<u32> {
        self.slot(address, false).map(|slot| *slot).filter(|&number| number != VACANT)
    }

    /// Returns the number that was there.
    #[inline]
    pub fn insert(&mut self, address: u64, number: u32) -> Option<u32> {
        Some(std::mem::replace(self.slot(address, true)?, number)).filter(|&old| old != VACANT)
    }

    #[inline]
    pub fn remove(&mut self, address: u64) -> Option<u32> {
        Some(std::mem::replace(self.slot(address, false)?, VACANT)).filter(|&old| old != VACANT)
    }

    #[inline]
    fn slot(&mut self, address: u64, adds: bool) -> Option<&mut u32> {
        let page = address >> PAGE_BITS;
        let recent = self.recent.get_mut(page as usize % RECENT)?;
        if recent.0 != page {
            let first = match self.pages.get(&page) {
                Some(&first) => first,
                None if adds => {
                    let first = self.slots.len();
                    self.slots.resize(first + SLOTS, VACANT);
                    *self.pages.entry(page).or_insert(first)
                }
                None => return None,
            };
            *recent = (page, first);
        }
        self.slots.get_mut(recent.1 + (address >> SLOT_BITS) as usize % SLOTS)
    }
}
