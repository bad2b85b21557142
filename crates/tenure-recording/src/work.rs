//! A clock that runs only while a program works.
//!
//! Time would let idling hide a leak. Bytes allocated would let a start-up outweigh hours of light
//! work. So each byte buys a little time, and the clock runs for as long as that lasts. It
//! stands still while the program waits for a core, or a leak would seem to lose its pace on a busy machine.

use crate::Memory;

/// A program that allocates this much is fully at work. One that only ticks over does a tenth of it.
const BYTES_PER_MS: f64 = 250.0;
/// What is bought but not yet run is at most this share of the work so far. It bridges the gaps
/// between requests.
const MAX_CREDIT: f64 = 1.0 / 32.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct WorkClock {
    ms: u64,
    allocated: u64,
    starved_ms: u64,
    credit: f64,
    work: f64,
    /// For a core, in the midst of work.
    waited: f64,
}

impl WorkClock {
    /// If the bytes allocated are unknown, all time counts.
    pub fn advance(&mut self, &Memory { ms, allocated, starved_ms, .. }: &Memory) {
        let all = ms.saturating_sub(self.ms) as f64;
        let passed = (all - starved_ms.saturating_sub(self.starved_ms) as f64).max(0.0);
        let bytes = allocated.map(|all| all.saturating_sub(self.allocated));
        self.credit += bytes.map_or(passed, |bytes| bytes as f64 / BYTES_PER_MS);
        let worked = passed.min(self.credit);
        self.work += worked;
        self.waited += if passed > 0.0 { (all - passed) * worked / passed } else { all };
        self.starved_ms = self.starved_ms.max(starved_ms);
        self.credit = (self.credit - worked).min(self.work * MAX_CREDIT);
        (self.ms, self.allocated) = (self.ms.max(ms), self.allocated.max(allocated.unwrap_or(0)));
    }

    /// In milliseconds. What has been bought counts at once, or the clock would run on after the work
    /// had stopped, and a leak would seem to have lost its pace.
    pub fn work(&self) -> u64 {
        ((self.work + self.credit) / (1.0 + MAX_CREDIT)).round() as u64
    }

    /// How long this much work has taken on average, with its waits for a core.
    pub fn duration_of(&self, work: u64) -> u64 {
        (work as f64 * (1.0 + self.waited / self.work.max(1.0))) as u64
    }
}

#[test]
fn idle_time_does_not_count_and_a_heavy_start_counts_for_no_more_than_its_time() {
    let (mut clock, mut allocated) = (WorkClock::default(), 0);
    let mut run = |ticks: std::ops::Range<u64>, bytes_each: u64| {
        for tick in ticks {
            allocated += bytes_each;
            let (ms, allocated) = (100 * (tick + 1), Some(allocated));
            clock.advance(&Memory { ms, allocated, ..Memory::default() });
        }
        clock.work()
    };
    assert_eq!(run(0..10, 50_000_000), 1000);
    assert_eq!(run(10..320, 100_000), 32_000);
    assert_eq!(run(320..9000, 0), 32_000);
}

#[test]
fn waiting_for_a_core_is_no_work_but_takes_time() {
    let mut clock = WorkClock::default();
    for tick in 1..=100 {
        let (allocated, starved_ms) = (Some(tick * 1_000_000), 75 * tick);
        clock.advance(&Memory { ms: 100 * tick, allocated, starved_ms, ..Memory::default() });
    }
    assert_eq!((clock.work(), clock.duration_of(1000)), (2500, 4000));
}
