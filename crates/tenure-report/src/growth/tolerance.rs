//! How much a size may gain over the work without being a leak.

use super::Verdict;
use super::trend::Trend;

/// A heap is steady only if a leak of this share of it would have shown.
pub const MAX_UNSEEN: f64 = 0.045;
/// What the caches of libraries may take, which fill slowly under a light load.
pub const LIBRARY_CACHES: f64 = 1e6;

/// How precisely a kind of size is known, and the gain that is too small to matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    pub error: f64,
    pub bytes: f64,
    share: f64,
}

impl Scale {
    /// A watched runtime's compilers and caches add about this much as they warm up.
    pub const WATCHED: Self = Self { error: 12e3, bytes: 400e3, share: 0.006 };
    pub const EXACT: Self = Self { error: 1e3, bytes: 48e3, share: 0.015 };
    pub const SAMPLED: Self = Self { share: 0.06, ..Self::EXACT };
    /// Allocators take memory that no object owns in large pieces, and keep what is freed.
    pub const UNOWNED: Self = Self { error: 500e3, bytes: 12e6, share: 0.2 };

    pub fn tolerance(self, live_bytes: f64) -> Tolerance {
        let of_size = Tolerance { growing: 0.0, steady: live_bytes * MAX_UNSEEN };
        of_size.at_least(self.bytes.max(live_bytes * self.share))
    }
}

/// A slope must be known to be above the first to be growing, and below the second to be steady.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub growing: f64,
    pub steady: f64,
}

impl Tolerance {
    pub fn at_least(self, bytes: f64) -> Self {
        Self { growing: self.growing.max(bytes), steady: self.steady.max(2.0 * bytes) }
    }

    pub fn verdict(self, trend: Trend) -> Verdict {
        match () {
            () if trend.low > self.growing => Verdict::Growing,
            () if trend.high < self.steady => Verdict::Steady,
            () => Verdict::Inconclusive,
        }
    }
}
