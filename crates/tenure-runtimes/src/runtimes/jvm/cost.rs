//! How long the JVM takes to collect, count and dump its heap, on an idle machine.
//!
//! That follows the number of objects far more than their bytes, and the samples give both.

use std::time::Duration;

use tenure_recording::Purpose;

use crate::runtimes::work::{Amount, Rate};

const COLLECTION: Rate = Rate { base_ms: 8.0, object_ns: 35.0, byte_ns: 0.3 };
const WALK: Rate = Rate { base_ms: 2.0, object_ns: 45.0, byte_ns: 0.0 };
/// The file has a header for each object, and wider references than the heap has.
const WRITING: Rate = Rate { base_ms: 30.0, object_ns: 110.0, byte_ns: 2.5 };
/// For ZGC and Shenandoah, which must follow references to walk a heap.
const CYCLE: Rate = Rate { base_ms: 8.0, object_ns: 80.0, byte_ns: 0.0 };
const TRAVERSAL: Rate = Rate { base_ms: 2.0, object_ns: 220.0, byte_ns: 0.0 };
const CYCLES_PAUSES: Duration = Duration::from_millis(3);
/// A program may begin to keep what it has dropped so far.
const MIN_SURVIVAL: f64 = 0.125;

/// What is likely to be alive.
#[derive(Default)]
pub struct Population {
    /// The samples that have been through a collection, and the others.
    old: Amount,
    young: Amount,
    /// Of the young, at the last collection.
    survival: Option<f64>,
    /// What was there before we sampled.
    unsampled: Option<Amount>,
}

impl Population {
    pub fn add(&mut self, born: Amount) {
        self.young += born;
    }

    pub fn collected(&mut self, old_dead: Amount, young_dead: Amount) {
        let young = std::mem::take(&mut self.young);
        let survivors = young - young_dead;
        self.survival =
            (young.objects > 0.0).then(|| survivors.objects / young.objects).or(self.survival);
        self.old = self.old - old_dead + survivors;
    }

    /// `heap` includes garbage. Without `sampling`, it is all that is known.
    pub fn measured(&mut self, heap: u64, sampling: bool) {
        let rest = (heap as f64 - self.old.bytes).max(0.0);
        self.unsampled = Some(match self.unsampled.filter(|known| sampling && known.bytes > 0.0) {
            Some(known) => known * (rest / known.bytes).min(1.0),
            None if sampling && self.unsampled.is_some() => Amount::default(),
            None => Amount::of_small_objects(rest),
        });
    }

    fn live(&self) -> Amount {
        let survival = self.survival.map_or(1.0, |share| share.max(MIN_SURVIVAL));
        self.old + self.young * survival + self.unsampled.unwrap_or_default()
    }
}

pub struct Cost {
    pub population: Population,
    is_concurrent: bool,
    /// How the last collection that we forced compared with its estimate.
    slowness: f64,
}

impl Cost {
    pub fn new(is_concurrent: bool) -> Self {
        Self { population: Population::default(), is_concurrent, slowness: 1.0 }
    }

    pub fn estimate(&self, purpose: Purpose) -> Duration {
        match self.is_concurrent {
            true if purpose == Purpose::Collection => CYCLES_PAUSES,
            // The watch sees only a cycle's pauses, which say nothing of its speed.
            true => self.whole(purpose).mul_f64(self.slowness),
            false => self.whole(purpose),
        }
    }

    /// `took` is from the request to its answer.
    pub fn learn(&mut self, purpose: Purpose, took: Duration) {
        if let Some(unsampled) = &mut self.population.unsampled {
            *unsampled = COLLECTION.at_most(*unsampled, took);
        }
        self.slowness = took.div_duration_f64(self.whole(purpose)).max(1.0);
    }

    /// For a dump that needs no collection of its own, at the speed of the last measurement.
    pub fn of_writing(&self) -> Duration {
        (self.whole(Purpose::Dump) - self.whole(Purpose::Collection)).mul_f64(self.slowness)
    }

    fn whole(&self, purpose: Purpose) -> Duration {
        let rates: &[Rate] = match (purpose, self.is_concurrent) {
            (Purpose::Collection, false) => &[COLLECTION],
            (Purpose::Collection, true) => &[CYCLE],
            (Purpose::Census, false) => &[COLLECTION, WALK],
            (Purpose::Census, true) => &[CYCLE, TRAVERSAL],
            (_, false) => &[COLLECTION, WRITING],
            (_, true) => &[CYCLE, TRAVERSAL, WRITING],
        };
        rates.iter().map(|rate| rate.of(self.population.live())).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_survives_counts_and_garbage_hardly_does() {
        let batch = Amount { objects: 1e6, bytes: 24e6 };
        let after = |dead| {
            let mut population = Population::default();
            population.measured(0, true);
            population.add(batch);
            population.collected(Amount::default(), dead);
            population.add(batch);
            population.measured(48_000_000, true);
            population.live().objects
        };
        assert_eq!([after(Amount::default()), after(batch)], [2e6, 1e6 * MIN_SURVIVAL]);
    }
}
