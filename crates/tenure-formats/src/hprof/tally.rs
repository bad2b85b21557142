//! Counts by class, kept so that sizes can be worked out once the layout is known.

use super::recent::Alike;

/// The least distance seen from an object to the next one's address: an upper bound on its size.
#[derive(Clone, Copy)]
pub struct Gap {
    pub bytes: u64,
    /// How many objects had it.
    pub times: u64,
}

impl Default for Gap {
    fn default() -> Self {
        Self { bytes: u64::MAX, times: 0 }
    }
}

impl Gap {
    #[inline]
    pub fn merge(&mut self, other: Self) {
        if other.bytes == self.bytes {
            self.times += other.times;
        } else if other.bytes < self.bytes {
            *self = other;
        }
    }
}

/// The largest alignment that a JVM allows. Arrays whose lengths differ by it have equal padding.
pub const PERIOD: usize = 256;

#[derive(Clone)]
pub struct Tally {
    /// The class's id, or for a primitive array the index of its element type.
    pub class: u64,
    pub count: u64,
    /// The offset and id of the first.
    pub first: (u64, u64),
    /// For instances, the fewest bytes of values in any, and that one's offset.
    pub shortest: (u32, u64),
    /// For arrays, the sum of their lengths, and their counts by length modulo [`PERIOD`].
    pub elements: u64,
    pub by_length: Vec<u64>,
    /// One for instances, and for arrays one for each short length.
    pub gaps: Vec<Gap>,
}

impl Tally {
    pub fn new(class: u64, is_array: bool) -> Self {
        Self {
            class,
            count: 0,
            first: (u64::MAX, 0),
            shortest: (u32::MAX, 0),
            elements: 0,
            by_length: vec![0; if is_array { PERIOD } else { 0 }],
            gaps: vec![Gap::default(); if is_array { 32 } else { 1 }],
        }
    }

    pub fn is_array(&self) -> bool {
        !self.by_length.is_empty()
    }

    pub fn add(&mut self, alike: &Alike) {
        self.count += alike.count;
        self.first = self.first.min(alike.first);
        if !self.is_array() {
            self.shortest = self.shortest.min((alike.len, alike.first.0));
            return self.gaps[0].merge(alike.gap);
        }
        self.elements += alike.count * u64::from(alike.len);
        self.by_length[alike.len as usize % PERIOD] += alike.count;
        self.gaps.get_mut(alike.len as usize).into_iter().for_each(|gap| gap.merge(alike.gap));
    }

    /// The order of merging makes no difference, so neither does the number of threads.
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.first = self.first.min(other.first);
        self.shortest = self.shortest.min(other.shortest);
        self.elements += other.elements;
        self.by_length.iter_mut().zip(&other.by_length).for_each(|(sum, count)| *sum += count);
        self.gaps.iter_mut().zip(&other.gaps).for_each(|(gap, other)| gap.merge(*other));
    }
}
