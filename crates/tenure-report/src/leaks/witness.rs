//! Dumps as a last witness, where a recording's sizes leave a doubt.
//!
//! A heap's size has floating garbage in it, and code that comes and goes. A holder's has neither.

use std::path::{Path, PathBuf};

use tenure_heap::Result;

use super::baseline::WARM;
use super::{DumpSeries, HolderGains, Leaks};
use crate::growth::{Doubt, Growth, Verdict};

/// As shares of the work: the first at which a dump is taken to be after start-up, and the least between two.
const STARTED: f64 = 0.2;
const MIN_GAP: f64 = 0.1;
/// As in the trend test, a cache that was full for less of the work than this cannot be told from a leak.
const MAX_STILL: f64 = 0.14;

const GREW: &str = "These grew between the run's dumps, but may be caches that were filling. Keep \
    the program at work for longer.";

/// An earlier dump, and the share of the work between it and the last.
type Earlier<T> = (T, f64);

pub struct Asked<'a> {
    pub last: &'a Path,
    pub baseline: Option<Earlier<&'a Path>>,
    pub third: Option<Earlier<&'a Path>>,
    /// The baseline is from after start-up. Any other can still show that nothing grew.
    is_warm: bool,
}

impl Growth {
    /// Which of the `files` could settle a doubt.
    pub fn dumps_to_ask<'a>(&self, files: &'a [PathBuf]) -> Option<Asked<'a>> {
        let file = |name: &str| files.iter().find(|it| it.ends_with(name)).map(PathBuf::as_path);
        let kept = || self.dumps.iter().rev().filter_map(|one| Some((one, file(&one.name)?)));
        let (last, path) = self.doubt.and(kept().next())?;
        let end = Some(last.share.min(1.0)).filter(|&end| end >= 1.0 - MIN_GAP)?;
        // What a shutdown let go would be in neither a dump from start-up nor the last.
        let early = kept().find(|(one, _)| one.share < WARM && !self.has_shut_down);
        let early = early.map(|it| (&*it.0.name, end - it.0.share));
        let warm = self.baseline(&last.name, |name| file(name).is_some());
        let baseline = warm.or(early).and_then(|(name, since)| Some((file(name)?, since)));
        let third = kept().filter(|_| self.verdict != Verdict::Growing).find(|(one, _)| {
            (self.started.max(STARTED)..end - MIN_GAP).contains(&one.share)
                && baseline.is_some_and(|it| (end - one.share - it.1).abs() >= MIN_GAP)
        });
        let third = third.map(|(one, path)| (path, end - one.share));
        Some(Asked { last: path, baseline, third, is_warm: warm.is_some() || early.is_none() })
    }

    /// A holder that kept its pace over three dumps is a leak, and a heap in which none grew is steady.
    /// Returns the holders that may be leaks, or `None` if the dumps have nothing to add.
    fn settle(
        &mut self,
        pair: &HolderGains,
        third: Option<&Earlier<DumpSeries>>,
    ) -> Option<Vec<usize>> {
        let Doubt { most, at_sites, recurring, by_cause, proven } = self.doubt?;
        let HolderGains { baseline, since, last, found, gains, sampled, .. } = pair;
        let third = third.and_then(|(it, since)| Some((it.latest()?.gains(last), *since)));
        let pace = |at: usize| gains[at] as f64 / since;
        let is_even = |at: usize| {
            // Every holder began empty. That will do for a third dump, if the samples agree.
            let whole = (found[at].retained + found[at].outside_bytes) as f64;
            let start = Some((whole, 1.0 - self.started))
                .filter(|_| recurring > pace(at) / 2.0 && *since <= 1.0 - WARM);
            let other = third.as_ref().map(|(gains, since)| (gains[at] as f64, *since)).or(start);
            let is_kept = other.is_some_and(|it| keeps_pace((gains[at] as f64, *since), it));
            let is_sampled = |at_sites: f64| (0.5..2.0).contains(&(at_sites / pace(at)));
            // A lone table grows by doubling, so it has no pace to keep.
            found[at].count > 1 && (is_kept || is_sampled(at_sites) || is_sampled(sampled[at].pace))
        };
        // A lone table is also copied when its entries have only been replaced.
        let has_risen = |&at: &usize| match found[at].count {
            1 => gains[at] as f64 > by_cause.steady,
            _ => pace(at) > by_cause.growing,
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
        self.released &= is_growing;
        let is_still = risen.is_empty() && heap_pace < slight;
        // What gained more than the heap can have is a batch, or a cache that has filled since.
        let recurs = |at| third.is_some() && is_even(at) && pace(at) < 2.0 * recurring;
        risen.retain(|&at| pace(at) < most || recurs(at));
        let even = Vec::from_iter(risen.iter().copied().filter(|&at| is_even(at)));
        let is_new = |at: &usize| last.accepted().all(|(other, _)| other != *at);

        if is_still {
            (self.verdict, self.advice, self.late_bytes) = (Verdict::Steady, None, 0);
            self.released = false;
            self.detectable_bytes = Some((by_cause.steady as u64).max(2 * resized));
        } else if is_growing {
            return None;
        } else if even.iter().any(|&at| pace(at) > proven) {
            let late_bytes = (even.iter().map(|&at| pace(at)).sum::<f64>() / 3.0) as u64;
            (self.verdict, self.advice, self.late_bytes) = (Verdict::Growing, None, late_bytes);
            return Some(even);
        } else if self.verdict == Verdict::Inconclusive || even.iter().any(is_new) {
            self.verdict = Verdict::Inconclusive;
            self.advice = if risen.is_empty() { self.advice } else { Some(GREW) };
            return Some(risen);
        }
        Some(Vec::new())
    }
}

impl Leaks {
    /// Has the dumps that were `asked` rule on the verdict, and name the holders. Returns false, and changes
    /// nothing, if they leave the verdict as it is and other dumps must name the holders.
    pub fn settle(
        &mut self,
        growth: &mut Growth,
        asked: &Asked,
        mut pair: HolderGains,
        third: Option<&Earlier<DumpSeries>>,
    ) -> Result<bool> {
        let suspects = growth.settle(&pair, third);
        if let Some(suspects) = &suspects {
            let others = pair.gains.iter_mut().enumerate().filter(|it| !suspects.contains(&it.0));
            others.for_each(|(_, gain)| *gain = 0);
        } else if !asked.is_warm || growth.released {
            return Ok(false);
        }
        *self = Self::of_growth(growth, self.partial);
        self.compare(growth, &pair).map(|()| true)
    }
}

/// Each is a gain until the end, and the share of the work that it took.
fn keeps_pace(one: (f64, f64), other: (f64, f64)) -> bool {
    let (late, all) = if one.1 < other.1 { (one, other) } else { (other, one) };
    let (early, pace) = ((all.0 - late.0) / (all.1 - late.1), late.0 / late.1);
    (early / 2.0..=2.0 * early).contains(&pace) && late.0 >= early * (late.1 - MAX_STILL)
}

#[test]
fn a_leak_keeps_its_pace_and_a_cache_or_a_step_does_not() {
    let sizes_pass = |sizes: [f64; 3]| {
        let gains = [(sizes[2] - sizes[0], 0.7), (sizes[2] - sizes[1], 0.4)];
        assert_eq!(keeps_pace(gains[0], gains[1]), keeps_pace(gains[1], gains[0]));
        keeps_pace(gains[0], gains[1])
    };
    assert!(sizes_pass([3.0, 6.0, 10.0]) && sizes_pass([3.0, 6.3, 9.7]));
    assert!(!sizes_pass([3.0, 6.0, 8.0]) && !sizes_pass([3.0, 3.0, 8.0]));
}
