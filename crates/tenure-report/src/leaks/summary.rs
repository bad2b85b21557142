//! The verdict in words, which every renderer shows alike.

use serde::Serialize;

use super::Leaks;
use crate::growth::{GrowingPool, GrowingSite, Verdict};
use crate::recording::CodePosition;
use crate::words::VerdictBasis;

pub(super) const MAX_CALLERS: usize = 2;

/// The parts of "Growing, a likely leak: 4 MB → 9 MB live from dump to dump".
#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Summary {
    pub title: &'static str,
    /// Null for an inconclusive verdict.
    pub meaning: Option<&'static str>,
    /// The sizes that show it, in order.
    pub bytes: Vec<u64>,
    /// What those are of, and when.
    pub caption: String,
    /// The peak says more than the first leak does.
    pub leads_with_peak: bool,
}

impl Leaks {
    /// Fills in the summary and the leaks' callers, once the verdict and the leaks are final.
    pub fn summarise(&mut self) {
        self.summary = self.describe();
        for site in self.leaks.iter_mut().filter_map(|leak| leak.allocated_at.as_mut()) {
            if site.user_frame.is_none() && site.callers.is_empty() {
                site.callers = callers(&site.position, &self.growing_sites);
            }
        }
    }

    fn describe(&self) -> Summary {
        let (when, mut bytes) = (self.period(), self.live_bytes.clone());
        let (title, meaning, caption) = match (self.verdict, self.main_pool()) {
            (Verdict::Growing, Some(pool)) => {
                bytes = vec![pool.held_bytes.saturating_sub(pool.growth_bytes), pool.held_bytes];
                let caption = format!("of {} {when}", pool.name);
                ("Growing outside the heap", Some("a likely leak"), caption)
            }
            (Verdict::Growing, None) if self.is_a_job() => {
                let caption = format!(
                    "live {when}. It ended by itself, and none of your code made what grew"
                );
                ("Growing", Some("as a job that builds its result"), caption)
            }
            (Verdict::Growing, None) if self.may_be_a_job => {
                let caption = format!(
                    "live {when}. It ended by itself, so it may only have built its result"
                );
                ("Growing", Some("a leak or a job's result"), caption)
            }
            (Verdict::Growing, None) => ("Growing", Some("a likely leak"), format!("live {when}")),
            // Where it began is beside the point, and would read as growth after a swing.
            (Verdict::Steady, _) if self.evidence == VerdictBasis::Recording => {
                bytes = vec![bytes.pop().unwrap_or(0)];
                ("Steady", Some("no sign of a leak"), "live".into())
            }
            (Verdict::Steady, _) => ("Steady", Some("no sign of a leak"), format!("live {when}")),
            (Verdict::Inconclusive, _) if self.may_be_a_job => {
                let caption = "live. It grew and then ended by itself, so it may be a job that \
                    only built its result";
                ("Inconclusive", None, caption.into())
            }
            (Verdict::Inconclusive, _) => ("Inconclusive", None, "live".into()),
        };
        Summary {
            title,
            meaning,
            bytes,
            caption,
            leads_with_peak: self.is_a_job() && self.peak.is_some(),
        }
    }

    /// A compiler, say: it ended by itself, and nothing in what grew is the user's or a usual suspect.
    fn is_a_job(&self) -> bool {
        let is_unsuspected = self.leaks.first().is_none_or(|leak| leak.suspect.is_none());
        self.may_be_a_job && self.is_tools_own && is_unsuspected && self.main_pool().is_none()
    }

    fn period(&self) -> &'static str {
        match self.evidence {
            VerdictBasis::Dump | VerdictBasis::Dumps => "from dump to dump",
            _ if self.released && self.verdict == Verdict::Growing => {
                "late in the run, and let go at its very end"
            }
            _ if self.partial => "in the last third of what was recorded",
            VerdictBasis::Recording => "in the last third of its work",
        }
    }

    /// The memory outside the heap that grows most, if that is half of all the growth.
    fn main_pool(&self) -> Option<&GrowingPool> {
        let ends = self.live_bytes.first().zip(self.live_bytes.last());
        let rise = ends.map_or(0, |(first, last)| last.saturating_sub(*first));
        let fastest = self.growing_pools.iter().max_by_key(|pool| pool.growth_bytes);
        fastest.filter(|pool| pool.growth_bytes >= rise / 2)
    }
}

fn callers(site: &CodePosition, growing: &[GrowingSite]) -> Vec<CodePosition> {
    let stack = growing.iter().find(|one| one.position == *site).map_or(&[][..], |one| &one.stack);
    let outer = stack.iter().skip_while(|frame| *frame != site).skip(1);
    outer.filter(|frame| frame.file.is_some()).take(MAX_CALLERS).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_is_named_once_it_is_half_of_the_growth() {
        let summary = |growth_bytes| {
            let pool =
                GrowingPool { name: "buffers".into(), owned: true, held_bytes: 30, growth_bytes };
            let (verdict, live_bytes, growing_pools) = (Verdict::Growing, vec![50, 70], vec![pool]);
            let summary =
                Leaks { verdict, live_bytes, growing_pools, ..Leaks::default() }.describe();
            (summary.title, summary.bytes)
        };
        assert_eq!(summary(9), ("Growing", vec![50, 70]));
        assert_eq!(summary(10), ("Growing outside the heap", vec![20, 30]));
    }
}
