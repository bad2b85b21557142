//! The verdict on one heap: its size's trend, narrowed by ages, against the tolerance for its cause.

use super::history::{History, Span};
use super::pools;
use super::recurrence::{Cause, Recurrence};
use super::site_search::{MIN_SAMPLES, SiteSearch};
use super::tolerance::{LIBRARY_CACHES, Scale};
use super::trend::{FEW, Point, STARTED, Trend, WINDOWS, before_shutdown, slope, without_step};
use super::{Doubt, Growth, Verdict, late_part};
use crate::recording::memory::MemoryHistory;

const UNCLEAR: &str = "The live size was measured too seldom to tell if it still rises. Keep the \
    program at work for longer, or allow more measurements with a larger --pause-budget.";
const STARTING: &str = "The program was still starting: what it added came from code that had not run \
    before. Keep it at its usual work for longer.";
const UNCLEAR_EXACT: &str =
    "The live size swings too much for a trend to show. Give the program more work.";

/// All that is known of a heap besides its sites.
pub struct Evidence<'a> {
    /// Its own live bytes.
    pub sizes: &'a [Point],
    /// `None` if no deaths are known.
    pub objects: Option<&'a History<512>>,
    pub recurrence: Option<Recurrence>,
    pub memory: Option<&'a MemoryHistory>,
    pub ended_by_itself: bool,
}

impl Evidence<'_> {
    /// With too few collections for a trend: the pace at which the `last` size passed a late one that still
    /// had its garbage, or a live one of which next to nothing has died.
    fn outgrowth(&self, span: Span, (end, last): Point) -> f64 {
        let died = |share| self.objects.map_or(0.0, |all| all.died_old(span.work(share)));
        let started = self.recurrence.map_or(0.0, |it| it.started).max(STARTED);
        let is_kept = |it: &&Point| it.0 > started && 8.0 * (died(it.0) - died(end)) < last - it.1;
        let all = self.memory.iter().flat_map(|all| &all.sizes);
        let all = span.points(all.map(|at| (at.work_ms, at.heap_bytes)));
        let before = all.iter().filter(|it| it.0 >= 0.7).chain(self.sizes.iter().filter(is_kept));
        before.filter(|it| it.0 < end - 0.1).map(|&it| slope(it, (end, last))).fold(0.0, f64::max)
    }
}

pub fn judge(search: SiteSearch, evidence: Evidence) -> Growth {
    let Evidence { sizes, objects, recurrence, memory, ended_by_itself } = evidence;
    let source = search.run.capabilities();
    let unwatched = if source.sampled { Scale::SAMPLED } else { Scale::EXACT };
    let scale = if source.watched { Scale::WATCHED } else { unwatched };
    let working = before_shutdown(sizes, scale.error);
    let (Some(&(end, held)), Some(&(_, left))) = (working.last(), sizes.last()) else {
        return Growth::inconclusive(UNCLEAR, None);
    };
    let owned = memory.and_then(|all| Some(all.outside_bytes(all.live.last()?))).unwrap_or(0);
    let strict = scale.tolerance(held + owned as f64);
    let least_sampled = strict.steady.max(MIN_SAMPLES * search.sample_bytes);

    // Samples of a few chosen classes do not speak for the rest of the heap.
    let speaking = objects.filter(|all| {
        all.live.before(search.span.work(end)) as f64 + strict.steady >= (held - sizes[0].1) / 4.0
    });
    let recurrence = recurrence.filter(|_| speaking.is_some());
    let sites = objects.map_or(Vec::new(), |_| search.until(end).growing(held));
    let step = if source.watched { strict.growing } else { 0.0 };
    let mut trend = Trend::of(&without_step(working, WINDOWS[1] * end, step), scale.error);
    let step_pace = Trend::of(working, scale.error).usual - trend.usual;
    // A size that stood still says more than samples can.
    let moved = trend.usual.max(trend.best).max(trend.swing);
    let asked = speaking.filter(|_| trend.high >= strict.steady || moved >= step / 2.0);
    let ages = asked.map(|all| all.ages(search.span, working, search.sample_bytes));
    if let Some((objects, ages)) = speaking.zip(ages) {
        let low = evidence.outgrowth(search.span, (end, held)).min(ages.best / 2.0);
        let is_shown = trend.points == 0 && low > MIN_SAMPLES / 2.0 * search.sample_bytes;
        // Old objects that die may still count in a size, so only samples can show a rise as small.
        let died = objects.died_old(search.span.work(0.5));
        let dead = 2.0 * died.min(source.runtime.dead_space * held);
        let at_sites = 3.0 * sites.iter().map(|site| site.least_growth_bytes).sum::<u64>() as f64;
        let narrow = if is_shown { Trend { low, ..ages } } else { trend.with_age(ages) };
        trend = Trend { usual: trend.usual.min(ages.high) - dead, ..narrow };
        trend.low = (trend.low - dead).max(ages.low.max(at_sites).min(trend.low));
    }
    let (loading, runner) = (search.loading(), recurrence.and_then(|it| it.runner));
    trend = trend.map(|slope| slope - loading - runner.map_or(0.0, |it| it.notes_in(slope)));

    let cause = recurrence.map(|it| it.cause(least_sampled, search.sample_bytes, ended_by_itself));
    let is_starting = cause == Some(Cause::StartUp);
    // A few sizes may rise with a start-up or a batch too, so the samples must bear them out.
    let borne_out = recurrence.zip(ages).map_or(f64::MAX, |(it, ages)| it.bytes.min(ages.best));
    let (recurring, started) = recurrence.map_or((0.0, 0.0), |it| (it.bytes, it.started));
    if is_starting || trend.points < FEW && borne_out < trend.low * (1.0 - started / end) / 4.0 {
        trend.low = trend.low.min(0.0);
    }
    // A program that was stopped may have been about to leak. One that ended has shown all it does.
    let is_done = ended_by_itself && matches!(cause, Some(Cause::StartUp | Cause::Tool));
    let caches = if cause == Some(Cause::Library) { LIBRARY_CACHES } else { 0.0 };
    let by_cause = strict.at_least(if is_done { 2.0 * least_sampled } else { caches });
    let is_bounded = is_done && recurrence.is_some_and(|it| it.bytes < by_cause.growing);
    trend = if is_bounded { trend.map(|slope| slope.min(by_cause.growing)) } else { trend };
    let mut tolerance = by_cause;
    // In a small heap that swings, samples can show no less. That will do if nothing hints at more.
    if trend.best < strict.growing && ages.is_none_or(|ages| ages.best < least_sampled / 2.0) {
        let least = if recurrence.is_some() { 2.0 * LIBRARY_CACHES } else { 0.0 };
        tolerance.steady = tolerance.steady.max(least_sampled).max(least);
    }

    // Sizes that most likely rose are not steady. The dumps must say whether any holder did.
    let is_likely = source.watched && trend.usual > by_cause.growing;
    let doubling = sites.iter().filter(|site| site.doubles).map(|site| site.growth_bytes).sum();
    let own = if doubling > 0 { Verdict::Growing } else { tolerance.verdict(trend) };
    let own = if is_likely { own.max(Verdict::Inconclusive) } else { own };
    let mut pools = memory.map_or(Vec::new(), |it| pools::judge(it, search, scale, tolerance));
    // A runtime's compilers take native memory as a tool starts, so that has the heap's wider tolerance too.
    let least = Scale::UNOWNED.bytes * by_cause.growing / strict.growing;
    pools.retain(|one| one.pool.owned || !is_starting && (!is_done || one.trend.low > least));
    let of_pools = pools.iter().map(|pool| pool.verdict).max().unwrap_or(Verdict::Steady);
    let verdict = own.max(of_pools);

    let is_open = match own {
        // Unless old objects add up and recur, it may be a step, a batch or compiled code.
        Verdict::Growing => borne_out < trend.low || ages.is_none_or(|it| it.low < strict.growing),
        _ if trend.points <= FEW && recurring > by_cause.steady => true,
        _ => is_likely || trend.high > by_cause.steady || step_pace > by_cause.growing,
    };
    // A last dump lacks what a shutdown let go.
    let is_whole = held - left < by_cause.steady;
    let can_ask = source.watched && !is_starting && of_pools == Verdict::Steady && is_whole;
    let alone = if is_likely { by_cause.growing } else { LIBRARY_CACHES.max(strict.growing) };
    let proven = if runner.is_some() { 2.0 * least_sampled } else { alone };
    let most = trend.high.max(2.0 * (trend.usual + step_pace));
    let doubt = Some(Doubt { most, recurring, by_cause, proven }).filter(|_| is_open && can_ask);
    if verdict == Verdict::Inconclusive {
        let unclear = if source.watched { UNCLEAR } else { UNCLEAR_EXACT };
        let advice = if is_starting { STARTING } else { unclear };
        let growth = Growth::inconclusive(advice, Some(left as u64 + owned));
        return Growth { doubt, released: !is_whole, ..growth };
    }

    let owned_pools = || pools.iter().filter(|one| one.pool.owned);
    let latest = held as u64 + owned_pools().map(|one| one.pool.held_bytes).sum::<u64>();
    let unseen: f64 = owned_pools().map(|one| one.trend.high.max(0.0)).sum();
    let unseen = (unseen + trend.high.max(0.0)).max(tolerance.growing);
    let growing = owned_pools().filter(|one| one.verdict == Verdict::Growing);
    let outside: f64 = growing.map(|one| one.trend.best).sum();
    // What grows outside the heap has objects that grow with it, however slightly.
    let inside = if own == Verdict::Growing || outside > 0.0 { trend.best.max(0.0) } else { 0.0 };
    let late_bytes = late_part(inside + outside).max(doubling).min(latest);
    let fall = latest.saturating_sub(left as u64 + owned);
    let released = late_bytes > 0 && fall > late_bytes.max(strict.steady as u64);
    pools.retain(|pool| pool.verdict == Verdict::Growing);
    let is_held = late_bytes > 0 && !released;
    Growth {
        verdict,
        live_bytes: vec![latest - late_bytes, latest],
        late_bytes,
        detectable_bytes: (verdict == Verdict::Steady).then_some(unseen as u64),
        doubt,
        released,
        sites: if late_bytes > 0 { sites } else { Vec::new() },
        pools: pools.into_iter().map(|one| one.pool).collect(),
        large_sites: if is_held { search.until(end).by_size() } else { Vec::new() },
        scale,
        ..Growth::default()
    }
}
