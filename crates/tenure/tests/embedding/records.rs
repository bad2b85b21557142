//! Each of a heap trace's 16 records, from a VM that has cause to write it.
//!
//! The files are taken apart here, by their specification and without the product's reader.

use std::collections::{BTreeMap, HashMap};

use tenure_test_support::*;

use crate::mmtk;
use crate::support::*;

/// By tag byte: the record's name and its number of words.
const RECORDS: [(u8, char, usize); 16] = [
    (0x41, 'A', 2),
    (0x42, 'B', 2),
    (0x52, 'R', 1),
    (0x4f, 'O', 1),
    (0x4b, 'K', 1),
    (0x48, 'H', 1),
    (0x68, 'h', 0),
    (0x5a, 'Z', 2),
    (0x7a, 'z', 1),
    (0x55, 'U', 3),
    (0x43, 'C', 2),
    (0x50, 'P', 2),
    (0x4c, 'L', 2),
    (0x7b, '{', 0),
    (0x53, 'S', 1),
    (0x7d, '}', 0),
];

/// The extended form's own records, by number of words.
const EXTENSIONS: [&[u8]; 4] = [b"M", b"ryG", b"D", b"i"];

type Record = (char, Vec<u64>);

/// Exports `out` as `FORM.htrace`, and returns its records of the 16 kinds.
fn export(sandbox: &Sandbox, form: &str) -> Vec<Record> {
    let (flag, width, header) = match form {
        "classic" => (" --classic", 4, &b""[..]),
        _ => ("", 8, &b"\x89HTRACE\n\x01\0\0\0\0\0\0\0"[..]),
    };
    sandbox.run(&format!("export out --to htrace{flag} -o {form}.htrace")).ok();
    let file = std::fs::read(sandbox.path(format!("{form}.htrace"))).unwrap();
    let (mut rest, mut records) = (file.strip_prefix(header).unwrap(), Vec::new());
    while let Some(&tag) = rest.split_off_first() {
        let known = RECORDS.iter().find(|record| record.0 == tag);
        let extension = || EXTENSIONS.iter().position(|tags| width == 8 && tags.contains(&tag));
        let count = known.map(|record| record.2).or_else(extension).expect("a known tag");
        let little_endian = |word: &[u8]| word.iter().rfold(0, |n, &byte| n << 8 | u64::from(byte));
        let words = rest.split_off(..count * width).unwrap().chunks(width);
        let words: Vec<_> = words.map(little_endian).collect();
        if tag == b'D' {
            rest = &rest[words[1] as usize..];
        }
        records.extend(known.map(|record| (record.1, words)));
    }
    records
}

/// The records as text. An object's address becomes `#` and its id, and any other address `@` and
/// the order in which it first appeared.
fn spell(records: &[Record]) -> String {
    let births = |kind| records.iter().filter(move |record| record.0 == kind).map(|r| r.1[0]);
    let mut ids: HashMap<_, _> = births('B').zip(1..).collect();
    let (mut newest, mut others, mut text) = (ids.len(), HashMap::new(), String::new());
    for (kind, words) in records {
        if *kind == 'A' {
            newest += 1;
            ids.insert(words[0], newest);
        }
        text.push(*kind);
        for (position, &word) in words.iter().enumerate() {
            let next = others.len();
            text += &match (kind, position) {
                ('A' | 'B' | 'U', 1) => format!(" {word}"),
                ('U', 2) if word == 0 => " 0".into(),
                ('Z' | 'z', _) => format!(" @{}", others.entry(word).or_insert(next)),
                _ => format!(" #{}", ids[&word]),
            };
        }
        text += ", ";
    }
    text
}

#[track_caller]
fn assert_has(text: &str, [start, tenth_request]: [&str; 2]) {
    assert_eq!(&text[..start.len()], start);
    assert_eq!(&text[text.find("A #25 ").unwrap()..][..tenth_request.len()], tenth_request);
    // The heap is full in the thirteenth request. The tenth is logged and the twelfth is the latest.
    let swept: String = (7..=24).chain(28..=29).rev().map(|id| format!("S #{id}, ")).collect();
    let sweep = format!("{{, {swept}}}, A #33 40, ");
    assert_eq!(&text[text.find('{').unwrap()..][..sweep.len()], sweep);
}

#[test]
fn the_c_example_writes_an_initial_heap_roots_zones_stores_and_sweeps() {
    let (sandbox, _) = run_c(&example_sources(), &["out", "trace"]);
    let classic = [
        "O #3, B #1 40, B #2 40, B #3 40, B #4 240, K #1, K #2, A #5 40, K #5, A #6 40, K #6, \
         A #7 240, Z @0 @1, A #8 40, U #8 24 #7, U #8 32 #3, z @1, h, A #9 240, R #8, ",
        "A #25 240, R #24, Z @0 @1, A #26 40, R #24, U #26 24 #25, U #26 32 #3, \
         A #27 40, R #24, H #26, U #27 32 #26, z @1, h, A #28 240, R #26, R #27, ",
    ];
    assert_has(&spell(&export(&sandbox, "classic")), classic);
    let extended = [
        "B #1 40, K #1, B #2 40, K #2, B #3 40, O #3, B #4 240, U #3 24 #4, A #5 40, K #5, \
         A #6 40, K #6, A #7 240, Z @0 @1, H #7, A #8 40, H #8, U #8 24 #7, U #8 32 #3, R #8, \
         z @1, h, ",
        "A #25 240, Z @0 @1, H #25, A #26 40, H #26, U #26 24 #25, U #26 32 #3, \
         A #27 40, U #27 24 0, U #27 32 #26, R #27, R #26, z @1, h, ",
    ];
    assert_has(&spell(&export(&sandbox, "extended")), extended);

    let live = deaths(&sandbox, "out");
    assert_same_deaths(&deaths(&sandbox, "out --replay"), &live);
    assert_same_deaths(&deaths(&sandbox, "extended.htrace"), &live);
    let estimated = json(&sandbox, "lifetimes classic.htrace");
    assert_eq!(estimated["timing"], "estimated");
    assert_eq!(estimated["total"]["died"], live.iter().flatten().count());
}

/// Follows every object by address, and returns how many records there are of `C`, `P` and `L`.
fn follow(records: &[Record], run: &mmtk::Run, classic: bool) -> [u64; 3] {
    // By address: the id, the size, and whether it is young.
    let mut heap = BTreeMap::<u64, (usize, u64, bool)>::new();
    let (mut born, mut moved_bytes, mut counts) = (0, 0, [0; 3]);
    for (kind, words) in records {
        match (kind, &words[..]) {
            ('A', &[address, size]) => {
                born += 1;
                assert_eq!(address % 8, if classic { 4 } else { 0 });
                assert_eq!(heap.insert(address, (born, size, true)), None);
            }
            ('C' | 'P', &[from, to]) => {
                let (id, size, young) = heap.remove(&from).expect("an object to move");
                assert_eq!((young, to % 8), (*kind == 'P', 0));
                assert_eq!(heap.insert(to, (id, size, false)), None);
                moved_bytes += size;
                counts[usize::from(young)] += 1;
            }
            ('L', &[start, end]) => {
                for address in heap.range(start..end).map(|(&at, _)| at).collect::<Vec<_>>() {
                    let (id, ..) = heap.remove(&address).unwrap();
                    assert!(run.brute_force[id - 1].is_some_and(|died| died <= born as u64));
                }
                counts[2] += 1;
            }
            ('U', &[object, offset, target]) => {
                assert!(offset < heap[&object].1 && (target == 0 || heap.contains_key(&target)));
            }
            ('R', &[root]) => assert!(heap.contains_key(&root)),
            _ => panic!("GenCopy has no cause to write {kind}"),
        }
    }
    assert_eq!(run.counts["moves"], counts[0] + counts[1]);
    assert_eq!(run.counts["moved_bytes"], moved_bytes);
    assert_eq!(heap.len(), run.brute_force.iter().filter(|death| death.is_none()).count());
    counts
}

#[test]
#[ignore = "builds MMTk"]
fn mmtk_gencopy_writes_copies_promotions_and_death_ranges() {
    // The classic form repeats the roots after every birth, so this run is short.
    let run = mmtk::record("GenCopy", "trace", 10_000);
    for form in ["classic", "extended"] {
        let counts = follow(&export(&run.sandbox, form), &run, form == "classic");
        assert!(counts.iter().all(|&count| count != 0), "{form}: {counts:?}");
    }
    let estimated = json(&run.sandbox, "lifetimes classic.htrace");
    assert_eq!(estimated["total"]["died"], run.brute_force.iter().flatten().count());
    assert_eq!(estimated["recording"]["misuses"], 0);
}
