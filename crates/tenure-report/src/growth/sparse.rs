//! The verdict on a heap whose live size was seen only now and then.

use super::live_sizes::{LiveSizeSeries, Span, TOLERANCE, Turnover};
use super::patterns::GrowthPatterns;
use super::site_search::{GrowingSite, SiteSearch};
use super::{Growth, Verdict, pools};
use crate::recording::memory::MemoryHistory;

/// Collections this close together see one state.
const ONE_MOMENT_MS: u64 = 60;
const MIN_RUN_MS: u64 = 300;

const TOO_SHORT: &str =
    "The run was too short to judge. Keep the program at work for a few seconds.";
const TOO_FEW_MEASUREMENTS: &str = "Too few major collections came late in the run. Run the program for \
    longer, or allow more with a larger --pause-budget.";

const RELEASED_UNSEEN: &str = "The heap was growing at the last measurement, and was let go before \
    the next. Run the program for longer, or allow more measurements with a larger --pause-budget.";

/// `points` are times and live sizes, with what objects own outside the heap.
pub fn judge(
    search: SiteSearch,
    points: Vec<(u64, u64)>,
    memory: Option<&MemoryHistory>,
    turnover: Option<&Turnover>,
) -> Growth {
    let (whole, noise) = (search.span, search.run.capabilities().runtime.noise_bytes);
    if whole.end < whole.start + MIN_RUN_MS {
        return Growth::inconclusive(TOO_SHORT, points.last().map(|point| point.1));
    }
    let mut points = distinct(points, whole, noise);
    let released = was_released(&points, whole);
    points.truncate(points.len() - usize::from(released));
    let Some(&(end, latest)) = points.last().filter(|point| point.0 >= whole.sixth(3)) else {
        return Growth::inconclusive(TOO_FEW_MEASUREMENTS, points.last().map(|point| point.1));
    };
    let span = Span { end, ..whole };
    let mut series = LiveSizeSeries { points: &points, span, turnover, noise };
    if memory.is_some_and(|memory| may_have_grown_unseen(memory, &series)) {
        return Growth { released: true, ..Growth::inconclusive(RELEASED_UNSEEN, Some(latest)) };
    }
    // A site's size is known only at steps, and one of those must come before the release.
    let sites_end = if released { end.min(whole.end - whole.end / 16) } else { end };
    let search = SiteSearch { span: Span { end: sites_end, ..whole }, ..search };

    let sites = if turnover.is_some() { search.by_survivors() } else { Vec::new() };
    let pools = memory.map(|memory| pools::growing(memory, &series)).unwrap_or_default();
    let owned = || pools.iter().filter(|pool| pool.owned);
    // Samples of a few chosen classes do not speak for the rest of the heap.
    let added =
        latest.saturating_sub(points[0].1 + owned().map(|pool| pool.held_bytes).sum::<u64>());
    let sampled: u64 = search.all.iter().map(|site| site.tally.live_bytes).sum();
    series.turnover = turnover.filter(|_| sampled >= added.saturating_sub(noise) / 8);
    let all = series.change();
    let least = series.least_growth();
    let owned: u64 = owned().map(|pool| pool.growth_bytes).sum();
    let survivors: Vec<_> = search.survivors().into_values().filter(|_| !released).collect();
    let patterns =
        GrowthPatterns { series: &series, all, sites: &sites, survivors: &survivors, owned };
    let (is_rising, even_rise) = (patterns.is_rising(), patterns.even_rise());

    let verdict = match verdict_on(&series, &sites, search.run.lacks_totals(), is_rising) {
        _ if pools.iter().any(|pool| !pool.owned) => Verdict::Growing,
        Verdict::Inconclusive
            if is_rising && memory.is_some_and(|m| outgrows_garbage(m, &series)) =>
        {
            Verdict::Growing
        }
        Verdict::Inconclusive => return Growth::inconclusive(TOO_FEW_MEASUREMENTS, Some(latest)),
        verdict => verdict,
    };
    let is_rising = is_rising && verdict == Verdict::Growing;
    let is_growing = verdict == Verdict::Growing;
    let sampled = sites.iter().map(|site| site.growth_bytes).sum::<u64>() + owned;
    let late_bytes = match is_rising {
        true if even_rise > Some(all.rise()) => even_rise.unwrap_or(0),
        true if all.swing > least && sampled > 0 => sampled,
        true => all.rise().max(sampled.min(all.pro_rata)),
        false => 0,
    };
    Growth {
        verdict,
        advice: None,
        live_bytes: vec![
            latest.saturating_sub(if is_rising { late_bytes } else { all.rise() }),
            latest,
        ],
        late_bytes,
        late_ms: (end - span.start) / 3,
        released,
        sites: if is_rising { sites } else { Vec::new() },
        pools: if is_growing { pools } else { Vec::new() },
        large_sites: if is_rising && !released { search.by_size() } else { Vec::new() },
        tolerance: TOLERANCE,
        ..Growth::default()
    }
}

/// The measurements without those that only repeat another, or show what was about to go.
fn distinct(mut points: Vec<(u64, u64)>, span: Span, noise: u64) -> Vec<(u64, u64)> {
    // The exit dump makes a runtime drop caches of its own, which no earlier measurement did.
    if let [.., (before, held), (last, left)] = points[..]
        && last - before <= 3 * ONE_MOMENT_MS
        && (held / 10 * 9..held).contains(&left)
    {
        points.pop();
    }
    // The least of such a run has the least garbage.
    points.dedup_by(|later, earlier| {
        let is_released =
            later.0 + ONE_MOMENT_MS >= span.end && later.1 + 2 * noise < earlier.1 / 2;
        let is_same = later.0 - earlier.0 <= ONE_MOMENT_MS.min(span.end / 20) && !is_released;
        *earlier = if is_same { (earlier.0, earlier.1.min(later.1)) } else { *earlier };
        is_same
    });
    // A collection may catch an array while it is copied, or leave garbage for the next.
    let is_transient = |at: usize| match points[at..] {
        [(time, size), (next, less), _, ..] => less < size && next - time <= span.end / 25,
        _ => false,
    };
    (0..points.len()).filter(|&at| !is_transient(at)).map(|at| points[at]).collect()
}

/// Whether there is evidence enough to believe that the size is rising, or that it is not.
fn verdict_on(
    series: &LiveSizeSeries,
    sites: &[GrowingSite],
    survivors_only: bool,
    is_rising: bool,
) -> Verdict {
    let (all, span) = (series.change(), series.span);
    let last_but_one = series.points.iter().rev().nth(1).map(|point| point.0);
    // Without a measurement after start-up, a cache that turns over passes for a leak that began
    // late, unless deaths are seen as they happen or the oldest objects are still there.
    let last_at_work = series.at_work().last().map(|point| point.0);
    let is_measured_warm = last_at_work >= Some(span.sixth(2));
    let born_in =
        |sixths| sites.iter().flat_map(|site| &site.survivors.samples[..sixths]).sum::<u64>();
    let keeps_the_oldest = born_in(2) >= (born_in(6) / 10).max(2);
    let sees_deaths = series.turnover.is_some() && !survivors_only;
    // Inlining moves allocations from site to site, so the heap as a whole may have to show it.
    let died = series.turnover.map(|all| all.died_bytes.at(span.end));
    let none_died =
        last_but_one >= Some(span.sixth(1)) && died.is_some_and(|died| died < all.rise() / 4);
    match (is_rising, all.is_seen) {
        (true, true) if is_measured_warm || sees_deaths || keeps_the_oldest || none_died => {
            Verdict::Growing
        }
        (false, true) => Verdict::Steady,
        (false, false) if last_but_one.is_some() && all.rise() < series.least_growth() => {
            Verdict::Steady
        }
        _ => match series.pace().filter(|_| is_measured_warm) {
            Some(0.7..) if is_rising => Verdict::Growing,
            Some(..0.35) if last_at_work >= Some(span.sixth(2).midpoint(span.sixth(3))) => {
                Verdict::Steady
            }
            Some(..0.7) if !is_rising && series.may_have_stopped() => Verdict::Steady,
            _ => Verdict::Inconclusive,
        },
    }
}

/// Whether more is live at the end than the heap held, garbage and all, as the last third began.
fn outgrows_garbage(memory: &MemoryHistory, series: &LiveSizeSeries) -> bool {
    let (span, latest, least) = (series.span, series.change().latest, series.least_growth());
    let floors = [2, 4].map(|sixth| least_in(memory, span, sixth));
    matches!(floors, [Some(earlier), Some(late)] if earlier + least < late && late + least < latest)
}

/// The least that the heap held, garbage and all, in a sixth of the run.
fn least_in(memory: &MemoryHistory, span: Span, sixth: u64) -> Option<u64> {
    let times = span.sixth(sixth)..span.sixth(sixth + 1);
    let sizes = memory.sizes.iter().filter(|point| times.contains(&point.time_ms));
    sizes.map(|point| memory.owned_bytes(point)).min()
}

/// Whether a heap that had only gathered fell at the end, with no measurement to say how far it had
/// got, while its size with garbage kept the same pace.
fn may_have_grown_unseen(memory: &MemoryHistory, series: &LiveSizeSeries) -> bool {
    let LiveSizeSeries { points, span, turnover, noise } = *series;
    let [(start, first), .., (time, held), (_, left)] = *points else { return false };
    let rise = held.saturating_sub(first);
    let only_accumulated = points[..points.len() - 1].is_sorted_by_key(|point| point.1)
        && (points.len() > 4 || turnover.is_some_and(|all| all.died_bytes.at(time) < rise / 4));
    let floors = [4, 5].map(|sixth| least_in(memory, span, sixth));
    let expected =
        |at: u64| held + rise.saturating_mul(at.saturating_sub(time)) / (time - start).max(1) / 2;
    let kept_pace = matches!(floors, [Some(late), Some(last)] if late + noise < last && last >= expected(span.sixth(5)));
    time >= span.sixth(2) && rise > noise && left < held / 5 * 4 && only_accumulated && kept_pace
}

/// Whether the last measurement came after the program had let go of what it had gathered until
/// then.
fn was_released(points: &[(u64, u64)], span: Span) -> bool {
    let [.., (before, held), (_, left)] = points[..] else { return false };
    let is_highest = points.iter().all(|point| point.1 <= held);
    before >= span.sixth(4).midpoint(span.sixth(5)) && is_highest && left < held / 5 * 4
}
