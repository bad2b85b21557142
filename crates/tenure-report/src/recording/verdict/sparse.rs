//! The verdict on a heap whose live size was seen only now and then.

use super::growing::{GrowingSite, Search, Survivors};
use super::looks::{Looks, Movement, Span, Turnover};
use super::{Growth, pools};
use crate::leaks::Verdict;
use crate::recording::memory::MemoryHistory;

/// Compilers and caches in a runtime add less than this late in a run.
const LEAST_GROWTH: u64 = 300_000;
/// Collections this close together see one state.
const ONE_MOMENT_MS: u64 = 60;
const SHORTEST_RUN_MS: u64 = 300;
const FEWEST_SAMPLES: u64 = 8;

const TOO_SHORT: &str =
    "The run was too short to judge. Keep the program at work for a few seconds.";
const TOO_FEW_LOOKS: &str = "Too few major collections came late in the run. Run the program for \
    longer, or allow more with a larger --pause-budget.";

/// `points` are times and live sizes, with what objects own outside the heap.
pub fn judge(
    search: Search,
    mut points: Vec<(u64, u64)>,
    memory: Option<&MemoryHistory>,
    turnover: Option<&Turnover>,
) -> Growth {
    let whole = search.span;
    if whole.end < whole.start + SHORTEST_RUN_MS {
        return Growth::inconclusive(TOO_SHORT, points.last().map(|point| point.1));
    }
    // The exit dump makes a runtime drop caches of its own, which no earlier look did.
    if let [.., (before, held), (last, left)] = points[..]
        && last - before <= 3 * ONE_MOMENT_MS
        && (held / 10 * 9..held).contains(&left)
    {
        points.pop();
    }
    // The least of such a run has the least garbage.
    points.dedup_by(|later, earlier| {
        let is_same = later.0 - earlier.0 <= ONE_MOMENT_MS.min(whole.end / 20);
        *earlier = if is_same { (earlier.0, earlier.1.min(later.1)) } else { *earlier };
        is_same
    });
    let released = was_released(&points, whole);
    points.truncate(points.len() - usize::from(released));
    let Some(&(end, latest)) = points.last().filter(|point| point.0 >= whole.sixth(3)) else {
        return Growth::inconclusive(TOO_FEW_LOOKS, points.last().map(|point| point.1));
    };
    let span = Span { end, ..whole };
    let search = Search { span, ..search };

    let looks = Looks { points: &points, span, turnover };
    let all = looks.movement();
    let least = least_growth(latest);
    let sites = if turnover.is_some() { search.by_survivors() } else { Vec::new() };
    let pools = memory.map(|memory| pools::growing(memory, span, turnover)).unwrap_or_default();
    let owned: u64 = pools.iter().filter(|pool| pool.owned).map(|pool| pool.growth_bytes).sum();
    let survivors: Vec<_> = search.survivors().into_values().filter(|_| !released).collect();
    let replacing = survivors.iter().filter(|left| left.turns_over).map(Survivors::late_bytes);
    let is_rising = all.rises_throughout(least)
        && !(turnover.is_some() && is_passing(&survivors, all, owned))
        || all.climbs_in_steps(least) && replacing.sum::<u64>() < all.rise() / 2
        || piles_up(&sites, all, least)
        || only_gathers(&looks, all);

    let verdict = match weigh(&looks, &sites, search.run.lacks_totals(), is_rising) {
        _ if pools.iter().any(|pool| !pool.owned) => Verdict::Growing,
        Verdict::Inconclusive
            if is_rising && memory.is_some_and(|m| outgrows_garbage(m, span, latest)) =>
        {
            Verdict::Growing
        }
        Verdict::Inconclusive => return Growth::inconclusive(TOO_FEW_LOOKS, Some(latest)),
        verdict => verdict,
    };
    let is_rising = is_rising && verdict == Verdict::Growing;
    let is_growing = verdict == Verdict::Growing;
    let sampled = sites.iter().map(|site| site.growth_bytes).sum::<u64>() + owned;
    let late_bytes = match is_rising {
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
        classes: None,
    }
}

fn least_growth(live_bytes: u64) -> u64 {
    LEAST_GROWTH.max(live_bytes / 500)
}

/// Whether there is evidence enough to believe that the size is rising, or that it is not.
fn weigh(looks: &Looks, sites: &[GrowingSite], survivors_only: bool, is_rising: bool) -> Verdict {
    let (all, span) = (looks.movement(), looks.span);
    let last_look = looks.points.iter().rev().nth(1).map(|point| point.0);
    // Without a look after start-up, a cache that turns over passes for a leak that began late,
    // unless deaths are seen as they happen or the oldest objects are still there.
    let has_look = looks
        .points
        .iter()
        .any(|point| (span.sixth(2)..span.sixth(5).midpoint(span.end)).contains(&point.0));
    let born_in =
        |sixths| sites.iter().flat_map(|site| &site.survivors.samples[..sixths]).sum::<u64>();
    let keeps_the_oldest = born_in(2) >= (born_in(6) / 10).max(2);
    let sees_deaths = looks.turnover.is_some() && !survivors_only;
    // Inlining moves allocations from site to site, so the heap as a whole may have to show it.
    let died = looks.turnover.map(|all| all.died_bytes.at(span.end));
    let none_died =
        last_look >= Some(span.sixth(1)) && died.is_some_and(|died| died < all.rise() / 4);
    match (is_rising, all.is_seen) {
        (true, true) if has_look || sees_deaths || keeps_the_oldest || none_died => {
            Verdict::Growing
        }
        (false, true) => Verdict::Steady,
        (false, false) if last_look.is_some() && all.rise() < least_growth(all.latest) => {
            Verdict::Steady
        }
        _ => match looks.pace().filter(|_| has_look) {
            Some(0.7..) if is_rising => Verdict::Growing,
            Some(..0.35) if last_look >= Some(span.sixth(2).midpoint(span.sixth(3))) => {
                Verdict::Steady
            }
            _ => Verdict::Inconclusive,
        },
    }
}

/// Whether the last third added much, as the one before did, while next to nothing died. A cache
/// that had filled would have lost objects, so an idle moment at the end does not clear this.
fn only_gathers(looks: &Looks, all: Movement) -> bool {
    let died = looks.turnover.map(|turnover| turnover.died_bytes.at(looks.span.end));
    all.rise() >= least_growth(all.latest).max(all.latest / 8) + all.swing
        && all.before >= all.rise() / 2
        && died.is_some_and(|died| died < all.rise() / 4)
}

/// Whether more is live at the end than the heap held, garbage and all, as the last third began.
fn outgrows_garbage(memory: &MemoryHistory, span: Span, latest: u64) -> bool {
    let least_in = |sixth| {
        let times = span.sixth(sixth)..span.sixth(sixth + 1);
        let sizes = memory.sizes.iter().filter(|point| times.contains(&point.time_ms));
        sizes.map(|point| memory.owned_bytes(point)).min()
    };
    let least = least_growth(latest);
    matches!([2, 4].map(least_in), [Some(earlier), Some(late)] if earlier + least < late && late + least < latest)
}

/// Whether the last look came after the program had let go of what it had gathered until then.
fn was_released(points: &[(u64, u64)], span: Span) -> bool {
    let [.., (before, held), (_, left)] = points[..] else { return false };
    let is_highest = points.iter().all(|point| point.1 <= held);
    before >= span.sixth(4).midpoint(span.sixth(5)) && is_highest && left < held / 5 * 4
}

/// Whether the objects that made the size rise have gone since, as those of one batch do, or will
/// go, as those of a cache do.
fn is_passing(survivors: &[Survivors], all: Movement, owned: u64) -> bool {
    let sum = |figure: fn(&Survivors) -> u64| survivors.iter().map(figure).sum::<u64>();
    let per_sample =
        sum(|left| left.bytes.iter().sum()) / sum(|left| left.samples.iter().sum()).max(1);
    let in_heap = all.late[0].saturating_sub(owned);
    let lasting = sum(|left| if left.turns_over { 0 } else { left.bytes[4] });
    per_sample > 0 && in_heap >= FEWEST_SAMPLES * per_sample && lasting < in_heap / 5
}

/// Whether sites add lasting objects all the time, though the heap swings too widely to show it.
fn piles_up(sites: &[GrowingSite], all: Movement, least: u64) -> bool {
    let is_even = |site: &&GrowingSite| {
        let late = &site.survivors.samples[2..];
        let total = late.iter().sum::<u64>();
        2 * total >= 3 * FEWEST_SAMPLES
            && late.iter().all(|&samples| samples >= (total / 16).max(1))
            && site.growth_bytes >= site.survivors.late_bytes() / 3 * 2
    };
    let growth: u64 = sites.iter().filter(is_even).map(|site| site.growth_bytes).sum();
    growth >= least && all.pro_rata + all.swing >= growth / 3
}
