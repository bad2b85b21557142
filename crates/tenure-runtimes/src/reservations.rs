//! The memory that dumps under way are still to take. Heaps that end together are dumped together,
//! and each would otherwise count on the same free memory.

use std::num::NonZero;
use std::sync::{Arc, Mutex};

use crate::lock::lock;

/// What a forked child is likely to take, as a multiple of its heap. It only decides whether two
/// run side by side.
const USUAL_FACTOR: u64 = 16;

#[derive(Clone, Default)]
pub struct Reservations(Arc<Mutex<Reserved>>);

#[derive(Default)]
struct Reserved {
    bytes: u64,
    count: usize,
}

/// Holds its bytes until it is dropped.
pub struct Reservation {
    reservations: Reservations,
    bytes: u64,
    /// What was left after this reservation and all the others.
    pub spare: u64,
}

impl Reservations {
    /// Fails with what the other reservations leave of `free`.
    pub fn reserve(&self, bytes: u64, free: u64) -> Result<Reservation, u64> {
        self.reserve_if(bytes, free, |_, left| left >= bytes)
    }

    /// For a forked child. One always gets to try, and others if there are cores and memory for them.
    pub fn take_turn(&self, heap: u64, free: u64) -> Option<Reservation> {
        let bytes = heap.saturating_mul(USUAL_FACTOR);
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        self.reserve_if(bytes, free, |count, left| count == 0 || (count < cores && left >= bytes))
            .ok()
    }

    /// For the holder of a reservation.
    pub fn is_alone(&self) -> bool {
        lock(&self.0).count == 1
    }

    fn reserve_if(
        &self,
        bytes: u64,
        free: u64,
        may: impl FnOnce(usize, u64) -> bool,
    ) -> Result<Reservation, u64> {
        let mut reserved = lock(&self.0);
        let left = free.saturating_sub(reserved.bytes);
        if !may(reserved.count, left) {
            return Err(left);
        }
        *reserved = Reserved { bytes: reserved.bytes + bytes, count: reserved.count + 1 };
        Ok(Reservation { reservations: self.clone(), bytes, spare: left.saturating_sub(bytes) })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let mut reserved = lock(&self.reservations.0);
        *reserved = Reserved { bytes: reserved.bytes - self.bytes, count: reserved.count - 1 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_memory_is_promised_once_and_comes_back() {
        let reservations = Reservations::default();
        let first = reservations.reserve(60, 100).unwrap();
        assert_eq!(first.spare, 40);
        assert_eq!(reservations.reserve(60, 100).err(), Some(40));
        drop(first);
        assert_eq!(reservations.reserve(100, 100).unwrap().spare, 0);
    }

    #[test]
    fn a_child_may_try_alone_however_little_is_free() {
        let reservations = Reservations::default();
        let first = reservations.take_turn(100, 10).unwrap();
        assert!(reservations.take_turn(100, 10).is_none());
        drop(first);
        assert!(reservations.take_turn(100, 10).is_some());
    }
}
