//! Random mutators on a toy heap: Merlin against a mark from the roots at every tick.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenure_recorder::*;

use crate::support::{options, start};

const ROOTS: usize = 5;

#[derive(Clone, Debug)]
enum Step {
    Allocate(usize),
    /// Stores one root's object in a field of another's.
    Link(usize, usize, usize),
    Load(usize, usize, usize),
    Clear(usize),
    /// Table, key and value, each from a root.
    Ephemeron(usize, usize, usize),
    /// Also keeps every object whose id is a multiple of this, as an imprecise collector might.
    Collect(Option<u64>),
}

struct Object {
    handle: Handle,
    fields: [Option<u64>; 2],
    ephemerons: Vec<(u64, u64)>,
    last_reachable: u64,
}

struct Heap {
    recorder: Recorder,
    objects: BTreeMap<u64, Object>,
    roots: [Option<u64>; ROOTS],
    tick: u64,
    deaths: Vec<(Death, u64)>,
}

impl Heap {
    fn mark(&self, extra: impl Iterator<Item = u64>) -> BTreeSet<u64> {
        let mut marked: BTreeSet<_> = self.roots.iter().flatten().copied().chain(extra).collect();
        loop {
            let mut next = marked.clone();
            for object in marked.iter().map(|id| &self.objects[id]) {
                next.extend(object.fields.iter().flatten());
                let held = object.ephemerons.iter().filter(|(key, _)| marked.contains(key));
                next.extend(held.map(|(_, value)| value));
            }
            if next == marked {
                return marked;
            }
            marked = next;
        }
    }

    fn drop_reference(&mut self, old: Option<u64>) {
        old.into_iter().for_each(|id| self.recorder.dropped(self.objects[&id].handle));
    }

    fn set_root(&mut self, root: usize, value: Option<u64>) {
        let old = std::mem::replace(&mut self.roots[root], value);
        self.drop_reference(old);
    }

    fn allocate(&mut self, root: usize) {
        self.tick += 1;
        for id in self.mark(std::iter::empty()) {
            self.objects.get_mut(&id).unwrap().last_reachable = self.tick;
        }
        let class = self.recorder.class(Class::new("Node"));
        let handle = self.recorder.birth(class, 16, StackId::EMPTY);
        let (fields, ephemerons, last_reachable) = ([None; 2], Vec::new(), self.tick);
        self.objects.insert(self.tick, Object { handle, fields, ephemerons, last_reachable });
        self.set_root(root, Some(self.tick));
    }

    fn collect(&mut self, floating: Option<u64>) {
        let kept = self.objects.keys().filter(|&id| floating.is_some_and(|n| id % n == 0));
        let marked = self.mark(kept.copied());
        let handle = |id: &u64| self.objects[id].handle;
        let precision = if floating.is_some() { Precision::Conservative } else { Precision::Exact };
        let mut marking = self.recorder.marking_ended(precision);
        for (id, object) in &self.objects {
            if !marked.contains(id) {
                let targets: Vec<_> = object.fields.iter().flatten().map(handle).collect();
                marking.dead(object.handle, &targets);
            }
            for (key, value) in &object.ephemerons {
                if !marked.contains(id) || !marked.contains(key) {
                    marking.joint([object.handle, handle(key)], handle(value));
                }
            }
        }
        marking.finish();
        self.objects.retain(|id, object| {
            object.ephemerons.retain(|(key, _)| marked.contains(key));
            if !marked.contains(id) {
                assert_eq!(self.recorder.id(object.handle), Some(*id));
                self.deaths
                    .push((self.recorder.free(object.handle).unwrap(), object.last_reachable));
            }
            marked.contains(id)
        });
    }

    fn step(&mut self, step: Step) {
        let roots = self.roots;
        match step {
            Step::Allocate(root) => self.allocate(root),
            Step::Clear(root) => self.set_root(root, None),
            Step::Collect(floating) => self.collect(floating),
            Step::Link(from, field, to) => {
                let holder = roots[from].and_then(|id| self.objects.get_mut(&id));
                let old = holder.and_then(|o| std::mem::replace(&mut o.fields[field], roots[to]));
                self.drop_reference(old);
            }
            Step::Load(from, field, to) => {
                self.set_root(to, roots[from].and_then(|id| self.objects[&id].fields[field]));
            }
            Step::Ephemeron(table, key, value) => {
                if let [Some(table), Some(key), Some(value)] = [table, key, value].map(|r| roots[r])
                {
                    self.objects.get_mut(&table).unwrap().ephemerons.push((key, value));
                }
            }
        }
    }
}

/// Every death, beside the oracle's answer.
fn run(steps: Vec<Step>) -> Vec<(Death, u64)> {
    let (recorder, _) = start(options(Level::Exact));
    let (objects, deaths) = Default::default();
    let mut heap = Heap { recorder, objects, roots: [None; ROOTS], tick: 0, deaths };
    let ending = (0..ROOTS).map(Step::Clear).chain([Step::Collect(None)]);
    steps.into_iter().chain(ending).for_each(|step| heap.step(step));
    assert_eq!(heap.deaths.len() as u64, heap.tick);
    assert_eq!(heap.recorder.finish().unwrap().misuses, 0);
    heap.deaths
}

fn steps(ephemerons: bool, floating: bool) -> impl Strategy<Value = Vec<Step>> {
    let (root, field) = (0..ROOTS, 0..2usize);
    let pair = (root.clone(), field, root.clone());
    let step = prop_oneof![
        8 => root.clone().prop_map(Step::Allocate),
        8 => pair.clone().prop_map(|(from, field, to)| Step::Link(from, field, to)),
        2 => pair.prop_map(|(from, field, to)| Step::Load(from, field, to)),
        3 => [root.clone(), root.clone(), root].prop_map(move |[table, key, value]| {
            if ephemerons { Step::Ephemeron(table, key, value) } else { Step::Clear(table) }
        }),
        1 => (2..6u64).prop_map(move |n| Step::Collect(floating.then_some(n))),
    ];
    prop::collection::vec(step, 1..300)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn floating_garbage_changes_no_death(steps in steps(false, true)) {
        for (death, truth) in run(steps) {
            prop_assert_eq!((death.tick, death.exact), (truth, true));
        }
    }

    #[test]
    fn ephemerons_are_exact_under_a_precise_collector(steps in steps(true, false)) {
        for (death, truth) in run(steps) {
            prop_assert_eq!((death.tick, death.exact), (truth, true));
        }
    }

    #[test]
    fn ephemerons_with_floating_garbage_are_exact_or_labelled_and_never_early(
        steps in steps(true, true),
    ) {
        for (death, truth) in run(steps) {
            prop_assert!(death.tick == truth || (!death.exact && death.tick > truth));
        }
    }
}

#[test]
fn a_long_ring_dies_with_its_last_reference_whatever_the_order_of_its_stamps() {
    let (mut recorder, _) = start(options(Level::Exact));
    let class = recorder.class(Class::new("Link"));
    let ring: Vec<_> = (0..300_000).map(|_| recorder.birth(class, 8, StackId::EMPTY)).collect();
    recorder.birth(class, 8, StackId::EMPTY);
    recorder.dropped(ring[1234]);
    let mut marking = recorder.marking_ended(Precision::Exact);
    (0..ring.len()).for_each(|n| marking.dead(ring[(n + 1) % ring.len()], &[ring[n]]));
    marking.finish();
    assert!(ring.into_iter().all(|link| recorder.free(link).unwrap().tick == 300_001));
}
