//! A nursery whose survivors are all copied into an old space, which is marked and swept.
//!
//! Lifetimes say nothing of edges, so a dead old object keeps no young one alive here.

use tenure_recording::Collection;

use super::cost::{Cost, Outcome};
use super::lives::Lives;

struct OldSpace {
    capacity: u64,
    used: u64,
    cost: Cost,
}

/// An outcome for each of `heaps`. They share a pass, since the nursery fills at the same ticks
/// whatever the size of the old space.
pub fn on_demand(lives: &Lives, nursery: u64, heaps: &[u64]) -> Vec<Outcome> {
    let empty = |heap: &u64| OldSpace {
        capacity: heap.saturating_sub(nursery),
        used: 0,
        cost: Cost::default(),
    };
    let mut spaces: Vec<_> = heaps.iter().map(empty).collect();
    let (mut emptied, mut needed) = (0, 0);
    while let Some(clock) = lives.full_at(emptied, nursery) {
        // The nursery is empty, and the next object is still too large: it is born old.
        let oversized = clock == emptied;
        let survivors = lives.kept_since(emptied, clock);
        let arriving = if oversized { lives.size(clock + 1) } else { survivors };
        let live_old = lives.kept(clock) - survivors;
        needed = needed.max(live_old + arriving);
        for old in &mut spaces {
            if old.used + arriving > old.capacity {
                old.cost.old_space(live_old);
                old.used = live_old;
            }
            old.used += arriving;
            if !oversized {
                old.cost.nursery(lives.allocated_between(emptied, clock), survivors);
            }
        }
        emptied = clock + usize::from(oversized);
    }
    let min_heap_bytes = nursery.saturating_add(needed);
    let outcome = |(old, &heap): (OldSpace, &u64)| Outcome {
        min_heap_bytes,
        cost: (heap >= min_heap_bytes).then_some(old.cost),
    };
    spaces.into_iter().zip(heaps).map(outcome).collect()
}

/// Empties the nursery at every collection, and collects the old space first at the major ones.
pub fn on_schedule(lives: &Lives, schedule: &[(usize, Collection)]) -> Outcome {
    let (mut cost, mut emptied, mut old) = (Cost::default(), 0, 0);
    let (mut most_young, mut most_old) = (0, 0);
    for &(clock, collection) in schedule {
        let young = lives.allocated_between(emptied, clock);
        let survivors = lives.kept_since(emptied, clock);
        if collection == Collection::Major {
            old = lives.kept(clock) - survivors;
            cost.old_space(old);
        }
        cost.nursery(young, survivors);
        (old, emptied) = (old + survivors, clock);
        (most_young, most_old) = (most_young.max(young), most_old.max(old));
    }
    most_young = most_young.max(lives.allocated_between(emptied, lives.end()));
    Outcome { min_heap_bytes: most_young.saturating_add(most_old), cost: Some(cost) }
}
