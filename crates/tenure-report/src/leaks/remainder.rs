//! Whether a recording still grows once the leaks that the user has accepted are taken out.
//!
//! Each other holder counts as growing as far as nothing shows it to be older.

use std::cmp::Reverse;

use tenure_heap::{Accumulation, Graph, Result};

use super::dump_summary::DumpSummary;
use super::dumps::{DumpSeries, is_unheld_growth};
use super::sites::{classes_of, site_of};
use super::{Leak, Leaks};
use crate::growth::{Growth, Verdict};

const UNDATED: &str = "With no dump from mid-run to compare, a holder counts unless the recording \
    shows it to be older. `--dump-on every:TIME,exit` gives one.";

/// A recording's last dump, beside an earlier one.
pub(super) struct Remainder<'a> {
    pub growth: &'a Growth,
    pub earlier: &'a DumpSeries,
    pub last: &'a DumpSummary,
    pub graph: &'a Graph,
    pub found: &'a [Accumulation],
    /// Those that fit the whole growth best.
    pub best_fits: Vec<usize>,
}

impl Remainder<'_> {
    /// Replaces the leaks in `report` that a dump's holders stand for.
    pub fn judge(&self, report: &mut Leaks) -> Result<()> {
        let (growth, accepted) =
            (self.growth, Vec::from_iter(self.last.accepted().map(|one| one.0)));
        // A dump from just before the last would show everything to be steady.
        let since_earlier = self.earlier.gain_until(self.last.live_bytes);
        let before = match since_earlier >= Some(growth.late_bytes / 2) {
            true => self.earlier.sizes_of(self.last),
            false => vec![0; self.found.len()],
        };
        let bytes = |at: usize| self.found[at].retained + self.found[at].outside_bytes;
        let gain = |at: usize| bytes(at).saturating_sub(before[at]);
        let accepted_bytes: u64 = accepted.iter().map(|&at| bytes(at)).sum();
        let accepted_gain: u64 = accepted.iter().map(|&at| gain(at)).sum();

        let latest = growth.live_bytes.filter(|_| !growth.released);
        let latest = latest.unwrap_or(self.last.live_bytes);
        let rest = latest.saturating_sub(accepted_bytes);
        let since_earlier = since_earlier.filter(|&gain| growth.is_comparable(gain));
        // What the heap held besides what keeps growing, if that has kept its pace from the start.
        let settled = growth
            .live_bytes
            .map_or(0, |it| it.saturating_sub(growth.late_bytes.saturating_mul(3)));
        let whole_gain = since_earlier.unwrap_or(latest.saturating_sub(settled));
        let unexplained = whole_gain.saturating_sub(accepted_gain);
        // The last third is shared out as the gains are.
        let late_part = |gain: u64| {
            let share = gain as f64 / (accepted_gain + gain).max(1) as f64;
            gain.min((growth.late_bytes as f64 * share) as u64)
        };

        let mut others = Vec::new();
        for at in (0..self.found.len()).filter(|at| !accepted.contains(at)) {
            if late_part(gain(at)) < growth.tolerance(rest) {
                continue;
            }
            let mut leak = Leak::new(self.graph, &self.found[at])?;
            let by_class = self.by_class(at);
            let late = match since_earlier {
                Some(_) => late_part(gain(at)),
                None => {
                    let by_size = match () {
                        () if self.has_still_site(&leak) => 0,
                        () if self.best_fits.contains(&at) => late_part(gain(at)),
                        () => late_part(gain(at).min(unexplained)),
                    };
                    // The gain of a class that an accepted leak has too may be all that leak's.
                    let class = self.found[at].class;
                    let is_own =
                        !accepted.iter().any(|&at| self.found[at].classes.contains_key(&class));
                    let by_name =
                        by_class.or(self.has_busy_constructor(at).then(|| late_part(gain(at))));
                    by_size.max(by_name.filter(|_| is_own).unwrap_or(0))
                }
            };
            let late = late.min(by_class.unwrap_or(u64::MAX)).min(gain(at));
            if late >= growth.tolerance(rest) {
                let classes = classes_of(self.graph, &self.found[at]);
                let rest = |class: Option<&str>| class.map_or(growth.late_bytes, |_| 0);
                leak.allocated_at = site_of(&leak, &classes[..classes.len().min(1)], growth, rest);
                others.push(leak.growing(late, growth));
            }
        }
        others.sort_by_key(|leak| Reverse(leak.growth_bytes));
        report.advice = (since_earlier.is_none() && !others.is_empty()).then(|| UNDATED.into());

        report.accepted.extend(self.last.accepted().map(|(_, fingerprint)| fingerprint.clone()));
        // What a dump does not have stays, and without a holder the sites are all that is known.
        let is_unheld = others.is_empty() && is_unheld_growth(late_part(unexplained), rest);
        report.leaks.retain(|leak| is_unheld || leak.is_unowned(growth));
        let is_unnamed = is_unheld && report.leaks.iter().all(|leak| leak.is_unowned(growth));
        report.leaks.splice(..0, others);
        report.take_out(&self.earlier.accepted, is_unnamed);
        Ok(())
    }

    /// The most that it can have gained in the last third, by the censuses of its class.
    fn by_class(&self, at: usize) -> Option<u64> {
        let (one, gains) = (&self.found[at], self.growth.class_gains.as_ref()?);
        let name = &self.graph.classes[one.class as usize].name;
        let gain =
            gains.get(name).or(gains.get(name.trim_matches(self.graph.about.rules.brackets)))?;
        let share = *gain as f64 / one.classes.get(&one.class)?.bytes.max(1) as f64;
        let scale = self.growth.late_bytes as f64 / gains.values().sum::<u64>().max(1) as f64;
        Some(((one.retained + one.outside_bytes) as f64 * share.min(1.0) * scale) as u64)
    }

    /// Samples may have no class, but a constructor has its class's name.
    fn has_busy_constructor(&self, at: usize) -> bool {
        let class = &self.graph.classes[self.found[at].class as usize].name;
        self.growth.busy_sites.iter().any(|(site, _)| site.function == *class)
    }

    /// Whether the dump says where its objects were made, and that site gained nothing.
    fn has_still_site(&self, leak: &Leak) -> bool {
        let sites = || self.growth.busy_sites.iter().map(|(site, _)| site.location());
        let exact = leak.allocated_at.as_ref().map(|exact| exact.position.location());
        exact.is_some_and(|exact| !sites().any(|site| site == exact))
    }
}

impl Leaks {
    /// The same where no dump gave holders, so that the leaks are sites.
    pub fn accept_sites(&mut self, growth: &Growth, fingerprints: &[String]) {
        if fingerprints.is_empty() || self.verdict != Verdict::Growing || self.remainder.is_some() {
            return;
        }
        let sites = growth.sites.iter().map(|site| Leak::of_site(site, growth));
        let (accepted, others): (Vec<_>, Vec<_>) =
            sites.partition(|leak| fingerprints.contains(&leak.fingerprint));
        let is_accepted = |leak: &&Leak| fingerprints.contains(&leak.fingerprint);
        self.leaks.retain(|leak| leak.pool.is_some());
        let owned = self.leaks.iter().filter(|leak| !leak.is_unowned(growth));
        let taken: Vec<_> = accepted.iter().chain(owned.filter(is_accepted)).collect();
        let rest = self.live_bytes.last().copied().unwrap_or(0);
        let rest = rest.saturating_sub(taken.iter().map(|leak| leak.retained).sum());
        let left = growth
            .late_bytes
            .saturating_sub(taken.iter().filter_map(|leak| leak.growth_bytes).sum());

        let others =
            others.into_iter().filter(|leak| leak.growth_bytes >= Some(growth.tolerance(rest)));
        self.leaks.splice(..0, accepted.into_iter().chain(others));
        // Samples put a site's growth only roughly, so what they leave over must be a good part.
        self.take_out(fingerprints, is_unheld_growth(left, rest) && left >= growth.late_bytes / 3);
    }

    /// Moves the accepted leaks out of the list, and judges what is left.
    pub(super) fn take_out(&mut self, fingerprints: &[String], is_unheld: bool) {
        if fingerprints.is_empty() || self.verdict != Verdict::Growing {
            return;
        }
        let known = self.leaks.extract_if(.., |leak| fingerprints.contains(&leak.fingerprint));
        self.accepted.extend(known.map(|leak| leak.fingerprint));
        let is_steady = self.leaks.is_empty() && !is_unheld && !self.accepted.is_empty();
        self.remainder = Some(if is_steady { Verdict::Steady } else { Verdict::Growing });
        if is_unheld && self.leaks.is_empty() {
            self.advice = Some(super::dumps::NO_HOLDER.into());
        }
    }
}
