//! How many heaps have a forked child at work. A program runs on after the fork, so many processes can
//! ask for more than the machine gets done, and each child that waits keeps its heap.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::available_parallelism;

/// A pool's workers end together, and each should still have its dump.
const MIN_PLACES: usize = 8;

static PLACES: LazyLock<usize> =
    LazyLock::new(|| MIN_PLACES.max(2 * available_parallelism().map_or(1, NonZero::get)));
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// One place in the backlog, until it is dropped.
pub struct Place(());

impl Place {
    /// `None` if the backlog is full.
    pub fn take() -> Option<Self> {
        let next = |taken| (taken < *PLACES).then_some(taken + 1);
        TAKEN.fetch_update(Relaxed, Relaxed, next).ok().map(|_| Self(()))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        TAKEN.fetch_sub(1, Relaxed);
    }
}
