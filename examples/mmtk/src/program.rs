//! A seeded random program that makes lists, shared objects and cycles, and drops them.
//!
//! The roots are split into groups. Objects refer only to their own group, and each group
//! is emptied now and then. That keeps the live heap small enough to mark at every tick, with
//! lifetimes from none to tens of thousands of ticks.

use fastrand::Rng;

use crate::heap::{Heap, ROOTS};
use crate::object::Object;

const GROUP: usize = 16;

pub fn run(heap: &mut Heap, objects: u64) {
    let mut random = Rng::with_seed(1);
    let random = &mut random;
    for _ in 0..objects {
        // Later groups are busier, so their objects die younger.
        let group = random.usize(..ROOTS.len() / GROUP).max(random.usize(..ROOTS.len() / GROUP));
        let root = |random: &mut Rng| group * GROUP + random.usize(..GROUP);

        let object = heap.allocate(random.usize(..5));
        for index in 0..object.field_count() {
            let from = root(random);
            if random.bool() {
                heap.set_field(object, index, wander(random, from));
            }
        }

        let (from, to) = (root(random), root(random));
        match (random.u8(..10), wander(random, from)) {
            (0..=4, _) => heap.set_root(to, Some(object)),
            (5..=7, Some(holder)) if holder.field_count() != 0 => {
                let target = (random.u8(..8) != 0).then_some(object);
                heap.set_field(holder, random.usize(..holder.field_count()), target);
            }
            (8, other) => heap.set_root(to, other),
            _ => {}
        }
        if random.u16(..200) == 0 {
            (0..GROUP).for_each(|index| heap.set_root(group * GROUP + index, None));
        }
    }
}

/// An object a few steps from a root.
fn wander(random: &mut Rng, root: usize) -> Option<Object> {
    let mut object = ROOTS[root].get()?;
    while object.field_count() != 0 && random.u8(..3) == 0 {
        object = object.field(random.usize(..object.field_count())).get().unwrap_or(object);
    }
    Some(object)
}
