//! The verdict on one heap: its size's trend, narrowed by ages, against the tolerance for its cause.

use super::allowance::Allowance;
use super::history::History;
use super::pools;
use super::recurrence::Recurrence;
use super::site_search::{GrowingSite, MIN_SAMPLES, SiteSearch};
use super::tolerance::{Scale, Tolerance};
use super::trend::{Point, STARTED, Trend, WINDOWS, before_shutdown, slope, without_step};
use super::{Doubt, Growth, Verdict, late_part};
use crate::recording::memory::MemoryHistory;

const UNCLEAR: &str = "The live size was measured too seldom to tell if it still rises. Keep the \
    program at work for longer, or allow more measurements with a larger --pause-budget.";
const STARTING: &str = "The program was still starting: what it added came from code that had not run \
    before. Keep it at its usual work for longer.";
const UNCLEAR_EXACT: &str =
    "The live size swings too much for a trend to show. Give the program more work.";

/// All that is known of a heap.
pub struct Evidence<'a> {
    pub search: SiteSearch<'a>,
    /// Its own live bytes.
    pub sizes: &'a [Point],
    /// `None` if no deaths are known.
    pub objects: Option<&'a History<512>>,
    pub recurrence: Option<Recurrence>,
    pub memory: Option<&'a MemoryHistory>,
    pub ended_by_itself: bool,
}

impl Evidence<'_> {
    pub fn judge(mut self, scale: Scale) -> Growth {
        let (search, is_watched) = (self.search, self.search.run.capabilities().watched);
        let working = before_shutdown(self.sizes, scale.error);
        let (Some(&(end, held)), Some(&(_, left))) = (working.last(), self.sizes.last()) else {
            return Growth::inconclusive(UNCLEAR, None);
        };
        let owned = self.memory.and_then(|all| Some(all.outside_bytes(all.live.last()?)));
        let owned = owned.unwrap_or(0);
        let strict = scale.tolerance(held + owned as f64);
        let sites = self.objects.map_or(Vec::new(), |_| search.until(end).growing(held));
        // Samples of a few chosen classes do not speak for the rest of the heap.
        let sampled = self.objects.map_or(0, |all| all.live.before(search.span.work(end)));
        if sampled as f64 + strict.steady < (held - working[0].1) / 4.0 {
            (self.objects, self.recurrence) = (None, None);
        }

        let (trend, ages) = self.trend(working, scale, strict, &sites);
        let allowance = Allowance::new(search, self.recurrence, self.ended_by_itself, strict);
        let Allowance { by_cause, is_starting, is_done, .. } = allowance;
        let (trend, tolerance) = allowance.apply(trend, ages, end);
        // Sizes that most likely rose are not steady. The dumps must say whether any holder did.
        let is_likely = is_watched && trend.usual > by_cause.growing;
        let doubling = sites.iter().filter(|site| site.doubles).map(|site| site.growth_bytes).sum();
        let own = if doubling > 0 { Verdict::Growing } else { tolerance.verdict(trend) };
        let own = if is_likely { own.max(Verdict::Inconclusive) } else { own };
        let pools = self.memory.map(|it| pools::judge(it, search, scale, tolerance));
        let mut pools = pools.unwrap_or_default();
        // A runtime's compilers take native memory as a tool starts, so that has the heap's wider tolerance too.
        let native = Scale::UNOWNED.bytes * by_cause.growing / strict.growing;
        pools.retain(|one| one.pool.owned || !is_starting && (!is_done || one.trend.low > native));
        let of_pools = pools.iter().map(|pool| pool.verdict).max().unwrap_or(Verdict::Steady);
        let verdict = own.max(of_pools);

        // A heap can stand still while a site grows, since a runtime also lets go of code.
        let at_sites = allowance.net(sites.iter().map(|it| 3.0 * it.growth_bytes as f64).sum());
        let usual = allowance.net(Trend::of(working, scale.error).usual);
        let most = trend.high.max(2.0 * at_sites.max(usual));
        let has_shut_down = held - left >= by_cause.steady;
        let is_open = match own {
            // A last dump lacks what a shutdown let go.
            Verdict::Growing => !has_shut_down,
            Verdict::Inconclusive => true,
            Verdict::Steady => most > 2.0 * by_cause.growing,
        };
        let recurring = self.recurrence.map_or(0.0, |it| it.bytes);
        let doubt =
            (is_open && is_watched && !is_starting && of_pools == Verdict::Steady).then(|| Doubt {
                most,
                at_sites,
                recurring,
                by_cause,
                proven: allowance.proven(is_likely),
            });
        let growth = Growth { verdict, doubt, has_shut_down, scale, ..Growth::default() };
        if verdict == Verdict::Inconclusive {
            let unclear = if is_watched { UNCLEAR } else { UNCLEAR_EXACT };
            let advice = Some(if is_starting { STARTING } else { unclear });
            let live_bytes = Some(left as u64 + owned);
            return Growth { advice, live_bytes, released: has_shut_down, sites, ..growth };
        }

        let owned_pools = || pools.iter().filter(|one| one.pool.owned);
        let latest = held as u64 + owned_pools().map(|one| one.pool.held_bytes).sum::<u64>();
        let unseen: f64 = owned_pools().map(|one| one.trend.high.max(0.0)).sum();
        let unseen = (unseen + trend.high.max(0.0)).max(tolerance.growing);
        let growing = owned_pools().filter(|one| one.verdict == Verdict::Growing);
        let outside: f64 = growing.map(|one| one.trend.best).sum();
        // What grows outside the heap has objects that grow with it, however slightly.
        let inside = if own == Verdict::Growing || outside > 0.0 { trend.best } else { 0.0 };
        let late_bytes = late_part(inside.max(0.0) + outside).max(doubling).min(latest);
        let fall = latest.saturating_sub(left as u64 + owned);
        let released = late_bytes > 0 && fall > late_bytes.max(strict.steady as u64);
        pools.retain(|pool| pool.verdict == Verdict::Growing);
        let is_held = late_bytes > 0 && !released;
        Growth {
            live_bytes: Some(latest),
            late_bytes,
            detectable_bytes: (verdict == Verdict::Steady).then_some(unseen as u64),
            released,
            sites: if late_bytes > 0 || doubt.is_some() { sites } else { Vec::new() },
            pools: pools.into_iter().map(|one| one.pool).collect(),
            large_sites: if is_held { search.until(end).by_size() } else { Vec::new() },
            ..growth
        }
    }

    /// That of the sizes, narrowed by that of the ages, which comes second if it was needed.
    fn trend(
        &self,
        working: &[Point],
        scale: Scale,
        strict: Tolerance,
        sites: &[GrowingSite],
    ) -> (Trend, Option<Trend>) {
        let (search, source) = (self.search, self.search.run.capabilities());
        let (end, held) = working[working.len() - 1];
        let fall = held - self.sizes[self.sizes.len() - 1].1;
        let step = if source.watched { strict.growing } else { 0.0 };
        let sizes = Trend::of(&without_step(working, WINDOWS[1] * end, step), scale.error);
        // A size that stood still says more than samples can.
        let moved = sizes.usual.max(sizes.best).max(sizes.swing);
        let asked = self.objects.filter(|_| sizes.high >= strict.steady || moved >= step / 2.0);
        let Some(objects) = asked else { return (sizes, None) };
        let ages = objects.ages(search.span, working, fall, search.sample_bytes);
        let low = self.outgrowth(objects, (end, held)).min(ages.best / 2.0);
        let is_shown = sizes.points == 0 && low > MIN_SAMPLES / 2.0 * search.sample_bytes;
        let both = if is_shown { Trend { low, usual: 0.0, ..ages } } else { sizes.with_age(ages) };
        // Old objects that die may still count in a size, so only samples can show a rise as small.
        let died = objects.died_old(search.span.work(0.5));
        let dead = 2.0 * died.min(source.runtime.dead_space * held);
        let at_sites = 3.0 * sites.iter().map(|site| site.least_growth_bytes).sum::<u64>() as f64;
        let low = (both.low - dead).max(ages.low.max(at_sites).min(both.low));
        (Trend { low, usual: both.usual.min(ages.high) - dead, ..both }, Some(ages))
    }

    /// With too few collections for a trend: the pace at which the `last` size passed a late one that still
    /// had its garbage, or a live one of which next to nothing has died.
    fn outgrowth(&self, objects: &History<512>, (end, last): Point) -> f64 {
        let died = |share| objects.died_old(self.search.span.work(share));
        let started = self.recurrence.map_or(0.0, |it| it.started).max(STARTED);
        let is_kept = |it: &&Point| it.0 > started && 8.0 * (died(it.0) - died(end)) < last - it.1;
        let all = self.memory.iter().flat_map(|all| &all.sizes);
        let all = self.search.span.points(all.map(|at| (at.work_ms, at.heap_bytes)));
        let before = all.iter().filter(|it| it.0 >= 0.7).chain(self.sizes.iter().filter(is_kept));
        before.filter(|it| it.0 < end - 0.1).map(|&it| slope(it, (end, last))).fold(0.0, f64::max)
    }
}
