//! When the next forced collection or census is due, and whether it can be afforded.

use std::time::Duration;

use tenure_recording::Purpose;

/// Gaps grow with the work done, so that there are always several measurements late in it.
const WORK_PER_GAP: u64 = 16;
/// An idle program is still measured now and then.
const TIME_PER_GAP: u64 = 3;
const GAPS_MS: [u64; 2] = [100, 60_000];

pub struct Budget {
    share: f64,
    spent: Duration,
    /// The time and the work at the last measurement, and how many there have been.
    last: (u64, u64),
    count: u32,
}

impl Budget {
    pub fn new(share: f64) -> Self {
        Self { share, spent: Duration::ZERO, last: (0, 0), count: 0 }
    }

    /// `now` is the time, and the work done.
    pub fn is_due(&self, (ms, work): (u64, u64)) -> bool {
        let scale = 0.6 + 0.8 * self.jitter();
        let gap = |ms: u64| (ms.clamp(GAPS_MS[0], GAPS_MS[1]) as f64 * scale) as u64;
        work >= self.last.1 + gap(work / WORK_PER_GAP) || ms >= self.last.0 + gap(ms / TIME_PER_GAP)
    }

    /// `costs` are those of a collection and a census.
    pub fn affords(&self, ms: u64, costs: [Duration; 2]) -> Option<Purpose> {
        let left = ms as f64 / 1000.0 * self.share - self.spent.as_secs_f64();
        let [collection, census] = costs.map(|cost| cost.as_secs_f64());
        // The live size matters more than the classes, so a census must leave room to collect.
        if left >= census + collection {
            Some(Purpose::Census)
        } else {
            let wanted = collection * (1.0 + self.jitter() / 2.0);
            (left >= wanted && left > 0.0).then_some(Purpose::Collection)
        }
    }

    /// Also for a measurement that came with a dump, and took nothing from the budget.
    pub fn charge(&mut self, now: (u64, u64), took: Duration) {
        (self.spent, self.last, self.count) = (self.spent + took, now, self.count + 1);
    }

    /// From 0 to 1. Even gaps could fall ever later in a program's batches, which would look like growth.
    fn jitter(&self) -> f64 {
        (f64::from(self.count) * 0.618).fract()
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
            let expected =
                [Purpose::Collection, Purpose::Census].map(|it| costs.expected(it, estimate(it)));
            if let Some(purpose) = budget.affords(ms, expected).filter(|_| budget.is_due((ms, ms)))
            {
                let took = estimate(purpose).mul_f64(slowness);
                costs.learn(purpose, estimate(purpose), took);
                budget.charge((ms, ms), took);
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
    fn idle_time_saves_the_budget_for_work() {
        let (mut budget, mut times) = (Budget::new(0.05), Vec::new());
        for ms in (0..120_000).step_by(50) {
            let now = (ms, 1000 + u64::saturating_sub(ms, 100_000));
            if budget.is_due(now) && budget.affords(ms, [Duration::from_millis(200); 2]).is_some() {
                budget.charge(now, Duration::from_millis(200));
                times.push(ms);
            }
        }
        let at_work = times.iter().filter(|&&ms| ms > 100_000).count();
        assert!(at_work > 15 && at_work > times.len() - at_work, "{times:?}");
    }

    #[test]
    fn no_budget_means_no_pause() {
        assert_eq!(run(0.0, 600, 1.0).1, []);
    }
}
