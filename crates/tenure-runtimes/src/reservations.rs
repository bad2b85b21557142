//! The memory that dumps under way are still to take. Heaps that end together are dumped together,
//! and each would otherwise count on the same free memory.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Default)]
pub struct Reservations(Arc<AtomicU64>);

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
        let left = |others| free.saturating_sub(others);
        let add = |others| (left(others) >= bytes).then(|| others + bytes);
        let others = self.0.fetch_update(Relaxed, Relaxed, add).map_err(left)?;
        Ok(Reservation { reservations: self.clone(), bytes, spare: left(others) - bytes })
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.reservations.0.fetch_sub(self.bytes, Relaxed);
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
}
