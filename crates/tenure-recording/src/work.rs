//! A clock that runs only while a program works.
//!
//! Time would let idling hide a leak. Bytes allocated would let a start-up outweigh hours of light
//! work. So each byte buys a little time, and the clock runs for as long as that lasts. It
//! stands still while the program waits for a core, or a leak would seem to lose its pace on a busy machine.

use crate::Memory;

/// A program is fully at work if it allocates this share of its own mean pace, within these bounds. A
/// server that only ticks over allocates a tenth of the lower one.
const SHARE_OF_PACE: f64 = 1.0 / 16.0;
const BYTES_PER_MS: [f64; 2] = [250.0, 2500.0];
/// Bursts between silences are an idle server's timers, or a trickle of requests after a long start-up. They
/// count in full once they have lasted this many times as long as the steady work before them.
const TRICKLE: f64 = 10.0;
/// And a burst is paid for at this multiple of the mean pace over all the time since start-up.
const SPARSE_PRICE: f64 = 2.0;
const SILENCE_MS: f64 = 1000.0;
/// The mean leaves out this much of the work, which is start-up.
const START_MS: f64 = 2000.0;
/// A longer time between two sizes may hide the end of the work.
const GAP_MS: f64 = 200.0;
/// The pace is that of about this long.
const RECENT_MS: f64 = 500.0;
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
    /// Those with no work after them. Each counts as a millisecond, so that a shutdown after idle time
    /// comes later than the last size before it.
    collections: u64,
    has_collected: bool,
    /// For a core, in the midst of work.
    waited: f64,
    since_start: f64,
    /// Bytes a millisecond.
    pace: f64,
    /// The share of the recent time in which it allocated next to nothing.
    silence: f64,
    /// Since start-up: all the time, the steady work, and the time that was mostly silent.
    elapsed: f64,
    steady: f64,
    sparse: f64,
}

impl WorkClock {
    /// If the bytes allocated are unknown, all time counts.
    pub fn advance(&mut self, &Memory { ms, collected, allocated, starved_ms, .. }: &Memory) {
        let all = ms.saturating_sub(self.ms) as f64;
        let passed = (all - starved_ms.saturating_sub(self.starved_ms) as f64).max(0.0);
        let bytes = allocated.map(|all| all.saturating_sub(self.allocated) as f64);
        let (bought, busy) = bytes.map_or((passed, passed), |bytes| self.buy(bytes, passed));
        self.credit += bought;
        let worked = busy.min(self.credit);
        self.work += worked;
        self.collections += u64::from(self.has_collected && all > 0.0 && worked < 2.0);
        self.has_collected = collected || self.has_collected && all == 0.0;
        self.waited += if passed > 0.0 { (all - passed) * worked / passed } else { all };
        self.starved_ms = self.starved_ms.max(starved_ms);
        self.credit = (self.credit - worked).min(self.work * MAX_CREDIT);
        (self.ms, self.allocated) = (self.ms.max(ms), self.allocated.max(allocated.unwrap_or(0)));
    }

    /// The time that these bytes buy, and how much of what has `passed` they can have taken.
    fn buy(&mut self, bytes: f64, passed: f64) -> (f64, f64) {
        let mean = self.since_start / self.work.max(START_MS);
        let price = (mean * SHARE_OF_PACE).clamp(BYTES_PER_MS[0], BYTES_PER_MS[1]);
        let busy = if passed > GAP_MS { passed.min(bytes / self.pace.max(price)) } else { passed };
        self.pace = (self.pace * RECENT_MS + bytes) / (RECENT_MS + passed);

        // From half of the time in silence to three quarters, work passes from steady to sparse.
        let sparse = (4.0 * self.silence - 2.0).clamp(0.0, 1.0);
        let overall = self.since_start / self.elapsed.max(START_MS);
        let bought = bytes / price.max(overall * SPARSE_PRICE * sparse);
        let active = passed.min(bytes / if passed > GAP_MS { mean.max(price) } else { price });
        self.silence = (self.silence * SILENCE_MS + passed - active) / (SILENCE_MS + passed);
        if self.work >= START_MS {
            self.since_start += bytes;
            self.elapsed += passed;
            self.steady += active * (1.0 - sparse);
            self.sparse += passed * sparse;
        }
        let trickle = ((self.sparse + 1.0) / (TRICKLE * self.steady + 1.0)).powi(2).min(1.0);
        let most = busy + self.work.max(passed) * 2.0 * MAX_CREDIT;
        (bought.min(most) * (1.0 - sparse * (1.0 - trickle)), busy)
    }

    /// In milliseconds. What has been bought counts at once, or the clock would run on after the work
    /// had stopped, and a leak would seem to have lost its pace.
    pub fn work(&self) -> u64 {
        ((self.work + self.credit) / (1.0 + MAX_CREDIT)).round() as u64 + self.collections
    }

    /// How long this much work has taken on average, with its waits for a core.
    pub fn duration_of(&self, work: u64) -> u64 {
        (work as f64 * (1.0 + self.waited / self.work.max(1.0))) as u64
    }
}

#[test]
fn idle_time_does_not_count_and_a_heavy_start_counts_for_no_more_than_its_time() {
    let phases = [(10, 100, 50_000_000), (310, 100, 100_000), (8680, 100, 0)];
    assert_eq!(work_after(phases), [1000, 32_000, 32_000]);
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

/// The work after each phase, which is so many steps of so many milliseconds and bytes.
#[cfg(test)]
fn work_after<const N: usize>(phases: [(u64, u64, u64); N]) -> [u64; N] {
    let (mut clock, mut ms, mut allocated) = (WorkClock::default(), 0, 0);
    phases.map(|(steps, length, bytes)| {
        for _ in 0..steps {
            (ms, allocated) = (ms + length, allocated + bytes);
            clock.advance(&Memory { ms, allocated: Some(allocated), ..Memory::default() });
        }
        clock.work()
    })
}

#[test]
fn a_server_that_ticks_over_for_ten_minutes_adds_little_to_its_load() {
    let [load, idle] = work_after([(300, 100, 5_000_000), (6000, 100, 1500)]);
    assert!(load == 30_000 && idle < 34_000, "{load} {idle}");
    // A program that never does more is at work.
    let [_, light] = work_after([(5, 100, 10_000_000), (600, 100, 25_000)]);
    assert!(light > 58_000, "{light}");
}

#[test]
fn a_gap_in_which_the_work_ended_counts_by_its_bytes() {
    let [load, ended] = work_after([(50, 100, 5_000_000), (1, 8000, 50_000_000)]);
    assert_eq!([load, ended], [5000, 6000]);
    assert_eq!(work_after([(50, 100, 5_000_000), (1, 8000, 400_000_000)])[1], 13_000);
}

#[test]
fn a_short_run_gains_little_from_a_gap_at_its_end() {
    let [load, ended] = work_after([(16, 100, 3_000_000), (1, 450, 500_000)]);
    assert!(ended - load < load / 50, "{load} {ended}");
}

#[test]
fn an_idle_server_s_timers_add_little_to_its_load_whatever_they_allocate() {
    for (silent, bytes) in [(19, 1_600_000), (19, 50_000_000), (4, 250_000)] {
        let mut phases = [(120, 100, 1_000_000); 201];
        let turns = 2 * 240 / (silent + 1) as usize;
        for (at, phase) in phases.iter_mut().enumerate().skip(1) {
            *phase = [(1, 100, bytes), (silent, 100, 0)][at % 2];
            phase.0 *= u64::from(at <= turns);
        }
        let [load, .., idle] = work_after(phases);
        assert!(idle - load < load / 16, "{load} {idle} with {bytes}");
    }
}

#[test]
fn a_light_load_and_a_lasting_trickle_outweigh_a_long_start_up() {
    let [start, light] = work_after([(120, 100, 8_000_000), (240, 100, 250_000)]);
    assert!(light - start > 23_000, "{start} {light}");
    let mut phases = [(50, 100, 8_000_000); 241];
    (1..241).for_each(|at| phases[at] = [(1, 100, 500_000), (9, 100, 0)][at % 2]);
    let [start, .., trickle] = work_after(phases);
    assert!(trickle > 2 * start, "{start} {trickle}");
}

#[test]
fn a_collection_after_idle_time_comes_later_than_the_one_before() {
    let mut clock = WorkClock::default();
    let work = [(1000, true), (5000, false), (5000, true), (5000, true)].map(|(ms, collected)| {
        clock.advance(&Memory { ms, collected, allocated: Some(9_000_000), ..Memory::default() });
        clock.work()
    });
    assert!(work[0] < work[1] && work[1..] == [work[1]; 3], "{work:?}");
}
