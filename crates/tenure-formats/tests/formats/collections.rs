//! The JDK's collections in states that a program cannot be made to stop in.

use std::ops::ControlFlow;

use tenure_heap::{Collection, Graph, Value};

use crate::hprof_writer::{Class, INT, REFERENCE, Writer};
use crate::reading::*;

const ARRAY: u64 = 8;
const NODE: u64 = 16;
const MAP: u64 = 24;
const OTHER: u64 = 32;
const SUBJECT: u64 = 0x100;
const TABLE: u64 = 0x108;

fn writer(map: &str, fields: &[(&str, u8)]) -> Writer {
    let mut file = Writer::new("1.0.2", 4);
    let links = [("key", REFERENCE), ("val", REFERENCE), ("value", REFERENCE), ("next", REFERENCE)];
    file.class(Class { id: ARRAY, name: "[Ljava/lang/Object;", ..Class::default() });
    file.class(Class { id: NODE, name: "Node", fields: &links, ..Class::default() });
    file.class(Class { id: MAP, name: map, fields, ..Class::default() });
    file.root(0xff, SUBJECT, &[]);
    file
}

/// Each node is its own key.
fn node(file: &mut Writer, id: u64, next: u64) {
    file.instance(id, NODE, &[id, 0, 0, next], &[]);
}

/// The ids of at most `limit` keys.
fn keys(graph: &Graph, skip: u64, limit: usize) -> (Vec<u64>, Option<Collection>) {
    let (map, mut keys) = (graph.details.find(SUBJECT).unwrap().unwrap(), Vec::new());
    let collection = graph.details.objects(graph).entries(map, skip, &mut |entry| {
        keys.extend(entry.key.as_ref().and_then(Value::node));
        Ok(if keys.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    });
    (graph.details.ids(&keys).unwrap(), collection.unwrap())
}

fn hash_map(size: i32, buckets: &[u64], links: impl Iterator<Item = (u64, u64)>) -> Graph {
    let mut file = writer("java/util/HashMap", &[("table", REFERENCE), ("size", INT)]);
    file.instance(SUBJECT, MAP, &[TABLE], &size.to_be_bytes());
    file.array(TABLE, ARRAY, buckets);
    links.for_each(|(id, next)| node(&mut file, id, next));
    read(file.finish()).unwrap()
}

#[test]
fn a_cycle_or_a_wrong_size_gives_what_is_there_and_says_so() {
    let links = [(0x200, 0x210), (0x210, 0x200), (0x220, 0)];
    let (found, map) = keys(&hash_map(3, &[0x200, 0, 0x220], links.into_iter()), 0, 9);
    assert_eq!(found, [0x200, 0x210, 0x220]);
    assert!(map.unwrap().caveat.unwrap().contains("cycle"));
    for size in [0, i32::MAX] {
        let (found, map) = keys(&hash_map(size, &[0x220], links.into_iter()), 0, 9);
        assert_eq!((found, map.unwrap().size), (vec![0x220], 1));
        assert!(map.unwrap().caveat.unwrap().contains("count differs"));
    }

    let mut file = writer("java/util/HashSet", &[("map", REFERENCE)]);
    file.instance(SUBJECT, MAP, &[SUBJECT], &[]);
    assert!(keys(&read(file.finish()).unwrap(), 0, 9).1.is_none());
}

#[test]
fn a_concurrent_map_that_is_growing_has_each_entry_once() {
    let mut file = writer("java/util/concurrent/ConcurrentHashMap", &[("table", REFERENCE)]);
    let fields = &[("nextTable", REFERENCE)];
    file.class(Class { id: OTHER, name: "ForwardingNode", fields, ..Class::default() });
    file.instance(SUBJECT, MAP, &[TABLE], &[]);
    file.array(TABLE, ARRAY, &[0x200, 0x300]);
    file.instance(0x300, OTHER, &[0x310], &[]);
    // The first bucket has been copied, but is not yet marked as moved.
    file.array(0x310, ARRAY, &[0x230, 0x210, 0, 0x220]);
    [0x200, 0x210, 0x220, 0x230].into_iter().for_each(|id| node(&mut file, id, 0));
    assert_eq!(keys(&read(file.finish()).unwrap(), 0, 9).0, [0x200, 0x210, 0x220]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_page_of_a_large_map_reads_little_of_the_file() {
    const COUNT: u64 = 200_000;
    let bytes_read = || {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    let ids = Vec::from_iter((0..COUNT).map(|n| 0x1000 + 16 * n));
    let graph = hash_map(COUNT as i32, &ids, ids.iter().map(|&id| (id, 0)));
    let cost = |skip: u64| {
        let before = bytes_read();
        let (found, map) = keys(&graph, skip, 50);
        assert_eq!((&found[..], map.unwrap().size), (&ids[skip as usize..][..50], COUNT));
        bytes_read() - before
    };
    // The table takes 4 bytes for each entry, and the nodes 33.
    assert!(cost(0) < 8 * COUNT);
    assert!((33 * COUNT..50 * COUNT).contains(&cost(COUNT - 50)));
    assert!(cost(COUNT - 50) < 8 * COUNT);
}
