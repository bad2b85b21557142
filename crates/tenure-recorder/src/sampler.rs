//! Picks allocations as a Poisson process over bytes.
//!
//! An object of `s` bytes is picked with probability `p = 1 - exp(-s / interval)` and stands for
//! `1 / p` objects. Fixed steps would fall in with any loop of the same period.

use std::hash::{BuildHasher, RandomState};

pub struct Sampler {
    interval: f64,
    /// Bytes until the next pick.
    remaining: f64,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(interval: u64, seed: Option<u64>) -> Self {
        // `Rng::new` leaves a block on the VM's thread, which valgrind reports as possibly lost.
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(interval));
        let random = fastrand::Rng::with_seed(seed);
        let mut sampler = Self { interval: interval.max(1) as f64, remaining: 0.0, random };
        sampler.rearm();
        sampler
    }

    #[inline]
    pub fn picks(&mut self, bytes: u64) -> bool {
        self.remaining -= bytes.max(1) as f64;
        let picked = self.remaining <= 0.0;
        if picked {
            self.rearm();
        }
        picked
    }

    /// `1 / p`, rounded up or down at random so that whole numbers stay unbiased.
    pub fn weight(&mut self, bytes: u64) -> u32 {
        let probability = -(-(bytes.max(1) as f64) / self.interval).exp_m1();
        (probability.recip() + self.random.f64()) as u32
    }

    fn rearm(&mut self) {
        self.remaining = -(1.0 - self.random.f64()).ln() * self.interval;
    }
}
