//! What leaks in a recording: its growth, joined to the holders that a dump of it shows.

use std::cmp::Reverse;

use tenure_heap::{Accumulation, Graph, Result, Workspace};

use super::dump_summary::DumpSummary;
use super::dumps::DumpSeries;
use super::finding::{commonest_site, findings};
use super::fingerprint::fingerprint;
use super::profile::{Explanation, SizeProfile, leaked};
use super::remainder::Remainder;
use super::sites::{allocation, classes_of, site_of};
use super::{Allocation, Leak, Leaks, Peak, Rate};
use crate::class_names::short_name;
use crate::growth::{GrowingPool, GrowingSite, Growth, MAX_UNSEEN, Verdict};
use crate::words::{SiteBasis, VerdictBasis};

const MAX_SITES: usize = 5;
/// A holder that fits this well, against the best, may as well be the leak.
const CLOSE_FIT: f64 = 0.8;
/// What an object that compresses or decompresses may own.
const NATIVE_BYTES_EACH: std::ops::Range<u64> = 4000..500_000;

impl Leaks {
    /// As far as the recording alone can tell, which is by allocation site.
    pub fn of_growth(growth: &Growth, partial: bool) -> Self {
        let sites = if growth.late_bytes > 0 { &growth.sites[..] } else { &[] };
        let before = growth.live_bytes.filter(|_| growth.verdict != Verdict::Inconclusive);
        let before = before.map(|bytes| bytes.saturating_sub(growth.late_bytes));
        let middle = growth.sizes.iter().rfind(|point| point.0 <= 0.5).zip(growth.sizes.last());
        let has_risen = middle.is_some_and(|(it, last)| last.1 > it.1 * (1.0 + 2.0 * MAX_UNSEEN));
        let made = growth.recurrence;
        // None of the user's own code had a part in what grew.
        let is_tools_own = made.has_runner && made.users_bytes <= made.bytes / 100.0;
        let mut report = Self {
            verdict: growth.verdict,
            advice: advice(growth),
            evidence: VerdictBasis::Recording,
            live_bytes: before.into_iter().chain(growth.live_bytes).collect(),
            detectable_bytes: growth.detectable_bytes.filter(|_| growth.verdict == Verdict::Steady),
            peak: Peak::of(growth),
            is_tools_own,
            may_be_a_job: growth.ended_by_itself
                && match growth.verdict {
                    Verdict::Growing => true,
                    Verdict::Inconclusive => has_risen,
                    // Each phase of a compiler runs new code, so nothing in it recurs as a leak does.
                    Verdict::Steady => has_risen && is_tools_own,
                },
            released: growth.released,
            growing_sites: sites.iter().take(MAX_SITES).cloned().collect(),
            growing_pools: growth.pools.clone(),
            partial,
            ..Self::default()
        };
        let is_large = |site: &&GrowingSite| site.growth_bytes >= sites[0].growth_bytes / 5;
        let sites = sites.iter().filter(is_large).map(|site| Leak::of_site(site, growth));
        let pools = growth.pools.iter().map(|pool| Leak::of_pool(pool, growth));
        report.leaks = sites.chain(pools).collect();
        // A library makes one leak at many sites, which have the user's line in common.
        let with_others = |leak: &Leak| {
            let frame = leak.allocated_at.as_ref()?.user_frame.as_ref()?;
            let alike = growth.sites.iter().filter(|site| site.user_frame.as_ref() == Some(frame));
            Some(alike.map(|site| site.growth_bytes).sum())
        };
        report.leaks.sort_by_key(|leak| Reverse(with_others(leak).or(leak.growth_bytes)));
        report
    }

    /// For one of a run's several processes, which is judged however short it was: a suite may have no others.
    pub fn waive_length(&mut self, growth: &Growth) {
        if self.verdict == Verdict::Inconclusive && growth.detectable_bytes.is_some() {
            (self.verdict, self.advice, self.may_be_a_job) = (Verdict::Steady, None, false);
            self.detectable_bytes = growth.detectable_bytes;
        }
    }

    /// Whether a dump would add to it.
    pub fn wants_dump(&self, growth: &Growth) -> bool {
        let grows = growth.late_bytes > 0 || !growth.pools.is_empty();
        !self.is_compared && (grows || self.verdict == Verdict::Inconclusive)
    }

    /// With no baseline, names the holders that best fit the growth, in a late dump of the run.
    pub fn join(
        &mut self,
        growth: &Growth,
        earlier: &DumpSeries,
        workspace: &Workspace,
        graph: &Graph,
    ) -> Result<()> {
        let (summary, found) =
            DumpSummary::new(workspace, graph, |_| false, None, &earlier.accepted)?;
        let compare = to_compare(growth);
        self.peak
            .iter_mut()
            .try_for_each(|peak| peak.consider(graph, &found, summary.live_bytes))?;
        if self.verdict == Verdict::Inconclusive {
            self.leaks = findings(graph, &found, summary.live_bytes)?;
            return Ok(());
        }
        self.name_owners(growth, graph, &found)?;
        if growth.late_bytes == 0 {
            self.join_pools(growth, graph, &found)?;
            return Ok(());
        }
        let is_rising = |site: &Allocation| {
            let place = site.position.location();
            growth.sites.iter().any(|rising| rising.position.location() == place)
        };
        let sites = found.iter().map(|one| commonest_site(graph, &one.samples));
        let sites = sites.collect::<Result<Vec<_>>>()?;
        // Where some objects were traced from a rising site, those from a steady one are no likely leak.
        let has_rising = sites.iter().flatten().any(is_rising);
        let sizes = found.iter().zip(earlier.sizes_of(&summary)).zip(&sites);
        let profile = |((one, before), site): ((&Accumulation, u64), &Option<Allocation>)| {
            let is_steady = has_rising && site.as_ref().is_some_and(|site| !is_rising(site));
            SizeProfile::of(
                graph,
                one,
                if is_steady { one.retained + one.outside_bytes } else { before },
            )
        };
        let profiles = sizes.map(profile).collect();
        let Explanation { chosen, rival } =
            SizeProfile::expected(growth, &graph.about.rules).explain(profiles);
        if summary.accepted().next().is_some() {
            let close_rival = rival.filter(|&(_, fit)| fit >= CLOSE_FIT);
            let best_fits =
                chosen.first().into_iter().chain(&close_rival).map(|fit| fit.0).collect();
            Remainder { growth, earlier, last: &summary, graph, found: &found, best_fits }
                .judge(self)?;
            return Ok(());
        }
        self.advice = chosen
            .is_empty()
            .then(|| format!("The dump shows no holder whose size fits. {compare}"));
        if chosen.is_empty() {
            self.join_pools(growth, graph, &found)?;
            return Ok(());
        }
        let explained: f64 = chosen.iter().map(|&(_, bytes)| bytes).sum();
        self.leaks.retain(|leak| leak.is_unowned(growth));
        let mut named = Vec::new();
        for (row, &(at, bytes)) in chosen.iter().enumerate() {
            let late = (growth.late_bytes as f64 * bytes / explained) as u64;
            let mut leak = Leak::new(graph, &found[at])?
                .growing(late.min(found[at].retained + found[at].outside_bytes), growth);
            let others = growth.late_bytes.saturating_sub(late);
            leak.allocated_at = site_of(&leak, &classes_of(graph, &found[at]), growth, |_| others);
            let traced = leak.allocated_at.as_ref().filter(|site| site.basis == SiteBasis::Exact);
            leak.by_fit = !traced.is_some_and(is_rising);
            // One guess is better than none. Any other needs a site to show that it grows.
            if row == 0 || leak.allocated_at.is_some() {
                named.push(leak);
            }
        }
        self.advice = (named[0].allocated_at.is_none()).then(|| {
            format!("With no dump from mid-run, the holder is a guess by size. {compare}")
        });
        self.leaks.splice(..0, named);
        self.join_pools(growth, graph, &found)?;
        if let Some((at, CLOSE_FIT..)) =
            rival.filter(|rival| chosen.iter().all(|one| one.0 != rival.0))
        {
            let name = Leak::new(graph, &found[at])?.holding.holder.unwrap_or_default();
            self.advice = Some(format!("{name} fits the growth about as well. {compare}"));
        }
        self.take_out(&earlier.accepted, false);
        Ok(())
    }

    /// Gives native memory to the objects that own it, where the dump shows those.
    pub(super) fn name_owners(
        &mut self,
        growth: &Growth,
        graph: &Graph,
        found: &[Accumulation],
    ) -> Result<()> {
        for leak in &mut self.leaks {
            if let Some(owners) = leak.owners(graph, found) {
                *leak = Leak {
                    retained: owners.retained + leak.retained,
                    outside_bytes: leak.retained,
                    pool: leak.pool.take(),
                    ..Leak::new(graph, owners)?.growing(leak.growth_bytes.unwrap_or(0), growth)
                };
            }
        }
        Ok(())
    }
}

impl Leak {
    /// Whether it is memory that no object owns, and so no dump has.
    pub(super) fn is_unowned(&self, growth: &Growth) -> bool {
        growth.pools.iter().any(|pool| !pool.owned && self.pool.as_ref() == Some(&pool.name))
    }

    pub(super) fn of_site(site: &GrowingSite, growth: &Growth) -> Self {
        let file = site.position.file.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
        let class = growth.rules.stable_name(site.class.as_deref().unwrap_or_default());
        Self {
            fingerprint: fingerprint(&[&site.position.function, file.unwrap_or_default(), class]),
            class: site.class.clone(),
            short_class: site.class.as_deref().and_then(short_name),
            count: site.count,
            retained: site.held_bytes,
            allocated_at: Some(allocation(site, SiteBasis::Exact)),
            ..Self::default().growing(site.growth_bytes, growth)
        }
    }

    fn of_pool(pool: &GrowingPool, growth: &Growth) -> Self {
        let retained = leaked(pool.held_bytes, pool.growth_bytes);
        Self {
            fingerprint: fingerprint(&[&pool.name]),
            retained,
            outside_bytes: retained,
            pool: Some(pool.name.clone()),
            ..Self::default().growing(pool.growth_bytes, growth)
        }
    }

    /// The objects that were never closed, if this is native memory and they could account for it.
    fn owners<'a>(&self, graph: &Graph, found: &'a [Accumulation]) -> Option<&'a Accumulation> {
        let unclosed = |one: &Accumulation| {
            let is_closable =
                |at: u32| graph.about.rules.closable.matches(&graph.classes[at as usize].name);
            let closable = one.classes.iter().filter(|&(&at, _)| is_closable(at));
            closable.map(|(_, total)| total.count).sum::<u64>()
        };
        let most = found.iter().max_by_key(|one| unclosed(one))?;
        let each = self.retained.checked_div(unclosed(most))?;
        (self.pool.is_some() && NATIVE_BYTES_EACH.contains(&each)).then_some(most)
    }

    pub(super) fn growing(self, bytes: u64, growth: &Growth) -> Self {
        let bytes_per_minute = bytes.saturating_mul(60_000).checked_div(growth.late_ms);
        let rate = Rate::of(bytes, growth.late_ms);
        Self { growth_bytes: Some(bytes), bytes_per_minute, rate, ..self }
    }
}

pub(super) fn to_compare(growth: &Growth) -> String {
    format!("To compare dumps, record with `--dump-on {}`.", often(growth))
}

/// The events for about six dumps in such a run.
fn often(growth: &Growth) -> String {
    match growth.late_ms / 2 {
        ms @ ..1000 => format!("every:{}ms,exit", ms.div_ceil(100).max(1) * 100),
        ms => format!("every:{}s,exit", ms / 1000),
    }
}

/// Asking for an exit dump is no advice if that was skipped.
fn advice(growth: &Growth) -> Option<String> {
    match (growth.advice, growth.skipped_dump.as_ref().filter(|_| !growth.released)) {
        (Some(advice), Some(why)) if growth.doubt.is_some() => {
            Some(format!("{advice} A dump might have settled it. {why}"))
        }
        (Some(advice), _) => Some(advice.into()),
        (None, Some(why)) if growth.late_bytes > 0 => {
            Some(format!("No dump shows what keeps them. {why}"))
        }
        (None, _) => how_to_dump(growth),
    }
}

fn how_to_dump(growth: &Growth) -> Option<String> {
    // What is let go at the end is not in the exit dump.
    let event = match growth.live_bytes {
        // A size in a watched heap includes its garbage, so it would be reached too soon.
        _ if growth.released && growth.peak.is_some() => often(growth),
        Some(end) if growth.released => format!("size:{}kB", (end - growth.late_bytes / 2) / 1000),
        _ => "exit".into(),
    };
    (growth.late_bytes > 0)
        .then(|| format!("To see what keeps them, record with a dump: `--dump-on {event}`."))
}
