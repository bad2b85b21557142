//! What leaks, from one dump or from several of one program.

use std::cmp::{Ordering, Reverse};
use std::iter::repeat;

use tenure_heap::{Comparison, Graph, Matching, Population, Result, Workspace};

use super::dump_summary::{ChooseFields, DumpSummary};
use super::finding::{Survivors, findings};
use super::{Leak, Leaks};
use crate::growth::{Trend, Verdict};
use crate::words::VerdictBasis;

/// A heap has grown if it has by this much, and by a hundredth.
const MIN_GROWTH: u64 = 64_000;

const ONE_DUMP: &str = "One dump shows only what is largest. To find a leak, \
    add a later dump of the same process, or run the program under `tenure record`.";
const CUT_OFF: &str =
    "A dump is cut off or damaged, so its sizes are too low to compare. Take it again.";
const REVERSED: &str = "The dumps show that they were taken in another order. Give them oldest first, or give their folder.";
const UNORDERED: &str = "The heap shrank, but only the files' times say which dump is the older. \
    Number them, or list them oldest first.";
const BURST: &str = "A holder is larger in the last dump, but does not rise from dump to dump. \
    That may be a batch at work. Add a later dump.";
const UNLIKE: &str = "The dumps are of different formats. Compare dumps of one process.";
pub(super) const NO_HOLDER: &str =
    "The heap grew, but under no one holder. `tenure diff` on two dumps shows which classes did.";

/// Takes dumps in the order that they were written, and holds one graph at a time.
#[derive(Default)]
pub struct DumpSeries {
    earlier: Vec<DumpSummary>,
    /// Of the first two dumps, if there will be a third.
    populations: Vec<Population>,
    is_order_guessed: bool,
    /// The fingerprints of the leaks to take out.
    pub(super) accepted: Vec<String>,
}

/// Whether a gain is too large to pass, though no one holder accounts for it.
pub(super) fn is_unheld_growth(gain: u64, live_bytes: u64) -> bool {
    gain >= (live_bytes / 5).max(1 << 20)
}

/// The trend test on one holder's size in each dump. They are taken to be evenly spread over the work.
fn may_rise(sizes: &[Vec<u64>], holder: usize) -> bool {
    let point = |(at, sizes): (usize, &Vec<u64>)| (at as f64, sizes[holder] as f64);
    let points = sizes.iter().enumerate().map(point);
    let points = Vec::from_iter(points.map(|(at, bytes)| (at / (sizes.len() - 1) as f64, bytes)));
    let trend = Trend::of(&points, 0.0);
    trend.points == 0 || trend.best > 0.0
}

fn least_growth(last: &DumpSummary) -> u64 {
    MIN_GROWTH.max(last.rest_bytes() / 100)
}

impl DumpSeries {
    /// With an order that is a guess, a heap that shrinks may be one that grows. The verdict also
    /// says what is left without the leaks whose fingerprints are `accepted`.
    pub fn new(is_order_guessed: bool, accepted: &[String]) -> Self {
        Self { is_order_guessed, accepted: accepted.into(), ..Self::default() }
    }

    /// How much less than `live_bytes` the latest dump so far had.
    pub fn gain_until(&self, live_bytes: u64) -> Option<u64> {
        Some(live_bytes.saturating_sub(self.earlier.last()?.live_bytes))
    }

    /// Takes a dump that is not the last. `later` says how many follow it.
    pub fn add(&mut self, workspace: &Workspace, graph: &Graph, later: usize) -> Result<()> {
        if self.earlier.len() < 2 && self.earlier.len() + later >= 2 {
            self.populations.push(Population::new(workspace, graph, |_| true)?);
        }
        let measure: ChooseFields = &|_| Vec::new();
        let summary = DumpSummary::new(workspace, graph, |_| false, Some(measure), &self.accepted)?;
        self.earlier.push(summary.0);
        Ok(())
    }

    /// How large each of `later`'s accumulations was in the latest dump so far, or else zero.
    pub(super) fn sizes_of(&self, later: &DumpSummary) -> Vec<u64> {
        self.latest().map_or_else(|| vec![0; later.count()], |last| last.sizes_of(later))
    }

    pub(super) fn latest(&self) -> Option<&DumpSummary> {
        self.earlier.last()
    }

    /// Why the dumps cannot show growth, if they cannot.
    fn obstacle(&self, last: &DumpSummary) -> Option<String> {
        let all: Vec<_> = self.earlier.iter().chain([last]).collect();
        let pairs = || (0..all.len()).flat_map(|at| all[..at].iter().zip(repeat(all[at])));
        // Between dumps of one size there is no growth to find, whichever came first.
        let size = |summary: &&DumpSummary| summary.live_bytes;
        let (low, high) = (all.iter().map(size).min()?, all.iter().map(size).max()?);
        let order_matters = high - low >= least_growth(last) / 2;
        let is_reversed = |(a, b): (&&DumpSummary, &DumpSummary)| {
            a.provenance.order(&b.provenance) == Some(Ordering::Greater)
        };
        let why = if all.iter().any(|summary| summary.is_partial) {
            CUT_OFF
        } else if self.earlier.is_empty() {
            ONE_DUMP
        } else if pairs().any(|(a, b)| a.format != b.format) {
            UNLIKE
        } else if let Some(what) = pairs().find_map(|(a, b)| a.provenance.difference(&b.provenance))
        {
            return Some(format!(
                "The dumps are of different processes: the {what} differ. Compare dumps of one \
                 process, or use `tenure diff` to see how two runs differ."
            ));
        } else if order_matters && pairs().any(is_reversed) {
            REVERSED
        } else if self.is_order_guessed && high - last.live_bytes >= least_growth(last) {
            UNORDERED
        } else {
            return None;
        };
        Some(why.into())
    }

    /// Takes the last dump.
    pub fn finish(self, workspace: &Workspace, graph: &Graph) -> Result<Leaks> {
        let pair = match &self.populations[..] {
            [first, second] if Comparison::new(first, second).matching == Matching::ById => {
                Some((first, second))
            }
            _ => None,
        };
        let is_survivor = |node| {
            pair.is_some_and(|(first, second)| {
                let identity = graph.details.identity(graph, node);
                identity.is_some_and(|it| second.contains(it) && !first.contains(it))
            })
        };
        // What filled early and then stood still is no leak, so a late dump is the baseline.
        let late = self.earlier.get(self.earlier.len() * 2 / 3);
        let choose = late.map(|late| |fields: &_| late.grown_fields(fields));
        let choose = choose.as_ref().map(|it| it as ChooseFields);
        let (mut last, mut found) =
            DumpSummary::new(workspace, graph, is_survivor, choose, &self.accepted)?;
        let obstacle = self.obstacle(&last);
        if obstacle.is_none() {
            self.earlier[0].refine(&mut last, (graph, &mut found), &self.accepted)?;
        }
        let summaries = || self.earlier.iter().chain([&last]);
        let mut report = Leaks {
            evidence: if self.earlier.is_empty() {
                VerdictBasis::Dump
            } else {
                VerdictBasis::Dumps
            },
            live_bytes: summaries().map(|summary| summary.live_bytes).collect(),
            notes: last.garbage_note.iter().cloned().collect(),
            partial: summaries().any(|summary| summary.is_partial),
            ..Leaks::default()
        };
        if let Some(why) = obstacle {
            report.advice = Some(why);
            report.leaks = findings(graph, &found, last.live_bytes)?;
            return Ok(report);
        }

        let (first, late) = (&self.earlier[0], late.unwrap_or(&last));
        let (lately, in_all) = (late.gains(&last), first.gains(&last));
        let accepted_gain: u64 = last.accepted().map(|(at, _)| lately[at]).sum();
        let heap_growth = last.live_bytes.saturating_sub(late.live_bytes + accepted_gain);
        let is_large = |at: &usize| lately[*at] >= least_growth(&last);
        let is_growing = (0..found.len()).any(|at| is_large(&at));
        let sizes = Vec::from_iter(summaries().map(|one| one.sizes_of(&last)));
        if is_growing && !(0..found.len()).filter(is_large).any(|at| may_rise(&sizes, at)) {
            report.advice = Some(BURST.into());
            report.leaks = findings(graph, &found, last.live_bytes)?;
            return Ok(report);
        }
        for (at, one) in found.iter().enumerate() {
            if lately[at] > 0 && (is_growing || accepted_gain > 0) {
                let bytes = one.marked.iter().map(|&node| graph.sizes.get(node)).sum();
                let survivors = Survivors { count: one.marked.len() as u64, bytes };
                report.leaks.push(Leak {
                    growth_bytes: Some(in_all[at].max(lately[at])),
                    survivors: pair.map(|_| survivors),
                    ..Leak::new(graph, one)?
                });
            }
        }
        report.leaks.sort_by_key(|leak| Reverse(leak.growth_bytes));
        let is_unheld = report.leaks.iter().all(|leak| self.accepted.contains(&leak.fingerprint))
            && is_unheld_growth(heap_growth, last.rest_bytes());
        report.advice = is_unheld.then(|| NO_HOLDER.into());
        report.verdict =
            if is_unheld || !report.leaks.is_empty() { Verdict::Growing } else { Verdict::Steady };
        report.take_out(&self.accepted, is_unheld);
        Ok(report)
    }
}
