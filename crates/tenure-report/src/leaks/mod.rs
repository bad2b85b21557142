//! What leaks: a verdict, and the objects that are kept, with who keeps them and who made them.

mod dumps;
mod finding;
mod fingerprint;

pub use dumps::DumpSeries;
pub(crate) use finding::findings;
pub use finding::{Allocation, Holding, Leak, Survivors};
use serde::Serialize;

use crate::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The live size does not keep rising, however large it is.
    Steady,
    /// There is too little evidence.
    Inconclusive,
    /// The live size still rises at the end.
    Growing,
}

#[derive(Debug, Serialize)]
pub struct Leaks {
    pub verdict: Verdict,
    /// What to do about an inconclusive verdict, or about a leak whose holder is not known.
    pub advice: Option<String>,
    /// What was looked at: `dump`, `dumps` or `recording`.
    pub evidence: &'static str,
    /// The live size at each dump.
    pub live_bytes: Vec<u64>,
    /// Worst first. With a steady verdict there are none, and with an inconclusive one they are
    /// only the places where memory accumulates.
    pub leaks: Vec<Leak>,
    pub omitted: usize,
    #[serde(skip)]
    pub partial: bool,
}

impl Leaks {
    /// Applies `--filter` and `--limit`, which do not change the verdict.
    pub fn select(mut self, selection: &Selection) -> Self {
        self.leaks.retain(|leak| leak.is_in(selection));
        self.omitted = selection.cut(&mut self.leaks);
        self
    }
}
