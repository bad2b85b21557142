//! How long a collection, census or dump is expected to take: the probe's estimate, corrected by
//! how earlier ones compared with theirs.

use std::time::Duration;

use tenure_recording::Purpose;

/// By default, nothing of ours is expected to stop a running program for longer. A forced
/// collection may, since the runtime's own would too.
pub const MAX_PAUSE: Duration = Duration::from_millis(250);
/// Pauses vary, and the budget and the bounds are promises.
const MARGIN: f64 = 1.25;

#[derive(Default)]
pub struct Costs {
    /// Each with that of collections when it was learnt.
    corrections: [Option<(f64, f64)>; 3],
}

impl Costs {
    /// With a margin.
    pub fn expected(&self, purpose: Purpose, estimate: Duration) -> Duration {
        estimate.mul_f64(self.correction(purpose) * MARGIN)
    }

    pub fn learn(&mut self, purpose: Purpose, estimate: Duration, took: Duration) {
        if !took.is_zero() {
            // Half of the old one stays, so that one stall of the machine does not end all pauses.
            let ratio = took.as_secs_f64() / estimate.as_secs_f64().max(1e-3);
            let correction = (self.correction(purpose) * ratio).sqrt();
            self.corrections[slot(purpose)] = Some((correction, self.of_collections()));
        }
    }

    /// What makes collections slow, a busy machine or small objects, makes the others slow too.
    fn correction(&self, purpose: Purpose) -> f64 {
        match self.corrections[slot(purpose)] {
            _ if purpose == Purpose::Collection => self.of_collections(),
            Some((correction, then)) => correction * self.of_collections() / then,
            None => self.of_collections().max(1.0),
        }
    }

    fn of_collections(&self) -> f64 {
        self.corrections[slot(Purpose::Collection)].map_or(1.0, |it| it.0)
    }
}

fn slot(purpose: Purpose) -> usize {
    match purpose {
        Purpose::Collection => 0,
        Purpose::Census => 1,
        _ => 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_collections_warn_of_a_slow_dump_until_one_is_seen() {
        let (mut costs, estimate) = (Costs::default(), Duration::from_millis(100));
        assert!(costs.expected(Purpose::Dump, estimate) < MAX_PAUSE);
        (0..4).for_each(|_| costs.learn(Purpose::Collection, estimate, 4 * estimate));
        assert!(costs.expected(Purpose::Dump, estimate) > MAX_PAUSE);
        costs.learn(Purpose::Dump, estimate, estimate / 2);
        assert!(costs.expected(Purpose::Dump, estimate) < MAX_PAUSE);
    }

    #[test]
    fn a_dump_that_was_slow_on_a_busy_machine_is_expected_to_be_quick_on_a_calm_one() {
        let (mut costs, estimate) = (Costs::default(), Duration::from_millis(100));
        (0..4).for_each(|_| costs.learn(Purpose::Collection, estimate, 3 * estimate));
        costs.learn(Purpose::Dump, estimate, 3 * estimate);
        assert!(costs.expected(Purpose::Dump, estimate) > MAX_PAUSE);
        (0..4).for_each(|_| costs.learn(Purpose::Collection, estimate, estimate));
        assert!(costs.expected(Purpose::Dump, estimate) < MAX_PAUSE);
    }
}
