//! How many heaps are in their last measurement. A program is let go at the fork, so processes can end
//! faster than their dumps are written, and each child that waits keeps its heap.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A pool's workers end together, and each should still have its dump.
const MIN_ROOM: usize = 8;

static ENDING: AtomicUsize = AtomicUsize::new(0);

/// One place in the backlog, until it is dropped.
pub struct Ending(());

impl Ending {
    /// `None` if the backlog is full.
    pub fn begin() -> Option<Self> {
        let room = room();
        ENDING.fetch_update(Relaxed, Relaxed, |count| (count < room).then_some(count + 1)).ok()?;
        Some(Self(()))
    }
}

impl Drop for Ending {
    fn drop(&mut self) {
        ENDING.fetch_sub(1, Relaxed);
    }
}

pub fn is_full() -> bool {
    let count = ENDING.load(Relaxed);
    count >= MIN_ROOM && count >= room()
}

fn room() -> usize {
    MIN_ROOM.max(2 * std::thread::available_parallelism().map_or(1, NonZero::get))
}
