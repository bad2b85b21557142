//! When the next forced collection or census is due, and whether it can be afforded.

use std::time::Duration;

use tenure_recording::Purpose;

pub struct Budget {
    share: f64,
    spent: Duration,
    last_ms: u64,
}

impl Budget {
    pub fn new(share: f64) -> Self {
        Self { share, spent: Duration::ZERO, last_ms: 0 }
    }

    /// `expected` gives what each would cost now.
    pub fn next(&self, ms: u64, expected: impl Fn(Purpose) -> Duration) -> Option<Purpose> {
        // Gaps grow with the run, so that its last third always has several measurements in it.
        if ms < self.last_ms + (ms / 16).clamp(100, 60_000) {
            return None;
        }
        let left = ms as f64 / 1000.0 * self.share - self.spent.as_secs_f64();
        let cost = |purpose| expected(purpose).as_secs_f64();
        let collection = cost(Purpose::Collection);
        // The live size matters more than the classes, so a census must leave room to collect.
        if left >= cost(Purpose::Census) + collection {
            Some(Purpose::Census)
        } else {
            (left >= collection && left > 0.0).then_some(Purpose::Collection)
        }
    }

    pub fn charge(&mut self, ms: u64, took: Duration) {
        (self.spent, self.last_ms) = (self.spent + took, ms);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::watch::costs::Costs;

    /// Runs for `seconds` against a probe whose pauses are `slowness` times its estimates.
    fn run(share: f64, seconds: u64, slowness: f64) -> (Duration, Vec<(u64, Purpose)>) {
        let estimate =
            |purpose| Duration::from_millis([20, 900][usize::from(purpose == Purpose::Census)]);
        let mut costs = Costs::default();
        let (mut budget, mut measurements) = (Budget::new(share), Vec::new());
        for ms in (0..seconds * 1000).step_by(50) {
            if let Some(purpose) = budget.next(ms, |it| costs.expected(it, estimate(it))) {
                let took = estimate(purpose).mul_f64(slowness);
                costs.learn(purpose, estimate(purpose), took);
                budget.charge(ms, took);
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
