//! How much a size may gain over the work without being a leak.

use super::Verdict;
use super::recurrence::Recurrence;
use super::site_search::{MIN_SAMPLES, SiteSearch};
use super::trend::Trend;

/// A heap is steady only if a leak of this share of it would have shown.
pub const MAX_UNSEEN: f64 = 0.045;
/// What the caches of libraries may take, which fill slowly under a light load.
pub const LIBRARY_CACHES: f64 = 1e6;

/// How precisely a kind of size is known, and the gain that is too small to matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scale {
    pub error: f64,
    pub bytes: f64,
    share: f64,
}

impl Scale {
    /// A watched runtime's compilers and caches add about this much as they warm up.
    pub const WATCHED: Self = Self { error: 12e3, bytes: 400e3, share: 0.006 };
    pub const EXACT: Self = Self { error: 1e3, bytes: 48e3, share: 0.015 };
    pub const SAMPLED: Self = Self { share: 0.06, ..Self::EXACT };
    /// Allocators take memory that no object owns in large pieces, and keep what is freed.
    pub const UNOWNED: Self = Self { error: 500e3, bytes: 12e6, share: 0.2 };

    pub fn tolerance(self, live_bytes: f64) -> Tolerance {
        let of_size = Tolerance { growing: 0.0, steady: live_bytes * MAX_UNSEEN };
        of_size.at_least(self.bytes.max(live_bytes * self.share))
    }
}

/// A slope must be known to be above the first to be growing, and below the second to be steady.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub growing: f64,
    pub steady: f64,
}

impl Tolerance {
    pub fn at_least(self, bytes: f64) -> Self {
        Self { growing: self.growing.max(bytes), steady: self.steady.max(2.0 * bytes) }
    }

    pub fn verdict(self, trend: Trend) -> Verdict {
        match () {
            () if trend.low > self.growing => Verdict::Growing,
            () if trend.high < self.steady => Verdict::Steady,
            () => Verdict::Inconclusive,
        }
    }
}

/// What a heap may gain that is not the program's own doing: a start-up, a library's caches, a runner's notes.
pub struct Allowance {
    pub by_cause: Tolerance,
    /// What is left from late in the work came from code that had not run before.
    pub is_starting: bool,
    /// It was a start-up or a tool's job, and has ended. A program that was stopped may have been about to leak.
    is_done: bool,
    strict: Tolerance,
    /// The least gain that matters, and that samples can tell from nothing.
    least: f64,
    /// The late pace of all sites that load code.
    loading: f64,
    made: Recurrence,
}

impl Allowance {
    pub fn new(search: SiteSearch, recurrence: Option<Recurrence>, strict: Tolerance) -> Self {
        let (few, made) = (MIN_SAMPLES * search.sample_bytes, recurrence.unwrap_or_default());
        let least = strict.steady.max(few);
        let slight = if made.has_runner { 2.0 * least } else { least };
        let slight = if made.is_job { slight } else { slight.max(made.late_start_up / 4.0) };
        let is_own = made.own_bytes > strict.growing.max(few);
        let is_starting = made.bytes < slight && made.late_start_up > least && !is_own;
        let is_seen = made.bytes + made.late_start_up > 0.0;
        let is_done = made.is_job && is_starting
            || made.has_runner && is_seen && made.users_bytes < few / 8.0;
        // Only fine samples show that so little is not the program's own.
        let is_librarys =
            recurrence.is_some() && made.own_bytes < few / 2.0 && few < LIBRARY_CACHES;
        let by_cause = strict.at_least(match () {
            // Only a runner keeps more in a larger heap.
            () if is_done && made.has_runner => 2.0 * least,
            () if is_done => 2.0 * least.min(few.max(2.0 * LIBRARY_CACHES)),
            () if is_librarys => LIBRARY_CACHES,
            () => 0.0,
        });
        let loaders = search.all.iter().filter(|site| search.is_loading(site));
        let loading = loaders.map(|it| Trend::of(&search.points(it), 0.0).best.max(0.0)).sum();
        Self { by_cause, is_starting, is_done, strict, least, loading, made }
    }

    /// A slope without what ends by itself. A runner's lists of notes grow with them, so they have their share of it.
    pub fn net(&self, slope: f64) -> f64 {
        let notes = self.made.notes * (slope / self.made.kept.max(1.0)).clamp(0.0, 4.0);
        let is_bounded = self.is_done && self.made.bytes < self.by_cause.growing;
        let most = if is_bounded { self.by_cause.growing } else { f64::INFINITY };
        most.min(slope - self.loading - notes)
    }

    /// The same for a trend, and the tolerance to judge it by. `by_age` is the pace that the ages show.
    pub fn apply(&self, trend: Trend, by_age: f64) -> (Trend, Tolerance) {
        let all = [trend.low, trend.best, trend.high, trend.usual];
        let [low, best, high, usual] = all.map(|slope| self.net(slope));
        let low = if self.is_starting { low.min(0.0) } else { low };
        // In a small heap that swings, samples can show no less. That will do if nothing hints at more.
        let is_calm = best < self.strict.growing && by_age < self.least / 2.0;
        let steady = self.by_cause.steady.max(if is_calm { self.least } else { 0.0 });
        (Trend { low, best, high, usual, ..trend }, Tolerance { steady, ..self.by_cause })
    }

    /// Compilers take native memory as a program starts, so that has the heap's wider tolerance too.
    pub fn of_unowned(&self) -> f64 {
        let wider = if self.is_done { self.by_cause.growing / self.strict.growing } else { 0.0 };
        if self.is_starting { f64::INFINITY } else { Scale::UNOWNED.bytes * wider }
    }

    /// The pace at which one holder is a leak, by whether the sizes most likely rose too.
    pub fn proven(&self, is_likely: bool) -> f64 {
        let usual =
            if is_likely { self.by_cause.growing } else { LIBRARY_CACHES.max(self.strict.growing) };
        if self.made.has_runner { 2.0 * self.least } else { usual }
    }
}
