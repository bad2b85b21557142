use tenure_formats::Options;
use tenure_heap::{Graph, Reach, Retention};

use crate::hprof_writer::*;
use crate::reading::*;

const OBJECT: u64 = 0x100;
const LINK: u64 = 0x200;

fn with_classes(version: &str, width: usize, statics: &[(&str, u64)]) -> Writer {
    let mut file = Writer::new(version, width);
    file.class(Class { id: OBJECT, name: "java/lang/Object", ..Class::default() });
    let fields = &[("next", REFERENCE), ("value", LONG)];
    file.class(Class {
        id: LINK,
        name: "app/Link",
        parent: OBJECT,
        statics,
        fields,
        ..Class::default()
    });
    file
}

fn list(file: &mut Writer, ids: &[u64]) {
    for (at, &id) in ids.iter().enumerate() {
        file.instance(id, LINK, &[ids.get(at + 1).copied().unwrap_or(0)], &(-5_i64).to_be_bytes());
    }
}

/// The graph, having checked that the census, which is taken without one, agrees with it.
fn graph_with(bytes: &[u8], options: Options) -> Graph {
    let graph = open(bytes).unwrap().graph(&WORKSPACE, options).unwrap();
    assert_eq!(rows(&open(bytes).unwrap().census(&WORKSPACE, options).unwrap()), histogram(&graph));
    graph
}

fn graph(bytes: &[u8]) -> Graph {
    graph_with(bytes, Options::default())
}

pub fn sample() -> Vec<u8> {
    let mut file = with_classes("1.0.2", 8, &[("all", 0x2000), ("<init_lock>", 0)]);
    let fields = &[("value", REFERENCE), ("coder", BYTE)];
    file.class(Class {
        id: 0x300,
        name: "java/lang/String",
        parent: OBJECT,
        fields,
        ..Class::default()
    });
    file.class(Class {
        id: 0x400,
        name: "[[Ljava/lang/Object;",
        parent: OBJECT,
        ..Class::default()
    });
    file.flush(0x1c);
    list(&mut file, &[0x1000, 0x1018, 0x1030]);
    file.instance(0x1048, 0x300, &[0x1060], &[1]);
    file.primitives(0x1060, BYTE, 4, &[0x7c, 0x01, b'w', 0]);
    file.array(0x2000, 0x400, &[0, 0x1000, 0xdead0, 0x1048]);
    file.root(0x01, 0xbeef0, &[0, 0]);
    file.finish()
}

#[test]
fn references_and_roots_may_lead_to_no_record() {
    let graph = graph(&sample());
    assert_eq!(path(&graph, 0x1030), ["loaded class", "all", "[1]", "next", "next"]);
    assert_eq!(histogram(&graph)["java.lang.Object[][]"], (1, 32));
    assert_eq!(retained(&graph, 0x2000), 32 + 3 * 24 + 24 + 24);
    assert_eq!(summary(&graph, 0x1048).unwrap(), "\"żw\"");
    assert_eq!(summary(&graph, LINK).unwrap(), "app.Link");
    let values = graph.details.contents(&graph, node(&graph, 0x1030), 0, 9).unwrap().values;
    assert_eq!(values, [("next".into(), "null".into()), ("value".into(), "-5".into())]);
}

#[test]
fn the_layout_follows_the_addresses_unless_it_is_given() {
    for (stride, words) in [(24, "12-byte headers, 4-byte"), (32, "12-byte headers, 8-byte")] {
        let mut file = with_classes("1.0.2", 8, &[]);
        list(&mut file, &[0x1008, 0x1008 + stride, 0x1008 + 2 * stride]);
        let bytes = file.finish();
        let inferred = graph(&bytes);
        assert_eq!(histogram(&inferred)["app.Link"], (3, 3 * stride));
        assert!(inferred.about.notes[0].contains(words), "{:?}", inferred.about.notes);
        let given = Options { layout: "16,8,64".parse().ok(), ..Options::default() };
        assert_eq!(histogram(&graph_with(&bytes, given))["app.Link"], (3, 192));
    }
}

#[test]
fn many_equal_gaps_in_a_compacted_heap_show_hidden_fields() {
    for (links, size) in [(20, 40), (2, 24)] {
        let mut file = with_classes("1.0.2", 8, &[]);
        let ids: Vec<_> = (0..links).map(|at| 0x1000 + 40 * at).collect();
        list(&mut file, &ids);
        let mut next = 0x1000 + 40 * links;
        for len in 0..32_u32 {
            file.primitives(next, BYTE, len, &vec![0; len as usize]);
            next += u64::from(16 + len).next_multiple_of(8);
        }
        assert_eq!(histogram(&graph(&file.finish()))["app.Link"], (links, links * size));
    }
}

#[test]
fn ids_may_be_unsorted_far_apart_or_no_addresses_at_all() {
    let orders: [fn(u64) -> u64; 4] = [
        |n| 0x10_0000 + 24 * (n * 7919 % 20_000),
        |n| 0x10_0000 + ((n % 3) << 42) + 24 * n,
        |n| (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15),
        |n| 0x5000_0001 + n,
    ];
    for id in orders {
        let ids: Vec<_> = (0..20_000).map(id).collect();
        let mut file = with_classes("1.0.2", 8, &[("head", ids[0])]);
        list(&mut file, &ids);
        let graph = graph(&file.finish());
        assert_eq!(retained(&graph, ids[5000]), 15_000 * 24);
        assert_eq!(
            graph.details.ids(&[node(&graph, ids[19_999]), node(&graph, ids[3])]).unwrap(),
            [ids[19_999], ids[3]]
        );
    }
}

#[test]
fn an_old_file_can_hold_two_heaps_with_short_ids() {
    let mut file = with_classes("1.0.1", 4, &[]);
    file.root(0xff, 0x1000, &[]);
    let classes = file.heap.clone();
    list(&mut file, &[0x1000]);
    file.flush(0x0c);
    file.record(0x06, b"allocation sites");
    file.heap = classes;
    list(&mut file, &[0x1000, 0x1018]);
    file.flush(0x0c);
    for heap in 0..2 {
        let graph = graph_with(&file.bytes, Options { heap, ..Options::default() });
        assert_eq!(histogram(&graph)["app.Link"].0, heap as u64 + 1);
        assert_eq!(graph.about.damage, None);
    }
    let third =
        open(&file.bytes).unwrap().census(&WORKSPACE, Options { heap: 2, ..Options::default() });
    assert_eq!(third.err().unwrap().to_string(), "there is no heap 3: the file holds 2");
}

#[test]
fn a_record_is_found_in_any_order_among_segments_and_roots() {
    const COUNT: u64 = 5000;
    let mut file = with_classes("1.0.2", 8, &[]);
    let id = |number: u64| 0x1000 + 32 * number;
    for number in 0..COUNT {
        file.instance(id(number), LINK, &[id(0) * (number % 2)], &number.to_be_bytes());
        if number % 7 == 0 {
            file.root(0xff, id(number), &[]);
        }
        (0..number % 23 / 21 * 2).for_each(|_| file.flush(0x1c));
    }
    let graph = graph(&file.finish());
    let mut reader = graph.details.objects(&graph);
    for step in [1, 3, 17, COUNT - 1] {
        for number in (0..COUNT).map(|turn| turn * step % COUNT) {
            let node = graph.details.find(id(number)).unwrap().unwrap();
            let [value, next] =
                ["value", "next"].map(|it| reader.field(node, it).unwrap().unwrap());
            assert_eq!(
                (reader.id(node).unwrap(), value.integer(), next.node().is_some()),
                (id(number), Some(number as i64), number % 2 == 1)
            );
        }
    }
}

#[test]
fn android_has_tiny_segments_its_own_roots_and_real_sizes() {
    let mut file = Writer::new("1.0.3", 4);
    file.class(Class { id: OBJECT, name: "java.lang.Object", stated_size: 8, ..Class::default() });
    let fields = &[("value", REFERENCE), ("offset", INT), ("count", INT)];
    file.class(Class {
        id: 0x204,
        name: "java.lang.String",
        parent: OBJECT,
        stated_size: 37,
        fields,
        ..Class::default()
    });
    file.root(0xfe, 0x41, &[1]);
    file.flush(0x1c);
    file.flush(0x1c);
    file.instance(0x1004, 0x204, &[0x1102], &[0, 0, 0, 1, 0, 0, 0, 2]);
    file.flush(0x1c);
    file.primitives(0x1102, CHAR, 4, b"\0a\0b\0c\0d");
    file.object(0xc3, 0x1200, &[0, 0, 1, 0, INT]);
    file.root(0x89, 0x1004, &[]);
    file.root(0x90, 0x1200, &[]);
    let graph = graph(&file.finish());
    assert_eq!(histogram(&graph)["java.lang.String"], (1, 40));
    assert_eq!(histogram(&graph)["int[]"], (1, 1040));
    assert_eq!(summary(&graph, 0x1004).unwrap(), "\"bc\"");
    assert_eq!(path(&graph, 0x1102), ["interned string", "value"]);
    assert_eq!(
        Retention::new(&WORKSPACE, &graph).unwrap().reach.of(node(&graph, 0x1200)),
        Reach::Unreachable
    );
}

#[test]
fn threads_hold_their_locals_and_objects_their_class_loader() {
    let mut file = with_classes("1.0.2", 8, &[]);
    file.class(Class { id: 0x300, name: "java/lang/Thread", parent: OBJECT, ..Class::default() });
    file.class(Class {
        id: 0x400,
        name: "Plugin",
        parent: OBJECT,
        loader: 0x3000,
        ..Class::default()
    });
    let frame = [
        file.id(9),
        file.string("run"),
        file.id(0),
        file.string("Link.java"),
        vec![0, 0, 2, 0, 0, 0, 0, 42],
    ];
    file.record(0x04, &frame.concat());
    file.record(0x05, &[vec![0, 0, 0, 7, 0, 0, 0, 1, 0, 0, 0, 1], file.id(9)].concat());
    file.instance(0x1000, 0x300, &[], &[]);
    file.instance(0x2000, 0x400, &[], &[]);
    file.instance(0x3000, OBJECT, &[], &[]);
    file.instance(0x4000, OBJECT, &[], &[]);
    file.root(0x08, 0x1000, &[1, 7]);
    file.root(0x03, 0x2000, &[1, 0]);
    file.root(0x08, 0xdead0, &[2, 8]);
    file.root(0x03, 0x4000, &[2, 0]);
    let graph = graph(&file.finish());
    assert_eq!(
        path(&graph, 0x3000),
        ["thread", "local in app.Link.run(Link.java:42)", "<class>", "<loader>"]
    );
    assert_eq!(path(&graph, 0x4000), ["local"]);
}

#[test]
fn an_unfinished_segment_runs_to_the_end_of_the_file() {
    let mut file = with_classes("1.0.2", 8, &[]);
    list(&mut file, &[0x1000, 0x1018, 0x1030]);
    file.record(0x1c, &[]);
    let graph = graph(&[&file.bytes, &file.heap[..file.heap.len() - 3]].concat());
    assert_eq!(histogram(&graph)["app.Link"], (2, 48));
    assert!(graph.about.damage.unwrap().starts_with("the file is cut off"));
}

#[test]
fn faults_are_named_with_their_offset() {
    type Fault = fn(&mut Writer);
    let cases: [(Fault, usize, &str); 5] = [
        (|file| file.heap.push(0x77), 0, "0x77 is not the tag of anything in an HPROF heap"),
        (|file| file.primitives(0x1000, 3, 0, &[]), 17, "3 is not a primitive type"),
        (
            |file| file.primitives(0x1000, INT, u32::MAX, &[]),
            0,
            "this record runs past the end of its segment",
        ),
        (
            |file| file.instance(0x1000, 0x999, &[], &[]),
            25,
            "an object's class, 0x999, is nowhere in the file",
        ),
        (
            |file| file.instance(0x1000, LINK, &[0], &[]),
            25,
            "an instance of app.Link has 8 bytes of values, and its fields need 16",
        ),
    ];
    for (fault, within, problem) in cases {
        let mut file = with_classes("1.0.2", 8, &[]);
        let offset = file.bytes.len() + 9 + file.heap.len() + within;
        fault(&mut file);
        assert_eq!(refusal(file.finish()), format!("at byte {offset}: {problem}"));
    }
    let mut file = Writer::new("1.0.2", 8);
    file.class(Class { id: 8, name: "Ouroboros", parent: 8, ..Class::default() });
    assert!(refusal(file.finish()).contains("Ouroboros extends itself"));
    assert_eq!(
        refusal(Writer::new("1.0.2", 5).bytes),
        "at byte 19: ids are said to take 5 bytes, not 4 or 8"
    );
}

#[test]
fn a_jvm_only_adds_to_the_classes_of_its_own_loaders() {
    let provenance = |time_ms: u8, names: &str| {
        let mut file = Writer::new("1.0.2", 8);
        file.bytes[30] = time_ms;
        for (id, name) in (1..).zip(names.split(' ').chain(["java/lang/String"])) {
            file.class(Class { id: 8 * id, name, ..Class::default() });
        }
        read(file.finish()).unwrap().about.provenance
    };
    let shop = provenance(2, "Cart Item Till");
    let differs = |time_ms, names| shop.difference(&provenance(time_ms, names)).is_some();
    assert!(!differs(3, "Bag Box Cart Item Tag Till"));
    assert!(differs(1, "Bag Box Cart Item Tag Till"));
    assert!(differs(0, "Bag Box Tag"));
}
