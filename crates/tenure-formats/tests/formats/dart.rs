use crate::reading::*;

fn number(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

fn text(text: &str) -> Vec<u8> {
    [number(text.len() as u64), text.into()].concat()
}

/// Classes are a name, a library and fields. Objects are a class, a size, a payload and references.
fn file(
    classes: &[(&str, &str, &[&str])],
    objects: &[(u64, u64, &[u8], &[u64])],
    claimed: u64,
) -> Vec<u8> {
    let mut parts =
        vec![b"dartheap\0".to_vec(), text("main"), vec![0; 3], number(classes.len() as u64)];
    for (name, library, fields) in classes {
        parts.extend([
            vec![0],
            text(name),
            text(""),
            text(library),
            text(""),
            number(fields.len() as u64),
        ]);
        parts.extend((0..).zip(*fields).flat_map(|(at, name)| [vec![1, at], text(name), text("")]));
    }
    parts.extend([
        number(objects.iter().map(|object| object.3.len() as u64).sum()),
        number(claimed),
    ]);
    for &(class, size, payload, references) in objects {
        parts.extend([
            number(class),
            number(size),
            payload.to_vec(),
            number(references.len() as u64),
        ]);
        parts.extend(references.iter().map(|&target| number(target)));
    }
    parts.extend([vec![1, 1], number(4096), text("file buffer")]);
    parts.extend((0..objects.len() as u64).map(|at| number(0xffff_0000 + at)));
    parts.concat()
}

fn claiming(objects: u64) -> Vec<u8> {
    let classes: [(_, _, &[_]); 8] = [
        ("Root", "", &[]),
        ("Isolate", "", &["watcher", "owner", "unset"]),
        ("_WeakReferenceImpl", "dart:core", &["target_"]),
        ("WeakReference", "package:app/app.dart", &["target_"]),
        ("_List", "dart:core", &["type_arguments_", "length_"]),
        ("_Smi", "dart:core", &[]),
        ("_Mint", "dart:core", &[]),
        ("_TwoByteString", "dart:core", &[]),
    ];
    let minus_five = [vec![3], number(-5_i64 as u64)].concat();
    let rows: [(_, _, &[_], &[_]); 8] = [
        (1, 0, &[0], &[2]),
        (2, 0, &[0], &[3, 4, 0, 8]),
        (3, 16, &[0], &[5]),
        (4, 16, &[0], &[5]),
        (5, 5 << 30, &[7, 3], &[0, 6, 0, 7, 8]),
        (6, 0, &minus_five, &[]),
        (7, 16, &[3, 0x7b], &[]),
        (8, 32, &[6, 9, 2, 0x7c, 0x01, b'w', 0], &[]),
    ];
    file(&classes, &rows, objects)
}

pub fn sample() -> Vec<u8> {
    claiming(8)
}

#[test]
fn weakness_goes_by_class_and_statics_come_before_the_stack() {
    let graph = read(sample()).unwrap();
    assert_eq!((retained(&graph, 3), retained(&graph, 4)), (16, 16 + (5 << 30) + 16));
    assert_eq!(path(&graph, 8), ["[0]", "owner", "target_", "[2]"]);
    assert_eq!(graph.about.damage, None);
}

#[test]
fn values_are_decoded_by_class() {
    let graph = read(sample()).unwrap();
    assert_eq!([6, 7, 8].map(|id| summary(&graph, id).unwrap()), ["-5", "-5", "\"żw…\""]);
}

#[test]
fn a_count_of_objects_is_not_trusted() {
    assert!(refusal(claiming(7)).ends_with("a reference leads to object 8 of 7"));
    assert!(refusal(claiming(1 << 40)).ends_with("objects, and the limit is 2000000000"));
    let bytes = claiming(1_999_999_999);
    let objects_end = bytes.windows(2).rposition(|pair| pair == b"w\0").unwrap() + 3;
    let graph = read(&bytes[..objects_end]).unwrap();
    assert_eq!((graph.node_count(), graph.about.damage.is_some()), (8, true));
}

#[test]
fn counts_that_disagree_with_the_contents_are_noticed() {
    let objects: [(_, _, &[_], &[_]); 3] =
        [(1, 0, &[0], &[2]), (1, 16, &[0], &[1]), (1, 16, &[0], &[])];
    let claiming = |count| file(&[("Root", "", &[])], &objects, count);
    let sound = claiming(3);
    assert_eq!(read(&sound).unwrap().about.damage, None);
    let changed = |old: &[u8], new: &[u8]| {
        let at = sound.windows(old.len()).position(|bytes| bytes == old).unwrap();
        [&sound[..at], new, &sound[at + old.len()..]].concat()
    };
    assert!(
        refusal(changed(&[2, 3, 1], &[1, 3, 1])).contains("says 1 references, and there are 2")
    );
    assert!(refusal([&sound[..], &[7]].concat()).contains("counts disagree"));
    for bytes in [claiming(2), claiming(4), changed(b"main\0", b"main\x7f")] {
        assert!(read(bytes).ok().is_none_or(|graph| graph.about.damage.is_some()));
    }
}
