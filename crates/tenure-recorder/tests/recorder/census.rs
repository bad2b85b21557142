//! Stable ids by address, and the histogram from heap walks.

use tenure_recorder::*;
use tenure_recording::{Died, Event, ObjectEvent};

use crate::support::{options, start};

fn id_at(map: &AddressMap, recorder: &Recorder, address: u64) -> Option<u64> {
    recorder.id(map.get(address)?)
}

#[test]
fn ids_survive_overlapping_moves_and_are_never_reused() {
    let (mut recorder, _) = start(options(Level::Allocations));
    let (mut map, class) = (AddressMap::new(), recorder.class(Class::new("Cell")));
    for address in [10, 20, 30, 40, 50] {
        let handle = recorder.birth(class, 10, StackId::EMPTY);
        map.insert(&mut recorder, address, handle);
    }
    // 10 and 20 swap, 30 stays, and 40 and 50 are overwritten, the last by an untracked object.
    map.moved(&mut recorder, &[(10, 20), (20, 10), (30, 30), (99, 50)]);
    let handle = recorder.birth(class, 10, StackId::EMPTY);
    map.insert(&mut recorder, 40, handle);

    let ids = [10, 20, 30, 40, 50].map(|address| id_at(&map, &recorder, address));
    assert_eq!(ids, [Some(2), Some(1), Some(3), Some(6), None]);
    assert_eq!(recorder.heap_bytes(), 40);
}

#[test]
fn walks_give_a_census_of_what_changed() {
    let (mut recorder, file) = start(options(Level::Census));
    let mut map = AddressMap::new();
    let [point, list, code] =
        ["Point", "List", "Code"].map(|name| recorder.class(Class::new(name)));
    let heaps: [&[_]; 2] = [
        &[(8, point, 16), (24, point, 16), (40, list, 100), (200, code, 64)],
        &[(8, point, 16), (24, list, 32), (40, list, 300), (200, code, 64)],
    ];
    for heap in heaps {
        let mut walk = map.walk(&mut recorder);
        heap.iter().for_each(|&(address, class, bytes)| walk.object(address, class, bytes));
        drop(walk);
        recorder.collected(Collection::Minor);
        recorder.collected(Collection::Major);
    }
    assert_eq!([8, 24, 40].map(|at| id_at(&map, &recorder, at).unwrap()), [1, 5, 3]);
    drop(map.walk(&mut recorder));
    recorder.finish().unwrap();

    let log = file.read();
    let censuses = log.events.iter().filter_map(|event| match event {
        Event::Census(rows) => Some(rows.iter().map(|r| (r.class, r.count, r.bytes)).collect()),
        _ => None,
    });
    let expected = [
        vec![(point, 2, 32), (list, 1, 100), (code, 1, 64)],
        vec![(point, 1, 16), (list, 2, 332)],
        vec![(point, 0, 0), (list, 0, 0), (code, 0, 0)],
    ];
    assert_eq!(censuses.collect::<Vec<Vec<_>>>(), expected);
    assert!(log.objects.iter().all(|event| matches!(event, ObjectEvent::Collection(_))));
}

#[test]
fn a_bracket_opens_where_the_last_major_marking_began() {
    let (mut recorder, file) = start(options(Level::Allocations));
    let class = recorder.class(Class::new("Cell"));
    let birth = |recorder: &mut Recorder| recorder.birth(class, 8, StackId::EMPTY);
    let [first, second] = [(); 2].map(|()| birth(&mut recorder));
    recorder.collected(Collection::Major);
    birth(&mut recorder);
    recorder.marking_started();
    birth(&mut recorder);
    recorder.free(first);
    recorder.collected(Collection::Major);
    recorder.free(second);
    recorder.finish().unwrap();

    let frees = file.read().objects.into_iter().filter_map(|event| match event {
        ObjectEvent::Free { died, .. } => Some(died),
        _ => None,
    });
    assert_eq!(frees.collect::<Vec<_>>(), [Died::NotBefore(2), Died::NotBefore(3)]);
}
