//! Whether a heap keeps growing, and as far as a recording can tell, from where.
//!
//! Every size is a series over a clock of work, and one test in `trend` judges them all. Finding what
//! holds the growth is left to `leaks`.

mod detector;
mod heap;
mod history;
mod pools;
mod recurrence;
mod site_search;
mod site_sizes;
mod steps;
mod tolerance;
mod trend;

use std::collections::HashMap;

pub use detector::GrowthDetector;
pub(crate) use heap::Doubt;
pub use pools::GrowingPool;
use serde::Serialize;
pub use site_search::GrowingSite;
pub use site_sizes::{LiveSite, SiteSizes};
pub(crate) use steps::rhythm;
pub(crate) use tolerance::{LIBRARY_CACHES, MAX_UNSEEN};
pub(crate) use trend::{Point, STARTED, Trend, WINDOWS, median};

use crate::recording::CodePosition;
use crate::recording::peak::PeakSize;
use crate::recording::taken_dumps::TakenDump;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The live size does not keep rising with the work, however large it is.
    Steady,
    /// There is too little evidence.
    #[default]
    Inconclusive,
    /// The live size still rises at the end.
    Growing,
}

#[derive(Debug, Default)]
pub struct Growth {
    pub verdict: Verdict,
    pub advice: Option<&'static str>,
    /// At the end of the work.
    pub live_bytes: Option<u64>,
    /// What the heap and its objects gain in a third of the work, and how long that takes.
    pub late_bytes: u64,
    pub late_ms: u64,
    /// If it is steady, or would be but for how short it was: a leak that added this much would have shown.
    pub detectable_bytes: Option<u64>,
    /// Nobody stopped the program, so it may have been a job.
    pub ended_by_itself: bool,
    /// Enough to have been a leak went just before the end, and whether that was most of what grew.
    pub has_shut_down: bool,
    pub released: bool,
    /// The fastest first.
    pub sites: Vec<GrowingSite>,
    pub pools: Vec<GrowingPool>,
    /// The sites with the most live bytes, growing or not.
    pub large_sites: Vec<GrowingSite>,
    /// The sites that gained anything in the last third, each with the user's frame if it is a library's.
    pub busy_sites: Vec<(CodePosition, Option<CodePosition>)>,
    /// What each class gained since a census near the start of the last third, if there was one.
    pub class_gains: Option<HashMap<String, u64>>,
    /// How the runtime's class names are normalised.
    pub rules: tenure_heap::RuntimeRules,
    pub peak: Option<PeakSize>,
    pub dumps: Vec<TakenDump>,
    /// The note that says why there is no exit dump.
    pub skipped_dump: Option<String>,
    /// The heap's live sizes over the `span`, and the last before any shutdown.
    pub(crate) sizes: Vec<Point>,
    pub(crate) held: Point,
    pub(crate) span: history::Span,
    /// What a sample usually stands for, or 0 if every object is seen.
    pub(crate) sample_bytes: f64,
    pub(crate) recurrence: recurrence::Recurrence,
    pub(crate) doubt: Option<Doubt>,
    scale: tolerance::Scale,
}

/// Reports give growth as that of the last third of the work.
fn late_part(rate: f64) -> u64 {
    (rate / 3.0) as u64
}

impl Growth {
    /// How much a heap of this size may gain in the last third.
    pub fn tolerance(&self, live_bytes: u64) -> u64 {
        late_part(self.scale.tolerance(live_bytes as f64).growing)
    }

    /// Whether a moment since which the heap has gained this much can be compared with the end. It
    /// is well before that, and after start-up: the late pace accounts for about all of the gain.
    pub fn is_comparable(&self, gain: u64) -> bool {
        (self.late_bytes / 2..=self.late_bytes.saturating_mul(7) / 2).contains(&gain)
    }
}
