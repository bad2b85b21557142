//! The memory that dumps under way are still to take. Heaps that end together are dumped together,
//! and each would otherwise count on the same free memory.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Default)]
pub struct Claims(Arc<AtomicU64>);

/// Holds its bytes until it is dropped.
pub struct Claim {
    claims: Claims,
    bytes: u64,
    /// What was left after this claim and all the others.
    pub spare: u64,
}

impl Claims {
    /// Fails with what the other claims leave of `free`.
    pub fn claim(&self, bytes: u64, free: u64) -> Result<Claim, u64> {
        let left = |others| free.saturating_sub(others);
        let add = |others| (left(others) >= bytes).then(|| others + bytes);
        let others = self.0.fetch_update(Relaxed, Relaxed, add).map_err(left)?;
        Ok(Claim { claims: self.clone(), bytes, spare: left(others) - bytes })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claims.0.fetch_sub(self.bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_memory_is_promised_once_and_comes_back() {
        let claims = Claims::default();
        let first = claims.claim(60, 100).unwrap();
        assert_eq!(first.spare, 40);
        assert_eq!(claims.claim(60, 100).err(), Some(40));
        drop(first);
        assert_eq!(claims.claim(100, 100).unwrap().spare, 0);
    }
}
