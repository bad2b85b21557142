//! What a heap may gain that is not the program's own doing: a start-up, a library's caches, a runner's notes.

use super::recurrence::{Cause, Recurrence};
use super::site_search::{MIN_SAMPLES, SiteSearch};
use super::tolerance::{LIBRARY_CACHES, Tolerance};
use super::trend::{FEW, Trend};

pub struct Allowance {
    pub by_cause: Tolerance,
    pub is_starting: bool,
    /// It was a start-up or a tool's job, and has ended. A program that was stopped may have been about to leak.
    pub is_done: bool,
    strict: Tolerance,
    /// The least gain that matters, and that samples can tell from nothing.
    least: f64,
    loading: f64,
    recurrence: Option<Recurrence>,
}

impl Allowance {
    pub fn new(
        search: SiteSearch,
        recurrence: Option<Recurrence>,
        is_job: bool,
        strict: Tolerance,
    ) -> Self {
        let few = MIN_SAMPLES * search.sample_bytes;
        let least = strict.steady.max(few);
        let cause = recurrence.map(|it| it.cause(least, search.sample_bytes, is_job));
        let is_done = is_job && matches!(cause, Some(Cause::StartUp | Cause::Tool));
        let by_cause = strict.at_least(match cause {
            // Only a runner keeps more in a larger heap.
            _ if is_done && recurrence.is_some_and(|it| it.runner.is_some()) => 2.0 * least,
            _ if is_done => 2.0 * least.min(few.max(2.0 * LIBRARY_CACHES)),
            Some(Cause::Library) => LIBRARY_CACHES,
            _ => 0.0,
        });
        let (is_starting, loading) = (cause == Some(Cause::StartUp), search.loading());
        Self { by_cause, is_starting, is_done, strict, least, loading, recurrence }
    }

    /// A slope without what ends by itself.
    pub fn net(&self, slope: f64) -> f64 {
        let runner = self.recurrence.and_then(|it| it.runner);
        let net = slope - self.loading - runner.map_or(0.0, |it| it.notes_in(slope));
        let most = self.by_cause.growing;
        let is_bounded = self.is_done && self.recurrence.is_some_and(|it| it.bytes < most);
        if is_bounded { net.min(most) } else { net }
    }

    /// The same for a trend that lasts until the share `end` of the work, and the tolerance to judge it by.
    pub fn apply(&self, trend: Trend, ages: Option<Trend>, end: f64) -> (Trend, Tolerance) {
        let (mut trend, mut tolerance) = (trend.map(|it| self.net(it)), self.by_cause);
        // A few sizes may rise with a start-up or a batch too, so the samples must bear them out.
        let is_unproven = self.recurrence.zip(ages).is_some_and(|(it, ages)| {
            it.bytes.min(ages.best) < trend.best * (1.0 - it.started / end) / 4.0
        });
        if self.is_starting || trend.points < FEW && is_unproven {
            trend.low = trend.low.min(0.0);
        }
        // In a small heap that swings, samples can show no less. That will do if nothing hints at more.
        if trend.best < self.strict.growing && ages.is_none_or(|it| it.best < self.least / 2.0) {
            let caches = if self.recurrence.is_some() { 2.0 * LIBRARY_CACHES } else { 0.0 };
            tolerance.steady = tolerance.steady.max(self.least).max(caches);
        }
        (trend, tolerance)
    }

    /// The pace at which one holder is a leak, by whether the sizes most likely rose too.
    pub fn proven(&self, is_likely: bool) -> f64 {
        match self.recurrence.and_then(|it| it.runner) {
            Some(_) => 2.0 * self.least,
            None if is_likely => self.by_cause.growing,
            None => LIBRARY_CACHES.max(self.strict.growing),
        }
    }
}
