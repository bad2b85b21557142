//! Dumps as a last witness, where a recording's sizes leave a doubt.
//!
//! A heap's size has floating garbage in it, and code that comes and goes. A holder's has neither.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use tenure_heap::{Graph, Result, Workspace};

use super::baseline::WARM;
use super::dump_summary::DumpSummary;
use super::dumps::DumpSeries;
use super::{Leak, Leaks};
use crate::growth::{Growth, Verdict};

/// As shares of the work: the first at which a dump is taken to be after start-up, and the least between two.
const STARTED: f64 = 0.2;
const MIN_GAP: f64 = 0.1;
/// As in the trend test, a cache that was full for less of the work than this cannot be told from a leak.
const MAX_STILL: f64 = 0.14;

const GREW: &str = "These grew between the run's dumps, but may be caches that were filling. Keep \
    the program at work for longer.";

/// An earlier dump, and the share of the work between it and the last.
type Earlier<T> = (T, f64);
/// The last dump, a baseline, and perhaps a third.
type Asked<'a> = (&'a Path, Earlier<&'a Path>, Option<Earlier<&'a Path>>);

impl Growth {
    /// Which of the `files` could settle a doubt.
    pub fn dumps_to_ask<'a>(&self, files: &'a [PathBuf]) -> Option<Asked<'a>> {
        let file = |name: &str| files.iter().find(|it| it.ends_with(name)).map(PathBuf::as_path);
        let kept = || self.dumps.iter().rev().filter_map(|one| Some((one, file(&one.name)?)));
        let (last, path) = self.doubt.and(kept().next())?;
        let end = Some(last.share.min(1.0)).filter(|&end| end >= 1.0 - MIN_GAP)?;
        // One from start-up can still show that nothing grew.
        let early =
            kept().find(|(one, _)| one.share < WARM).map(|it| (&*it.0.name, end - it.0.share));
        let (baseline, since) = self.baseline(&last.name, |name| file(name).is_some()).or(early)?;
        let witness = kept().filter(|_| self.verdict != Verdict::Growing).find(|(one, _)| {
            (self.started.max(STARTED)..end - MIN_GAP / 2.0).contains(&one.share)
                && (end - one.share - since).abs() >= MIN_GAP
        });
        Some((path, (file(baseline)?, since), witness.map(|(one, path)| (path, end - one.share))))
    }
}

impl Leaks {
    /// A holder that kept its pace over three dumps is a leak, and a heap in which none grew is steady.
    /// Returns false, and changes nothing, if a dump is damaged or they bear out that it grows.
    pub fn settle(
        &mut self,
        growth: &Growth,
        baseline: &Earlier<DumpSeries>,
        witness: Option<&Earlier<DumpSeries>>,
        workspace: &Workspace,
        graph: &Graph,
    ) -> Result<bool> {
        let before = baseline.0.latest().filter(|it| !it.is_partial);
        let (Some(before), Some(doubt)) = (before, growth.doubt) else { return Ok(false) };
        let accepted = &baseline.0.accepted;
        let (last, found) = DumpSummary::new(workspace, graph, |_| false, accepted)?;
        if last.is_partial {
            return Ok(false);
        }
        self.peak.iter_mut().try_for_each(|peak| peak.consider(graph, &found, last.live_bytes))?;
        let (gains, recurring) = (before.gains(&last), doubt.recurring);
        let witness = witness.and_then(|(it, since)| Some((it.latest()?.gains(&last), *since)));
        let pace = |at: usize| gains[at] as f64 / baseline.1;
        let is_even = |at: usize| {
            // Every holder began empty. That will do for a third dump, if the samples agree.
            let whole = (found[at].retained + found[at].outside_bytes) as f64;
            let start = Some((whole, 1.0 - growth.started))
                .filter(|_| recurring > pace(at) / 2.0 && baseline.1 <= 1.0 - WARM);
            let third = witness.as_ref().map(|(others, since)| (others[at] as f64, *since));
            // A lone table grows by doubling, so it has no pace to keep.
            let third = third.or(start).filter(|_| found[at].count > 1);
            third.is_some_and(|third| keeps_pace((gains[at] as f64, baseline.1), third))
        };
        // A lone table is also copied when its entries have only been replaced.
        let has_risen = |&at: &usize| match found[at].count {
            1 => gains[at] as f64 > doubt.by_cause.steady,
            _ => pace(at) > doubt.by_cause.growing,
        };
        let risen = Vec::from_iter((0..found.len()).filter(has_risen));
        // What gained more than the heap can have is a batch, or a cache that has filled since.
        let recurs = |at| witness.is_some() && is_even(at) && pace(at) < 2.0 * recurring;
        let grown =
            Vec::from_iter(risen.iter().copied().filter(|&at| pace(at) < doubt.most || recurs(at)));
        let even = || grown.iter().copied().filter(|&at| is_even(at));
        let is_new = |at: usize| last.accepted().all(|(other, _)| other != at);
        // It takes more to overrule the sizes than to settle what they left open.
        let is_growing = self.verdict == Verdict::Growing;
        let slight = if is_growing { doubt.by_cause.growing } else { doubt.by_cause.steady };
        let resized = before.resized(&last).min(slight as u64);
        let compiled = last.runtime_bytes.saturating_sub(before.runtime_bytes);
        let explained = before.live_bytes + resized + compiled.min(doubt.by_cause.steady as u64);
        let heap_pace = last.live_bytes.saturating_sub(explained) as f64 / baseline.1;

        let is_steady = risen.is_empty() && heap_pace < slight;
        if is_growing && !is_steady {
            return Ok(false);
        } else if even().any(|at| pace(at) > doubt.proven) {
            let late = (even().map(pace).sum::<f64>() / 3.0) as u64;
            let latest = self.live_bytes.last().copied().unwrap_or(0);
            self.live_bytes = vec![latest.saturating_sub(late), latest];
            (self.verdict, self.advice, self.detectable_bytes) = (Verdict::Growing, None, None);
            self.may_be_a_job = growth.ended_by_itself;
        } else if is_steady {
            (self.leaks, self.growing_sites) = (Vec::new(), Vec::new());
            (self.verdict, self.advice, self.may_be_a_job) = (Verdict::Steady, None, false);
            self.live_bytes = self.live_bytes.last().map_or(Vec::new(), |&size| vec![size; 2]);
            self.detectable_bytes = Some((doubt.by_cause.steady as u64).max(2 * resized));
        } else if self.verdict == Verdict::Inconclusive || even().any(is_new) {
            (self.verdict, self.detectable_bytes) = (Verdict::Inconclusive, None);
            self.live_bytes.drain(..self.live_bytes.len().saturating_sub(1));
            self.advice = if grown.is_empty() { self.advice.take() } else { Some(GREW.into()) };
        }
        for &at in grown.iter().filter(|_| self.verdict != Verdict::Steady) {
            if self.verdict == Verdict::Inconclusive || is_even(at) {
                let leak = Leak::new(graph, &found[at])?;
                self.leaks.push(leak.growing((pace(at) / 3.0) as u64, growth));
            }
        }
        self.leaks.sort_by_key(|leak| Reverse(leak.growth_bytes));
        self.take_out(accepted, false);
        Ok(true)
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
