//! The simulator against one that keeps lists of objects and allocates them one at a time.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenure_recording::*;
use tenure_report::recording::Replay;
use tenure_report::recording::simulation::*;

#[derive(Clone, Copy, Debug)]
struct Object {
    bytes: u64,
    died: u64,
    /// What the recording's collector does before the next birth.
    then: Option<Collection>,
}

fn simulate(
    objects: &[Object],
    timing: Option<Timing>,
    plan: Plan,
) -> Result<Simulation, SimulationError> {
    let mut replay = Replay::new(SimulationAnalysis::new(plan));
    let (runtime, program, coverage) = (String::new(), String::new(), Some(Coverage::All));
    replay.event(Event::Start(Header { runtime, program, coverage, timing }));
    replay.event(Event::Class(Class::new("Cell")));
    for (id, object) in (1..).zip(objects) {
        let (class, stack) = (ClassId(0), StackId::EMPTY);
        replay.object(ObjectEvent::Birth { id, class, stack, bytes: 1, weight: 1 });
        replay.object(ObjectEvent::Resize { id, bytes: object.bytes });
        object.then.into_iter().for_each(|kind| replay.object(ObjectEvent::Collection(kind)));
    }
    for (id, object) in (1..).zip(objects).filter(|(_, o)| o.died <= objects.len() as u64) {
        replay.object(ObjectEvent::Free { id, died: Died::At(object.died) });
    }
    replay.finish(None)
}

#[derive(Default)]
struct Naive {
    young: Vec<Object>,
    old: Vec<Object>,
    /// Minor and major collections, and bytes copied and marked.
    counts: [u64; 4],
    collected: u64,
    survived: u64,
}

fn size(objects: &[Object]) -> u64 {
    objects.iter().map(|object| object.bytes).sum()
}

impl Naive {
    fn collect_old(&mut self, model: Model, clock: u64) {
        let before = size(&self.old);
        self.old.retain(|object| object.died > clock);
        self.counts[1] += 1;
        self.counts[if model == Model::Semispace { 2 } else { 3 }] += size(&self.old);
        if model != Model::Generational {
            self.collected += before;
            self.survived += size(&self.old);
        }
    }

    fn collect_young(&mut self, clock: u64) -> Vec<Object> {
        self.collected += size(&self.young);
        self.young.retain(|object| object.died > clock);
        self.survived += size(&self.young);
        self.counts[0] += 1;
        self.counts[2] += size(&self.young);
        std::mem::take(&mut self.young)
    }

    /// `None` if memory runs out.
    fn on_demand(objects: &[Object], model: Model, heap: u64, nursery: u64) -> Option<Self> {
        let room = if model == Model::Semispace { heap / 2 } else { heap.checked_sub(nursery)? };
        let admit = |this: &mut Self, arrivals: &[Object], clock| {
            if size(&this.old) + size(arrivals) > room {
                this.collect_old(model, clock);
            }
            this.old.extend(arrivals);
            (size(&this.old) <= room).then_some(())
        };
        let mut this = Self::default();
        for (clock, &object) in (0..).zip(objects) {
            if size(&this.young) + object.bytes > nursery && !this.young.is_empty() {
                let survivors = this.collect_young(clock);
                admit(&mut this, &survivors, clock)?;
            }
            match object.bytes <= nursery {
                true => this.young.push(object),
                false => admit(&mut this, &[object], clock)?,
            }
        }
        Some(this)
    }

    /// Also returns the heap that it took.
    fn as_recorded(objects: &[Object], model: Model) -> (Self, u64) {
        let (mut this, mut most_young, mut most_old) = (Self::default(), 0, 0);
        let generational = model == Model::Generational;
        for (clock, &object) in (1..).zip(objects) {
            if generational { &mut this.young } else { &mut this.old }.push(object);
            most_young = most_young.max(size(&this.young));
            most_old = most_old.max(size(&this.old));
            if object.then.is_some_and(|kind| kind == Collection::Major || !generational) {
                this.collect_old(model, clock);
            }
            if object.then.is_some() && generational {
                let survivors = this.collect_young(clock);
                this.old.extend(survivors);
                most_old = most_old.max(size(&this.old));
            }
        }
        (this, most_young + most_old * if model == Model::Semispace { 2 } else { 1 })
    }

    fn figures(self) -> ([u64; 4], Option<f64>) {
        (self.counts, (self.collected != 0).then(|| self.survived as f64 / self.collected as f64))
    }
}

/// What a tracer learns by collecting each time that the bytes allocated pass a multiple of `step`.
fn coarsened(objects: &[Object], step: u64) -> Vec<Object> {
    let mut seen: Vec<_> = objects.iter().map(|&o| Object { died: u64::MAX, ..o }).collect();
    for clock in 1..=objects.len() {
        if size(&objects[..clock]) / step > size(&objects[..clock - 1]) / step {
            for (seen, _) in seen.iter_mut().zip(objects).filter(|(_, o)| o.died <= clock as u64) {
                seen.died = seen.died.min(clock as u64);
            }
        }
    }
    seen
}

fn check(objects: &[Object], trial: &Trial, outcome: Outcome) {
    let figures = outcome.cost.map(|c| {
        (
            [c.minor_collections, c.major_collections, c.copied_bytes, c.marked_bytes],
            c.survival_rate,
        )
    });
    let Some(heap) = trial.heap_bytes else {
        let (naive, heap) = Naive::as_recorded(objects, trial.model);
        return assert_eq!((figures, outcome.min_heap_bytes), (Some(naive.figures()), heap));
    };
    let naive =
        |heap| Naive::on_demand(objects, trial.model, heap, trial.nursery_bytes.unwrap_or(0));
    assert_eq!(figures, naive(heap).map(Naive::figures), "{trial:?}");
    assert!(naive(outcome.min_heap_bytes).is_some(), "{trial:?}");
    assert!(naive(outcome.min_heap_bytes - 1).is_none(), "{trial:?}");
}

fn programs() -> impl Strategy<Value = Vec<Object>> {
    let bytes = prop_oneof![20 => 1..60u64, 1 => 60..900u64];
    let lifetime = prop_oneof![3 => 0..3u64, 3 => 0..30u64, 1 => 0..400u64];
    let kinds = prop::sample::select(&[Collection::Minor, Collection::Major][..]);
    let lives =
        prop::collection::vec((bytes, lifetime, prop::option::weighted(0.1, kinds)), 1..300);
    lives.prop_map(|lives| {
        let object = |(id, (bytes, life, then)): (u64, (u64, u64, _))| Object {
            bytes,
            died: id + life,
            then,
        };
        (1..).zip(lives).map(object).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        cases: 200,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_model_matches_the_naive_one(
        objects in programs(),
        heaps in prop::collection::vec(1..8000u64, 0..4),
        nurseries in prop::collection::vec(1..900u64, 0..3),
        as_recorded in prop::bool::weighted(0.25),
        step in 1..1500u64,
    ) {
        let plan = Plan { heaps, nurseries, as_recorded, granularity: Some(step) };
        let report = simulate(&objects, Some(Timing::Exact), plan).unwrap();
        prop_assert_eq!(report.allocated_bytes, size(&objects));
        prop_assert!(report.trials.len() >= Model::ALL.len());
        let coarse = coarsened(&objects, step);
        for trial in &report.trials {
            check(&objects, trial, trial.outcome);
            check(&coarse, trial, trial.coarse.unwrap());
        }
    }
}

#[test]
fn a_recording_without_death_times_is_refused() {
    let refusal = |timing| simulate(&[], timing, Plan::default()).err();
    assert_eq!(refusal(Some(Timing::Bracketed)), Some(SimulationError::Bracketed));
    assert_eq!(refusal(None), Some(SimulationError::NoLifetimes));
    assert_eq!(refusal(Some(Timing::Exact)), None);
}
