//! Dumps as a last witness, where a recording's sizes leave a doubt.
//!
//! A heap's size has floating garbage in it, and code that comes and goes. A holder's has neither.

use super::dump_choice::{Earlier, WARM};
use super::{DumpSeries, HolderGains};
use crate::growth::{Doubt, Growth, Trend, Verdict};

const GREW: &str = "What grew may be caches that were filling. Give the program more work.";

impl Growth {
    /// A holder that kept its pace over three dumps is a leak, and a heap in which none grew is steady.
    /// Returns the holders that may be leaks, or `None` if the dumps have nothing to add.
    pub(super) fn settle(
        &mut self,
        pair: &HolderGains,
        third: Option<&Earlier<DumpSeries>>,
    ) -> Option<Vec<usize>> {
        let Doubt { most, at_sites, by_cause, own, proven, can_be_cleared } = self.doubt?;
        let HolderGains { baseline, since, last, found, gains, sampled, .. } = pair;
        let third = third.and_then(|(it, since)| Some((it.latest()?.gains(last), *since)));
        let mut earlier = Vec::from_iter(third.into_iter().chain([(gains.clone(), *since)]));
        earlier.sort_by(|a, b| b.1.total_cmp(&a.1));
        let pace = |at: usize| gains[at] as f64 / since;
        // What a holder gained in start-up would match the late sites only by chance.
        let is_warm = *since <= 1.0 - self.recurrence.started;
        let at_sites = if is_warm { at_sites } else { 0.0 };
        let is_even = |at: usize| {
            let sizes = earlier.iter().map(|(gains, since)| (1.0 - since, -(gains[at] as f64)));
            let is_kept = Trend::of(&Vec::from_iter(sizes.chain([(1.0, 0.0)])), 0.0).is_clear();
            let by_samples = sampled[at].lasting_pace.unwrap_or(at_sites) / pace(at);
            // A lone table grows by doubling, so it has no pace to keep.
            found[at].count > 1 && (is_kept || (0.5..2.0).contains(&by_samples))
        };
        // The allowance for libraries is not for a holder at the user's own site.
        let allowed = |at: usize| if sampled[at].is_users() { own } else { by_cause.growing };
        // A lone table is also copied when its entries have only been replaced.
        let has_risen = |&at: &usize| match found[at].count {
            1 => gains[at] as f64 > by_cause.steady,
            _ => pace(at) > allowed(at),
        };
        let mut risen = Vec::from_iter((0..found.len()).filter(has_risen));
        // It takes more to overrule the sizes than to settle what they left open.
        let is_growing = self.verdict == Verdict::Growing;
        let slight = if is_growing { by_cause.growing } else { by_cause.steady };
        let resized = baseline.map_or(0, |it| it.resized(last)).min(slight as u64);
        let heap_pace = baseline.map_or(f64::MAX, |it| {
            let compiled = last.runtime_bytes.saturating_sub(it.runtime_bytes);
            let explained = it.live_bytes + resized + compiled.min(by_cause.steady as u64);
            last.live_bytes.saturating_sub(explained) as f64 / since
        });
        // What a shutdown let go shows as a fall. Without one, the runtime only dropped its code.
        let is_much = |fall: &u64| *fall as f64 > by_cause.growing * WARM;
        let has_fallen = || baseline.is_none_or(|it| last.gains(it).iter().any(is_much));
        if self.has_shut_down && has_fallen() {
            return None;
        }
        let is_still = risen.is_empty() && heap_pace < slight && can_be_cleared;
        self.released &= is_growing && !is_still;
        // What gained more than the heap can have is a batch, or a cache that has filled since.
        risen.retain(|&at| pace(at) < most);
        let even = Vec::from_iter(risen.iter().copied().filter(|&at| is_even(at)));
        let is_dated = |at: usize| !is_warm && sampled[at].lasting_pace.is_some();
        let late = |at: usize| if is_dated(at) { sampled[at].mean_pace } else { pace(at) };
        // After a long start-up, a small cache fills at a pace that is more than it will ever hold.
        let added = |at: usize| late(at).min((found[at].retained + found[at].outside_bytes) as f64);
        // Several caches can pass the tolerance together, so a rise that slight needs one holder that does.
        let is_spread = 3.0 * (self.late_bytes as f64) < 2.0 * by_cause.growing
            && (0..found.len()).all(|at| added(at) <= allowed(at));
        let is_new = |at: &usize| last.accepted().all(|(other, _)| other != *at);

        if is_still {
            (self.verdict, self.advice, self.late_bytes) = (Verdict::Steady, None, 0);
            self.detectable_bytes = Some((by_cause.steady as u64).max(2 * resized));
        } else if is_growing && !is_spread {
            return None;
        } else if even.iter().any(|&at| added(at) > proven) {
            let late_bytes = (even.iter().map(|&at| pace(at)).sum::<f64>() / 3.0) as u64;
            (self.verdict, self.advice, self.late_bytes) = (Verdict::Growing, None, late_bytes);
            return Some(even);
        } else if self.verdict != Verdict::Steady || even.iter().any(is_new) {
            (self.verdict, self.late_bytes) = (Verdict::Inconclusive, 0);
            self.advice = self.advice.filter(|_| risen.is_empty()).or(Some(GREW));
            return Some(risen);
        }
        Some(Vec::new())
    }
}
