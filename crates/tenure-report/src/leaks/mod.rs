//! What leaks: a verdict, and the objects that are kept, with who keeps them and who made them.

mod baseline;
mod dump_choice;
mod dump_summary;
mod dumps;
mod finding;
mod fingerprint;
mod flight;
mod gains;
mod late_samples;
mod peak;
mod profile;
mod recording;
mod remainder;
mod sites;
mod summary;
mod witness;

use std::collections::BTreeSet;

pub use dumps::DumpSeries;
pub(crate) use finding::findings;
pub use finding::{Allocation, Holding, Leak, Rate, Survivors};
pub use gains::HolderGains;
pub use late_samples::LateSamples;
pub use peak::Peak;
use serde::Serialize;
pub use summary::Summary;

use crate::Selection;
use crate::growth::{GrowingPool, GrowingSite, Verdict};
use crate::words::VerdictBasis;

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Leaks {
    pub verdict: Verdict,
    /// Empty until [`Self::summarise`].
    pub summary: Summary,
    /// What to do about an inconclusive verdict, or about a leak whose holder is not known.
    pub advice: Option<String>,
    /// What bears on the sizes of the last dump, such as that much of it is garbage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub evidence: VerdictBasis,
    /// The live size at each dump, or at the start and end of the last third of a recording's work.
    pub live_bytes: Vec<u64>,
    /// With a steady recording: a leak that added this much over the run would have shown.
    pub detectable_bytes: Option<u64>,
    /// It grew, and then ended by itself. So it may be a job that only built its result.
    pub may_be_a_job: bool,
    /// What a program that ended by itself held at its most, unless that is small.
    pub peak: Option<Peak>,
    /// What grew went just before the end, as when the function that held it returns.
    pub released: bool,
    /// The dump in which a recording's holders were found.
    pub dump: Option<String>,
    /// The earlier one with which that was compared.
    pub baseline: Option<String>,
    /// Where a recording's growth was allocated, and the memory outside the heap that grows.
    pub growing_sites: Vec<GrowingSite>,
    pub growing_pools: Vec<GrowingPool>,
    /// Worst first. With a steady verdict there are none, and with an inconclusive one they are
    /// only the places where memory accumulates.
    pub leaks: Vec<Leak>,
    pub omitted: usize,
    #[serde(skip)]
    pub partial: bool,
    /// The fingerprints of the leaks that were taken out, and the verdict on what that left.
    #[serde(skip)]
    pub accepted: BTreeSet<String>,
    #[serde(skip)]
    is_tools_own: bool,
    /// Its holders are those that a dump has shown to grow.
    #[serde(skip)]
    is_compared: bool,
    #[serde(skip)]
    remainder: Option<Verdict>,
}

impl Leaks {
    /// The verdict without the accepted leaks.
    pub fn remainder(&self) -> Verdict {
        self.remainder.unwrap_or(self.verdict)
    }

    /// Adds what another heap of the same run leaks.
    pub fn and(mut self, other: Self) -> Self {
        self.leaks.extend(other.leaks);
        self.accepted.extend(other.accepted);
        self
    }

    /// Applies `--filter` and `--limit`, which do not change the verdict.
    pub fn select(mut self, selection: &Selection) -> Self {
        self.leaks.retain(|leak| leak.is_in(selection));
        self.omitted = selection.cut(&mut self.leaks);
        self
    }
}
