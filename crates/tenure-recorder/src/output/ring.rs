//! A queue from the VM's thread to the writer's, three words to a message.
//!
//! Each message is visible as soon as it is queued. With batches, whatever a program did just
//! before it blocked or hung would never reach the disk.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub const CAPACITY: u64 = 1 << 15;

pub type Words = [u64; 3];

/// On a cache line of its own, so that the two threads do not fight over one.
#[derive(Default)]
#[repr(align(128))]
struct Counter(AtomicU64);

pub struct Ring {
    slots: Box<[[AtomicU64; 3]]>,
    written: Counter,
    taken: Counter,
}

impl Default for Ring {
    fn default() -> Self {
        Self {
            slots: (0..CAPACITY).map(|_| Default::default()).collect(),
            written: Counter::default(),
            taken: Counter::default(),
        }
    }
}

impl Ring {
    /// The producer may put messages up to, but not including, this position.
    pub fn limit(&self) -> u64 {
        self.taken.0.load(Acquire) + CAPACITY
    }

    /// Queues the message at `position`, which counts up from 0 and stays below the limit.
    #[inline]
    pub fn put(&self, position: u64, words: Words) {
        for (slot, word) in self.slots[(position % CAPACITY) as usize].iter().zip(words) {
            slot.store(word, Relaxed);
        }
        self.written.0.store(position + 1, Release);
    }

    /// Hands over what has been queued so far.
    pub fn drain(&self, mut take: impl FnMut(Words)) {
        let written = self.written.0.load(Acquire);
        for position in self.taken.0.load(Relaxed)..written {
            take(self.slots[(position % CAPACITY) as usize].each_ref().map(|w| w.load(Relaxed)));
            if position % 1024 == 0 {
                self.taken.0.store(position, Release);
            }
        }
        self.taken.0.store(written, Release);
    }
}
