//! The file format: what is written is read back, and damage costs only what follows it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tenure_recording::*;

#[derive(Debug, Default, PartialEq)]
struct Log {
    events: Vec<Event>,
    objects: Vec<ObjectEvent>,
}

impl Consumer for Log {
    fn event(&mut self, event: Event) {
        self.events.push(event);
    }
    fn object(&mut self, event: ObjectEvent) {
        self.objects.push(event);
    }
}

fn declarations() -> Vec<Event> {
    vec![
        Event::Start(Header {
            runtime: "Toy 1".into(),
            program: "café.toy".into(),
            coverage: Some(Coverage::All),
            timing: Some(Timing::Exact),
        }),
        Event::Class(Class::new("Point").in_library("point.toy")),
        Event::Class(Class::internal("Code")),
        Event::Frame(FrameId(0), Frame::new("?", Origin::Runtime)),
        Event::Frame(FrameId(0), Frame::new("main", Origin::Library).at("a.toy", 1, 7)),
        Event::Stack { parent: StackId::EMPTY, frame: FrameId(0) },
        Event::Recursive(StackId(1)),
        Event::Census(vec![ClassTotal { class: ClassId(1), count: 3, bytes: 5 << 32 }]),
        Event::Push { ms: 9, updates: vec![IntervalUpdate::new(0, 3, 5 << 32)] },
        Event::Watched(Watched { process: 42, survivors_only: true, births_only: false }),
        Event::Memory(Memory {
            allocated: Some(9 << 32),
            starved_ms: 4,
            ms: 9,
            collected: true,
            heap: 5 << 32,
            resident: Some(6 << 32),
            outside: vec![Pool { name: "buffers".into(), bytes: 7, owned: true }],
        }),
        Event::Pause(Pause { ms: 9, microseconds: 80, purpose: Purpose::Census, budgeted: true }),
        Event::Note("A dump was skipped.".into()),
    ]
}

fn birth(id: u64, bytes: u64, weight: u32) -> ObjectEvent {
    ObjectEvent::Birth { id, class: ClassId(0), stack: StackId(1), bytes, weight }
}

/// Writes the objects, `per_chunk` to a chunk. Returns the file and what it should read as.
fn write(objects: Vec<ObjectEvent>, per_chunk: usize) -> (Vec<u8>, Log) {
    let (mut file, mut events) = (Vec::new(), declarations());
    let mut writer = Writer::new(&mut file).unwrap();
    events.iter().for_each(|event| writer.event(event).unwrap());
    for chunk in objects.chunks(per_chunk) {
        writer.flush().unwrap();
        chunk.iter().for_each(|&event| writer.object(event).unwrap());
    }
    events.push(Event::End { ms: 10, misuses: 2 });
    writer.event(events.last().unwrap()).unwrap();
    writer.flush().unwrap();
    (file, Log { events, objects })
}

fn read_all(file: &[u8]) -> Result<(Log, Option<Damage>), ReadError> {
    let mut log = Log::default();
    read(file, &mut log).map(|damage| (log, damage))
}

/// A file with one chunk, built as the format's documentation says.
fn by_hand(records: &[u8]) -> Vec<u8> {
    let stored = zstd::bulk::compress(records, 1).unwrap();
    let head = [1, stored.len() as u32, crc32fast::hash(&stored)].map(u32::to_le_bytes);
    [b"\x89TENURE\n", head.as_flattened(), &stored].concat()
}

const START: &[u8] = &[1, 6, 1, b'r', 1, b'p', 1, 1];
const END: &[u8] = &[8, 2, 0, 0];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn events_survive_the_round_trip(
        steps in prop::collection::vec((0..9, 0..1u64 << 48, 1..4u32), 0..200),
        per_chunk in 1..50usize,
    ) {
        let mut newest = 1;
        let mut objects = vec![birth(1, 8, 1)];
        for (kind, n, weight) in steps {
            let id = 1 + n % newest;
            objects.push(match kind {
                0 => ObjectEvent::Resize { id, bytes: n },
                1 => ObjectEvent::Reclass { id, class: ClassId(1) },
                2 => ObjectEvent::Free { id, died: Died::At(n) },
                3 => ObjectEvent::Free { id, died: Died::NotAfter(id) },
                4 => ObjectEvent::Free { id, died: Died::NotBefore(0) },
                5 => ObjectEvent::Collection([Collection::Minor, Collection::Major][n as usize % 2]),
                6 => ObjectEvent::Time { ms: n },
                _ => {
                    newest += 1;
                    birth(newest, n, weight)
                }
            });
        }
        let (file, expected) = write(objects, per_chunk);
        prop_assert_eq!(read_all(&file).unwrap(), (expected, None));
    }

    #[test]
    fn nonsense_inside_a_sound_chunk_names_nothing_undeclared(
        noise in prop::collection::vec(0..12u8, 0..60),
    ) {
        let (log, _) = read_all(&by_hand(&[START, &noise].concat())).unwrap();
        let classes = log.events.iter().filter(|event| matches!(event, Event::Class(_))).count();
        for event in log.objects {
            if let ObjectEvent::Birth { class, .. } | ObjectEvent::Reclass { class, .. } = event {
                prop_assert!(class.index() < classes);
            }
        }
    }
}

#[test]
fn a_cut_at_any_byte_keeps_the_whole_chunks_before_it() {
    let (file, whole) = write((1..=40).map(|id| birth(id, id * 8, 1)).collect(), 10);
    let mut kept = Vec::new();
    for length in 0..file.len() {
        match read_all(&file[..length]) {
            Ok((log, damage)) => {
                assert_eq!(damage.unwrap().fault, Fault::CutOff);
                assert!(whole.objects.starts_with(&log.objects));
                kept.push(log.objects.len());
            }
            Err(ReadError::NotARecording) => assert!(length < MAGIC.len()),
            Err(error) => assert!(matches!(error, ReadError::NoEvents(_)) && kept.is_empty()),
        }
    }
    kept.dedup();
    assert_eq!(kept, [0, 10, 20, 30]);
}

#[test]
fn a_size_past_the_limit_does_not_cost_the_rest_of_the_recording() {
    let objects = |bytes| vec![birth(1, bytes, 1), ObjectEvent::Resize { id: 1, bytes }];
    let (log, damage) = read_all(&write(objects(u64::MAX), 10).0).unwrap();
    assert_eq!((log.objects, damage), (objects((1 << 48) - 1), None));

    let census = |bytes| Event::Census(vec![ClassTotal { class: ClassId(0), count: 1, bytes }]);
    let (mut declared, class) = (Declared::default(), Event::Class(Class::new("C")));
    let read = [class, census(u64::MAX)].map(|event| {
        let (kind, body) = encode_record(&event);
        decode_record(kind, &body, &mut declared)
    });
    assert_eq!(read[1], Ok(Some(census((1 << 48) - 1))));
}

#[test]
fn a_flipped_bit_is_caught() {
    let (mut file, _) = write((1..=20).map(|id| birth(id, 8, 1)).collect(), 10);
    *file.last_mut().unwrap() ^= 1;
    let (log, damage) = read_all(&file).unwrap();
    assert_eq!((log.objects.len(), damage.unwrap().fault), (10, Fault::Checksum));
}

#[test]
fn unknown_records_and_appended_fields_are_skipped() {
    let unknown = [99, 3, 1, 2, 3];
    let longer_class = [2, 6, 1, b'C', 0, 0, 77, 77];
    let objects = [9, 8, 0, 0, 0, 0, 16, 4, 2, 2];
    let file = by_hand(&[START, &unknown, &longer_class, &objects, END].concat());
    let (log, damage) = read_all(&file).unwrap();
    assert_eq!((&log.events[1], damage), (&Event::Class(Class::new("C")), None));
    let birth =
        ObjectEvent::Birth { id: 1, class: ClassId(0), stack: StackId(0), bytes: 16, weight: 1 };
    assert_eq!(log.objects, [birth, ObjectEvent::Free { id: 1, died: Died::At(1) }]);
}

#[test]
fn an_undeclared_class_is_damage() {
    let (log, damage) = read_all(&by_hand(&[START, &[9, 5, 0, 0, 0, 3, 16]].concat())).unwrap();
    assert_eq!((log.objects.len(), damage.unwrap().fault), (0, Fault::Impossible("class")));
}

#[test]
fn a_newer_version_and_a_huge_chunk_are_refused() {
    let mut file = by_hand(&[START, END].concat());
    file[12..16].fill(0xff);
    let error = read_all(&file).unwrap_err().to_string();
    assert!(error.contains("claims 4294967295 bytes"), "{error}");
    file[8] = 2;
    assert!(matches!(read_all(&file), Err(ReadError::NewerVersion(2))));
}

#[test]
fn a_small_file_cannot_declare_classes_without_end() {
    let class: &[u8] = &[2, 4, 1, b'A', 0, 0];
    let (log, damage) =
        read_all(&by_hand(&[START, &class.repeat(2_000_000), END].concat())).unwrap();
    assert_eq!(damage.unwrap().fault, Fault::TooPacked);
    assert!(log.events.len() < 400_000);

    let mut file = Vec::new();
    let mut writer = Writer::new(&mut file).unwrap();
    writer.event(&declarations()[0]).unwrap();
    for number in 0..500_000 {
        writer.event(&Event::Class(Class::new(format!("Generated{number}")))).unwrap();
    }
    writer.flush().unwrap();
    assert_eq!(read_all(&file).unwrap().0.events.len(), 500_001);
}
