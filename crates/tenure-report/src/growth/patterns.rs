//! The ways in which growth shows in a few measurements of a heap, and in its samples.

use super::live_sizes::{LiveSizeSeries, SizeChange, Turnover};
use super::site_search::{GrowingSite, SiteSurvivors};

const MIN_SAMPLES: u64 = 8;

pub struct GrowthPatterns<'a> {
    pub series: &'a LiveSizeSeries<'a>,
    pub all: SizeChange,
    pub sites: &'a [GrowingSite],
    pub survivors: &'a [SiteSurvivors],
    /// The part of the rise that objects own outside the heap.
    pub owned: u64,
}

impl GrowthPatterns<'_> {
    pub fn is_rising(&self) -> bool {
        self.even_rise().is_some()
            || (self.rises_throughout() || self.climbs_in_steps())
                && !self.series.may_have_stopped()
            || self.sites_accumulate()
            || self.only_accumulates()
    }

    /// The rise in the last third, if the measurements alone show an even one, as of a queue that
    /// falls behind or a leak beside a cache.
    pub fn even_rise(&self) -> Option<u64> {
        let rise = self.series.even_rise().filter(|_| self.all.swing <= self.series.noise)?;
        // Measurements may happen to fall ever later in a program's batches, but those leave
        // nothing old.
        let old = self.sum(|left| left.bytes[1..4].iter().sum());
        let lasts = old >= rise / 3 || self.died().is_none_or(|died| died < rise);
        let [earlier, later] = [self.sum(|left| left.samples[4]), self.sum(|left| left.samples[5])];
        let has_stopped = earlier >= 2 * MIN_SAMPLES && later < earlier / 8;
        (lasts && !has_stopped && rise >= self.series.least_growth().max(self.all.latest / 50))
            .then_some(rise)
    }

    /// By more than it swings, and in both halves of the last third.
    fn rises_throughout(&self) -> bool {
        let (all, least) = (self.all, self.series.least_growth());
        let is_even = all.late[0].min(all.late[1]) >= (least / 4).max(all.rise() / 10);
        all.rise() >= least + all.swing && is_even && !self.is_temporary()
    }

    /// Whether the objects that made the size rise have gone since, as those of one batch do, or
    /// will go, as those of a cache do.
    fn is_temporary(&self) -> bool {
        let samples = self.sum(|left| left.samples.iter().sum());
        let per_sample = self.sum(|left| left.bytes.iter().sum()) / samples.max(1);
        let lasting = self.sum(|left| if left.turns_over { 0 } else { left.bytes[4] });
        let first_half = self.all.late[0].saturating_sub(self.owned);
        let has_gone = first_half >= MIN_SAMPLES * per_sample && lasting < first_half / 5;
        // A rise too small for that test would still have left a few samples over the whole run.
        let rise = self.all.rise().saturating_sub(self.owned);
        let left_nothing = rise >= 2 * per_sample
            && self.died_after_start_up() >= rise / 2
            && self.sum(|left| left.bytes[2] + left.bytes[3]) + lasting < rise / 5;
        self.series.turnover.is_some() && per_sample > 0 && (has_gone || left_nothing)
    }

    /// As an array does that is copied whenever it is full.
    fn climbs_in_steps(&self) -> bool {
        let (all, least) = (self.all, self.series.least_growth());
        let replacing = self.sum(|left| if left.turns_over { left.late_bytes() } else { 0 });
        all.rise() >= least.max(all.latest / 6)
            && all.before >= all.rise() / 5
            && all.swing < least
            && replacing < all.rise() / 2
    }

    /// Whether sites add lasting objects all the time, though the heap swings too widely to show it.
    fn sites_accumulate(&self) -> bool {
        let is_even = |site: &&GrowingSite| {
            let late = &site.survivors.samples[2..];
            let total = late.iter().sum::<u64>();
            2 * total >= 3 * MIN_SAMPLES
                && late.iter().all(|&samples| samples >= (total / 16).max(1))
                && site.growth_bytes >= site.survivors.late_bytes() / 3 * 2
        };
        let growth: u64 = self.sites.iter().filter(is_even).map(|site| site.growth_bytes).sum();
        growth >= self.series.least_growth() && self.all.pro_rata + self.all.swing >= growth / 3
    }

    /// Whether the last third added much, as the one before did, while next to nothing died. A cache
    /// that had filled would have lost objects, so an idle moment at the end does not clear this.
    /// Samples would not show the deaths of buffers.
    fn only_accumulates(&self) -> bool {
        let all = self.all;
        all.rise() >= self.series.least_growth().max(all.latest / 8) + all.swing
            && all.before >= all.rise() / 2
            && self.owned < all.rise() / 2
            && self.died().is_some_and(|died| died < all.rise() / 4)
    }

    /// The bytes that were born after the first sixth of the run, and have gone.
    fn died_after_start_up(&self) -> u64 {
        let span = self.series.span;
        let born = |all: &Turnover| {
            all.born_bytes.at(span.end).saturating_sub(all.born_bytes.at(span.sixth(1)))
        };
        self.series
            .turnover
            .map_or(0, born)
            .saturating_sub(self.sum(|left| left.bytes[1..].iter().sum()))
    }

    fn died(&self) -> Option<u64> {
        self.series.turnover.map(|all| all.died_bytes.at(self.series.span.end))
    }

    fn sum(&self, figure: fn(&SiteSurvivors) -> u64) -> u64 {
        self.survivors.iter().map(figure).sum()
    }
}
