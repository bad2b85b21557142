//! The time that a pass over a heap takes, from what the heap holds.

use std::ops::{Add, AddAssign, Mul, Sub};
use std::time::Duration;

/// The mean in a heap that is slow for its size.
const SMALL_OBJECT_BYTES: f64 = 32.0;

#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub objects: f64,
    pub bytes: f64,
}

impl Amount {
    /// For bytes of which nothing is known.
    pub fn of_small_objects(bytes: f64) -> Self {
        Self { objects: bytes / SMALL_OBJECT_BYTES, bytes }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { objects: self.objects + other.objects, bytes: self.bytes + other.bytes }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// Never below nothing.
impl Sub for Amount {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let less = |one: f64, other: f64| (one - other).max(0.0);
        Self { objects: less(self.objects, other.objects), bytes: less(self.bytes, other.bytes) }
    }
}

impl Mul<f64> for Amount {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { objects: self.objects * factor, bytes: self.bytes * factor }
    }
}

/// On one idle core.
#[derive(Clone, Copy)]
pub struct Rate {
    pub base_ms: f64,
    pub object_ns: f64,
    pub byte_ns: f64,
}

impl Rate {
    pub fn of(self, amount: Amount) -> Duration {
        let nanoseconds = amount.objects * self.object_ns + amount.bytes * self.byte_ns;
        Duration::from_nanos((self.base_ms * 1e6 + nanoseconds) as u64)
    }

    /// A guess, with no more objects than all cores could have passed over in the time that it `took`.
    pub fn at_most(self, guess: Amount, took: Duration) -> Amount {
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
        let most = took.as_nanos() as f64 * cores / self.object_ns;
        Amount { objects: guess.objects.min(most), ..guess }
    }
}
