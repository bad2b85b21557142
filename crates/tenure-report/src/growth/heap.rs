//! The verdict on one heap: its size's trend, narrowed by ages, against the tolerance for its cause.

use super::history::History;
use super::pools::Pools;
use super::recurrence::Recurrence;
use super::site_search::{MIN_SAMPLES, SiteSearch};
use super::steps::{last_step, rhythm, without_step};
use super::tolerance::{Allowance, Scale, Tolerance};
use super::trend::{FEW, Point, STARTED, Trend, WINDOWS, slope};
use super::{Growth, Verdict, late_part};
use crate::recording::memory::MemoryHistory;

const UNMEASURED: &str = "The live size was measured too seldom to tell if it still rises. Keep the \
    program at work for longer, or allow more measurements with a larger --pause-budget.";
const STARTING: &str = "Most of what it added lately came from code that had not run before, as in a \
    start-up or the loading of a table. Keep it at its usual work for longer.";
const UNEVEN: &str = "The live size is too uneven for a trend to show. Give the program more work.";

/// All that is known of a heap.
pub struct Evidence<'a> {
    pub search: SiteSearch<'a>,
    /// Its own live bytes until any shutdown, the last of those, and what was left after it.
    pub sizes: &'a [Point],
    pub held: Point,
    pub left: f64,
    /// `None` if no deaths are known.
    pub objects: Option<&'a History<512>>,
    pub recurrence: Option<Recurrence>,
    pub memory: Option<&'a MemoryHistory>,
}

/// What dumps could settle that the sizes leave open, in bytes over all of the work.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    /// The most that the heap can have gained, and what its samples show to keep rising.
    pub most: f64,
    pub at_sites: f64,
    /// A holder's gain is worth a word above this, or `own` at the user's site, and a leak above `proven`.
    pub by_cause: Tolerance,
    pub own: f64,
    pub proven: f64,
    /// Dumps cannot clear a pool, nor a step that is due: both may be from after the last.
    pub can_be_cleared: bool,
}

impl Evidence<'_> {
    pub fn judge(mut self, scale: Scale) -> Growth {
        let Self { search, sizes, held: (end, held), left, memory, .. } = self;
        let is_watched = search.run.capabilities().watched;
        let owned = memory.and_then(|all| Some(all.outside_bytes(all.live.last()?))).unwrap_or(0);
        let strict = scale.tolerance(held + owned as f64);
        let mut sites = self.objects.map_or(Vec::new(), |_| search.until(end).growing());
        // Samples of a few chosen classes do not speak for the rest of the heap.
        let sampled = self.objects.map_or(0, |all| all.live.before(search.span.work(end)));
        if sizes.first().is_some_and(|it| sampled as f64 + strict.steady < (held - it.1) / 4.0) {
            (self.objects, self.recurrence) = (None, None);
        }

        let allowance = Allowance::new(search, self.recurrence, strict);
        let surely = sites.iter().map(|site| 3.0 * site.least_growth_bytes as f64).sum();
        let step = if is_watched { strict.growing } else { 0.0 };
        let (trend, by_age) = self.trend(scale.error, step, surely);
        let ((trend, tolerance), by_cause) = (allowance.apply(trend, by_age), allowance.by_cause);
        let steps = rhythm(sizes)
            .filter(|it| trend.low.max(0.0) <= tolerance.growing && it.low > tolerance.growing);
        let trend = steps.unwrap_or(trend);
        // Sizes that most likely rose are not steady. The dumps must say whether any holder did.
        let is_likely = is_watched && trend.usual > by_cause.growing;
        let is_due = is_watched && last_step(sizes) > tolerance.steady;
        let least = if is_likely || is_due { Verdict::Inconclusive } else { Verdict::Steady };
        let own = tolerance.verdict(trend).max(least);
        let pools = Pools::judge(&self, (scale, tolerance), allowance.of_unowned());
        let verdict = own.max(pools.verdict);

        let at_sites = allowance.net(sites.iter().map(|it| 3.0 * it.growth_bytes as f64).sum());
        let plain = Trend::of(sizes, scale.error);
        // A runtime that lets go of code can hide a site's rise, but its size then swings.
        let hidden = if plain.points < FEW { at_sites } else { at_sites.min(4.0 * plain.swing) };
        let most = trend.high.max(2.0 * hidden.max(allowance.net(plain.usual)));
        let has_shut_down = held - left >= by_cause.steady;
        let is_open = match own {
            // A last dump lacks what a shutdown let go, and two may both be from after the last step.
            Verdict::Growing => !has_shut_down && steps.is_none(),
            Verdict::Inconclusive => true,
            Verdict::Steady => most > 2.0 * by_cause.growing,
        };
        let is_open = is_open && is_watched && !allowance.is_starting && pools.growing.is_empty();

        let (is_unclear, rest) = (verdict == Verdict::Inconclusive, left as u64 + owned);
        let latest = if is_unclear { rest } else { held as u64 + pools.held };
        // What grows outside the heap has objects that grow with it, however slightly.
        let outside = pools.growing.iter().filter(|it| it.owned).map(|it| it.growth_bytes).sum();
        let inside = if own == Verdict::Growing || outside > 0 { late_part(trend.best) } else { 0 };
        let late_bytes = inside.saturating_add(outside).min(latest);
        let is_let_go = late_bytes > 0 && latest > rest + late_bytes.max(strict.steady as u64);
        let unseen = (pools.unseen + trend.high.max(0.0)).max(tolerance.growing) as u64;
        let unclear =
            if is_watched && !is_due && sizes.len() < 3 * FEW { UNMEASURED } else { UNEVEN };
        let can_be_cleared =
            pools.verdict == Verdict::Steady && (!is_due || own == Verdict::Growing);
        let (own, proven) = (strict.growing, allowance.proven(is_likely));
        let doubt = Doubt { most, at_sites, by_cause, own, proven, can_be_cleared };
        sites.retain(|_| late_bytes > 0 || is_open);
        Growth {
            verdict,
            advice: is_unclear.then_some(if allowance.is_starting { STARTING } else { unclear }),
            live_bytes: sizes.last().map(|_| latest),
            late_bytes,
            detectable_bytes: (verdict == Verdict::Steady).then_some(unseen),
            has_shut_down,
            released: is_let_go || is_unclear && has_shut_down,
            sites,
            pools: pools.growing,
            doubt: is_open.then_some(doubt),
            scale,
            ..Growth::default()
        }
    }

    /// That of the sizes, narrowed by the ages, and the pace that those show.
    fn trend(&self, error: f64, step: f64, at_sites: f64) -> (Trend, f64) {
        let Self { search, held: (end, held), .. } = *self;
        let sizes = Trend::of(&without_step(self.sizes, WINDOWS[1] * end, step), error);
        let Some(objects) = self.objects else { return (sizes, 0.0) };
        let mut ages = objects.ages(search.span, self.sizes, search.sample_bytes);
        // Old bytes lag, so they still rise in a cache that has filled. Its site does not.
        ages.low = self.recurrence.map_or(ages.low, |it| ages.low.min(it.least));
        let low = self.outgrowth(objects).min(ages.best / 2.0);
        let is_shown = sizes.points == 0 && low > MIN_SAMPLES / 2.0 * search.sample_bytes;
        let both = if is_shown { Trend { low, usual: 0.0, ..ages } } else { sizes.with_age(ages) };
        // Old objects that die may still count in a size, so only samples can show a rise as small.
        let died = objects.died_old(search.span.work(0.5));
        let dead = 2.0 * died.min(search.run.capabilities().runtime.dead_space * held);
        // If next to nothing goes, even too few sizes for an interval bear out the sites that surely rise.
        let likely = both.best.min(both.usual - dead).max(both.low);
        let most = if 8.0 * (sizes.swing + died) < at_sites { likely } else { both.low };
        let low = (both.low - dead).max(ages.low.min(both.low)).max(at_sites.min(most));
        (Trend { low, usual: both.usual.min(ages.high) - dead, ..both }, ages.best)
    }

    /// With too few collections for a trend: the pace at which the last size passed a late one that still
    /// had its garbage, or a live one of which next to nothing has died.
    fn outgrowth(&self, objects: &History<512>) -> f64 {
        let ((end, last), span) = (self.held, self.search.span);
        let died = |share| objects.died_old(span.work(share));
        let started = self.recurrence.map_or(0.0, |it| it.started).max(STARTED);
        let is_kept = |it: &&Point| it.0 > started && 8.0 * (died(it.0) - died(end)) < last - it.1;
        let all = self.memory.iter().flat_map(|all| &all.sizes);
        let all = span.points(all.map(|at| (at.work_ms, at.heap_bytes)));
        let before = all.iter().filter(|it| it.0 >= 0.7).chain(self.sizes.iter().filter(is_kept));
        before.filter(|it| it.0 < end - 0.1).map(|&it| slope(it, self.held)).fold(0.0, f64::max)
    }
}
