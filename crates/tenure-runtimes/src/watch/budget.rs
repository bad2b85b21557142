//! When the next forced collection or census is due, and whether it can be afforded.

use std::time::Duration;

use tenure_recording::Purpose;

/// Pauses vary, and the budget is a promise.
const MARGIN: f64 = 1.25;

pub struct Budget {
    share: f64,
    spent: Duration,
    last_ms: u64,
    /// For collections and for censuses: how the last one compared with the probe's estimate.
    corrections: [f64; 2],
}

impl Budget {
    pub fn new(share: f64) -> Self {
        Self { share, spent: Duration::ZERO, last_ms: 0, corrections: [1.0; 2] }
    }

    /// `estimate` gives the probe's idea of what each would cost now.
    pub fn next(&self, ms: u64, estimate: impl Fn(Purpose) -> Duration) -> Option<Purpose> {
        // Gaps grow with the run, so that its last third always has several measurements in it.
        if ms < self.last_ms + (ms / 16).clamp(100, 60_000) {
            return None;
        }
        let left = ms as f64 / 1000.0 * self.share - self.spent.as_secs_f64();
        let cost =
            |purpose| estimate(purpose).as_secs_f64() * self.corrections[slot(purpose)] * MARGIN;
        let collection = cost(Purpose::Collection);
        // The live size matters more than the classes, so a census must leave room to collect.
        if left >= cost(Purpose::Census) + collection {
            Some(Purpose::Census)
        } else {
            (left >= collection && left > 0.0).then_some(Purpose::Collection)
        }
    }

    pub fn charge(&mut self, ms: u64, purpose: Purpose, estimated: Duration, took: Duration) {
        (self.spent, self.last_ms) = (self.spent + took, ms);
        if !took.is_zero() {
            // Half of the old one stays, so that one stall of the machine does not end all pauses.
            let correction = &mut self.corrections[slot(purpose)];
            *correction =
                (*correction * took.as_secs_f64() / estimated.as_secs_f64().max(1e-3)).sqrt();
        }
    }
}

fn slot(purpose: Purpose) -> usize {
    usize::from(purpose != Purpose::Collection)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs for `seconds` against a probe whose pauses are `slowness` times its estimates.
    fn run(share: f64, seconds: u64, slowness: f64) -> (Duration, Vec<(u64, Purpose)>) {
        let estimate = |purpose| Duration::from_millis([20, 900][slot(purpose)]);
        let (mut budget, mut measurements) = (Budget::new(share), Vec::new());
        for ms in (0..seconds * 1000).step_by(50) {
            if let Some(purpose) = budget.next(ms, estimate) {
                budget.charge(ms, purpose, estimate(purpose), estimate(purpose).mul_f64(slowness));
                measurements.push((ms, purpose));
            }
        }
        (budget.spent, measurements)
    }

    #[test]
    fn a_short_run_spends_its_budget_on_collections_until_late() {
        let (spent, measurements) = run(0.05, 3, 1.0);
        assert!(spent <= Duration::from_millis(150), "{spent:?}");
        assert!(measurements.iter().all(|each| each.1 == Purpose::Collection));
        assert!(measurements.iter().filter(|each| each.0 >= 2000).count() >= 2, "{measurements:?}");
    }

    #[test]
    fn a_long_run_has_censuses_and_keeps_its_budget_when_guesses_are_low() {
        let (spent, measurements) = run(0.05, 600, 4.0);
        assert!(spent <= Duration::from_secs(30), "{spent:?}");
        assert!(measurements.iter().filter(|each| each.1 == Purpose::Census).count() >= 3);
    }

    #[test]
    fn no_budget_means_no_pause() {
        assert_eq!(run(0.0, 600, 1.0).1, []);
    }
}
