//! Semispace and mark-sweep. They differ in that one copies, and so can fill only half its heap.

use super::cost::{Cost, Outcome};
use super::lives::Lives;

/// Collects when the next object does not fit. `peak` is that of `lives`.
pub fn on_demand(lives: &Lives, peak: u64, copying: bool, heap: u64) -> Outcome {
    let min_heap_bytes = with_reserve(peak, copying);
    let space = if copying { heap / 2 } else { heap };
    let cost = (space >= peak).then(|| {
        let (mut cost, mut last) = (Cost::default(), 0);
        while let Some(clock) = lives.full_at(last, space - lives.kept(last)) {
            cost.whole_heap(copying, used(lives, last, clock), lives.kept(clock));
            last = clock;
        }
        cost
    });
    Outcome { min_heap_bytes, cost }
}

/// Collects at each of `clocks`, which ascend.
pub fn on_schedule(lives: &Lives, copying: bool, clocks: impl Iterator<Item = usize>) -> Outcome {
    let (mut cost, mut last, mut most) = (Cost::default(), 0, 0);
    for clock in clocks {
        most = most.max(used(lives, last, clock));
        cost.whole_heap(copying, used(lives, last, clock), lives.kept(clock));
        last = clock;
    }
    most = most.max(used(lives, last, lives.end()));
    Outcome { min_heap_bytes: with_reserve(most, copying), cost: Some(cost) }
}

fn used(lives: &Lives, last_collection: usize, clock: usize) -> u64 {
    lives.kept(last_collection) + lives.allocated_between(last_collection, clock)
}

fn with_reserve(space: u64, copying: bool) -> u64 {
    space.saturating_mul(1 + u64::from(copying))
}
