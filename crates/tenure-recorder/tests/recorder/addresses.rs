//! What an address map counts as misuse, at each level.

use tenure_recorder::*;

use crate::support::{options, start};

const LEVELS: [Level; 3] = [Level::Sampled { interval: 1 }, Level::Allocations, Level::Exact];

/// With objects 1, 2 and 3 at 10, 20 and 30: the ids there afterwards, and the count by level.
#[track_caller]
fn check(act: impl Fn(&mut AddressMap, &mut Recorder), ids: [u64; 3], misuses: [u64; 3]) {
    for (level, misuses) in LEVELS.into_iter().zip(misuses) {
        let (mut recorder, file) = start(options(level));
        let mut map = AddressMap::new();
        [10, 20, 30].into_iter().for_each(|address| birth(&mut map, &mut recorder, address));
        act(&mut map, &mut recorder);
        let id = |address| map.get(address).and_then(|handle| recorder.id(handle)).unwrap_or(0);
        assert_eq!([10, 20, 30].map(id), ids, "{level:?}");
        assert_eq!(recorder.finish().unwrap().misuses, misuses, "{level:?}");
        assert_eq!(file.read().damage, None);
    }
}

fn birth(map: &mut AddressMap, recorder: &mut Recorder, address: u64) {
    let class = recorder.class(Class::new("Cell"));
    let handle = recorder.birth(class, 10, StackId::EMPTY);
    map.insert(recorder, address, handle);
}

#[test]
fn sliding_over_the_freed_is_no_misuse() {
    let compact = |map: &mut AddressMap, recorder: &mut Recorder| {
        map.free(recorder, 10);
        map.moved(recorder, &[(30, 20), (20, 10)]);
    };
    check(compact, [2, 3, 0], [0, 0, 0]);
}

#[test]
fn an_unknown_address_counts_where_every_object_is_tracked() {
    check(|map, recorder| assert_eq!(map.find(recorder, 99), None), [1, 2, 3], [0, 1, 1]);
    check(|map, recorder| map.moved(recorder, &[(99, 40)]), [1, 2, 3], [0, 1, 1]);
    check(|map, recorder| _ = [20, 20].map(|at| map.free(recorder, at)), [1, 0, 3], [0, 1, 1]);
}

#[test]
fn two_moves_to_one_address_always_count() {
    check(|map, recorder| map.moved(recorder, &[(10, 20), (20, 20)]), [0, 2, 3], [1, 1, 1]);
}

#[test]
fn landing_on_an_occupant_counts_where_every_death_is_reported() {
    check(|map, recorder| map.moved(recorder, &[(10, 20)]), [0, 1, 3], [0, 0, 1]);
    check(|map, recorder| birth(map, recorder, 20), [1, 4, 3], [0, 0, 1]);
}

#[test]
fn a_forgotten_address_does_not_free_the_next_owner_of_its_handle() {
    let forget = |map: &mut AddressMap, recorder: &mut Recorder| {
        recorder.free(map.get(10).unwrap());
        map.free(recorder, 20);
        [20, 40, 10].into_iter().for_each(|address| birth(map, recorder, address));
        assert_eq!(map.find(recorder, 40).and_then(|handle| recorder.id(handle)), Some(5));
    };
    check(forget, [6, 4, 3], [0, 0, 0]);
}
