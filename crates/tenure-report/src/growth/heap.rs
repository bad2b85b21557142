//! The verdict on one heap, from its sizes, the ages of its objects, and its pools.

use super::history::{History, Span};
use super::pools::{self, PoolTrend};
use super::recurrence::Recurrence;
use super::site_search::{GrowingSite, MIN_SAMPLES, SiteSearch};
use super::trend::{FEW, MIN_SPAN, Point, Trend, before_shutdown, keeps_pace};
use super::{Doubt, Growth, Scale, Verdict, late_part};
use crate::recording::memory::MemoryHistory;

/// A watched runtime's compilers and caches add about this much as they warm up.
const WATCHED: Scale = Scale { error: 12e3, bytes: 400e3, share: 0.006 };
const EXACT: Scale = Scale { error: 1e3, bytes: 48e3, share: 0.015 };
const SAMPLED: Scale = Scale { error: 1e3, bytes: 48e3, share: 0.06 };
/// And this much may be in the caches of libraries, which fill slowly under a light load.
const LIBRARY_WARM_UP: f64 = 1e6;

const UNCLEAR: &str = "The live size was measured too seldom for how much it swings. Keep the \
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

pub fn judge(search: SiteSearch, evidence: Evidence) -> Growth {
    let Evidence { sizes, objects, recurrence, memory, ended_by_itself } = evidence;
    let source = search.run.capabilities();
    let scale =
        [[EXACT, SAMPLED][usize::from(source.sampled)], WATCHED][usize::from(source.watched)];
    let working = before_shutdown(sizes, scale.error);
    let (Some(&(end, held)), Some(&(_, left))) = (working.last(), sizes.last()) else {
        return Growth::inconclusive(UNCLEAR, None);
    };
    let owned = memory.and_then(|all| Some(all.outside_bytes(all.live.last()?))).unwrap_or(0);
    let strict = scale.tolerance(held + owned as f64);
    let mut tolerance = strict;
    let least_sampled = tolerance.steady.max(MIN_SAMPLES * search.sample_bytes);

    // Samples of a few chosen classes do not speak for the rest of the heap.
    let speaking = objects.filter(|all| {
        (all.live.before(search.span.work(end)) as f64) + tolerance.steady
            >= (held - sizes[0].1) / 4.0
    });
    let (mut trend, mut hint, mut has_old) = (Trend::of(working, scale.error), 0.0, false);
    if let Some(objects) = speaking {
        let ages = objects.ages(search.span, working, search.sample_bytes);
        (trend, hint, has_old) = (trend.with_age(ages), ages.best, ages.low > 0.0);
        // With too few collections, what every period has left alive is a leak if the heap outgrew
        // its own garbage.
        let least = outgrowth(search.span, memory, left).min(ages.best / 2.0);
        if trend.points == 0 && least > MIN_SAMPLES / 2.0 * search.sample_bytes {
            trend = Trend { low: least, ..ages };
        }
    }
    let loading = search.loading();
    let mut trend = trend.map(|slope| slope - loading);
    // In a small heap that swings, samples can show no less. That will do if nothing hints at more.
    if trend.best < tolerance.growing && hint < least_sampled / 2.0 {
        tolerance.steady = least_sampled;
    }

    let mut own = trend.verdict(tolerance);
    // A few sizes may rise with a start-up, or with a cache's filling. So the samples must bear them out.
    let is_users = |it: &Recurrence| it.users_bytes >= MIN_SAMPLES / 8.0 * search.sample_bytes;
    let is_borne_out = |it: Recurrence| {
        it.bytes > trend.best / 4.0
            && (is_users(&it) || !ended_by_itself)
            && (trend.points == 0
                || keeps_pace(working, MIN_SPAN) && (has_old || keeps_pace(working, 0.0)))
    };
    let samples = recurrence.filter(|_| speaking.is_some());
    if own == Verdict::Growing && trend.points < FEW && !samples.is_none_or(is_borne_out) {
        own = Verdict::Inconclusive;
    }
    let is_open =
        own != Verdict::Growing && trend.high > strict.steady && end == sizes[sizes.len() - 1].0;
    let mut doubt = (is_open && source.watched).then_some(Doubt {
        most: trend.high,
        noticed: strict.growing,
        growing: if ended_by_itself {
            2.0 * least_sampled
        } else {
            LIBRARY_WARM_UP.max(strict.growing)
        },
        steady: strict.steady,
    });
    let is_starting =
        samples.is_some_and(|it| it.bytes < least_sampled && it.late_start_up > least_sampled);
    // A test runner keeps a little for each test, with none of the user's code.
    let is_runners = samples.is_some_and(|it| {
        let is_seen = it.bytes + it.late_start_up > 0.0;
        is_seen && it.bytes < 2.0 * least_sampled && !is_users(&it)
    });
    let is_cleared = match own {
        Verdict::Steady => false,
        Verdict::Inconclusive => is_starting || is_runners,
        Verdict::Growing => is_starting || is_runners && trend.best < 2.0 * least_sampled,
    };
    // A program that was stopped may have been about to leak. One that ended has shown all it does.
    if is_cleared && ended_by_itself {
        (own, trend.high, doubt) = (Verdict::Steady, 2.0 * least_sampled, None);
    } else if is_starting && own == Verdict::Growing {
        own = Verdict::Inconclusive;
    }

    let search = search.until(end);
    let mut sites = if objects.is_some() { search.growing(held) } else { Vec::new() };
    let sum = |bytes: fn(&GrowingSite) -> u64| sites.iter().map(bytes).sum::<u64>() as f64;
    // Only fine samples show that so little is not the program's own.
    let is_warm_up = samples.is_some()
        && MIN_SAMPLES * search.sample_bytes < LIBRARY_WARM_UP
        && sites.iter().all(|site| !site.is_users)
        && sum(|site| site.held_bytes) < LIBRARY_WARM_UP;
    if is_warm_up && own != Verdict::Steady {
        let pace = (3.0 * sum(|site| site.growth_bytes)).max(LIBRARY_WARM_UP - tolerance.growing);
        own = own.min(trend.map(|slope| slope - pace).verdict(tolerance));
        if own == Verdict::Steady {
            (trend.high, doubt) = (trend.high.max(LIBRARY_WARM_UP), None);
        }
    }
    let doubling = sites.iter().filter(|site| site.doubles).map(|site| site.growth_bytes).sum();
    let own = if doubling > 0 { Verdict::Growing } else { own };
    let judged = |memory| pools::judge(memory, search, scale.error, tolerance, ended_by_itself);
    let mut pools = memory.map(judged).unwrap_or_default();
    pools.retain(|one| one.pool.owned || !is_starting);
    let verdict = pools.iter().map(|pool| pool.verdict).fold(own, Verdict::max);
    let doubt =
        doubt.filter(|_| !is_starting && pools.iter().all(|one| one.verdict == Verdict::Steady));
    let of_owned = |all: &[PoolTrend], figure: fn(&PoolTrend) -> f64| -> f64 {
        all.iter().filter(|one| one.pool.owned).map(figure).sum()
    };
    let latest = (held + of_owned(&pools, |one| one.pool.held_bytes as f64)) as u64;
    if verdict == Verdict::Inconclusive {
        let unclear = if source.watched { UNCLEAR } else { UNCLEAR_EXACT };
        let advice = if is_starting { STARTING } else { unclear };
        return Growth { doubt, ..Growth::inconclusive(advice, Some(left as u64 + owned)) };
    }
    let unseen = trend.high.max(0.0) + of_owned(&pools, |one| one.trend.high.max(0.0));
    pools.retain(|pool| pool.verdict == Verdict::Growing);
    // What grows outside the heap has objects that grow with it, however slightly.
    let outside = of_owned(&pools, |one| one.trend.best);
    let rate =
        if own == Verdict::Growing || outside > 0.0 { trend.best.max(0.0) + outside } else { 0.0 };
    let late_bytes = late_part(rate).max(doubling).min(latest);
    sites.retain(|_| late_bytes > 0);
    let released = late_bytes > 0 && latest.saturating_sub(left as u64 + owned) > late_bytes;
    Growth {
        verdict,
        live_bytes: vec![latest - late_bytes, latest],
        late_bytes,
        detectable_bytes: (verdict == Verdict::Steady)
            .then_some(unseen.max(tolerance.growing) as u64),
        doubt: doubt.filter(|_| verdict == Verdict::Steady),
        released,
        sites,
        pools: pools.into_iter().map(|one| one.pool).collect(),
        large_sites: if late_bytes > 0 && !released { search.by_size() } else { Vec::new() },
        scale,
        ..Growth::default()
    }
}

/// The pace at which the last live size passed a late one that still had its garbage.
fn outgrowth(span: Span, memory: Option<&MemoryHistory>, last: f64) -> f64 {
    let sizes = memory.iter().flat_map(|all| &all.sizes).map(|at| (at.work_ms, at.heap_bytes));
    let late = span.points(sizes).into_iter().filter(|point| (0.7..0.9).contains(&point.0));
    late.map(|(share, bytes)| (last - bytes) / (1.0 - share)).fold(f64::NEG_INFINITY, f64::max)
}
