use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tenure_formats::{Error, History, Options};
use tenure_recording::{Consumer, Event, ObjectEvent};

use crate::hprof_writer::{Class, REFERENCE, Writer};
use crate::reading::*;
use crate::{dart, hprof, v8};

fn samples() -> [Vec<u8>; 3] {
    [v8::sample(), hprof::sample(), dart::sample()]
}

#[test]
fn a_file_cut_anywhere_is_partial_once_it_has_an_object() {
    for whole in samples() {
        let mut nodes = 0;
        for len in 0..whole.len() {
            match read(&whole[..len]) {
                Ok(graph) => {
                    // Early versions of Dart's format end before the hashes.
                    assert!(
                        graph.about.damage.is_some() || whole[..len].ends_with(b"file buffer"),
                        "{len}"
                    );
                    assert!(graph.node_count() >= nodes);
                    nodes = graph.node_count();
                    everything(&graph).unwrap();
                }
                Err(error) => assert_eq!(nodes, 0, "at length {len}: {error}"),
            }
        }
        assert_eq!(nodes, read(&whole).unwrap().node_count());
    }
}

#[test]
fn an_hprof_file_that_ends_properly_can_still_lack_objects_or_roots() {
    let damage = |links: u64, has_root: bool| {
        let mut file = Writer::new("1.0.2", 8);
        file.class(Class { id: 8, name: "Link", fields: &[("to", REFERENCE)], ..Class::default() });
        (0..links).for_each(|at| file.instance(1024 + 16 * at, 8, &[1024 + 16 * (399 - at)], &[]));
        if has_root {
            file.root(0xff, 1024, &[]);
        }
        read(file.finish()).unwrap().about.damage
    };
    assert_eq!(damage(400, true), None);
    assert!(damage(400, false).unwrap().contains("no roots"));
    assert!(damage(200, true).unwrap().starts_with("200 of its"));
    assert!(refusal(Writer::new("1.0.2", 8).finish()).contains("without any objects"));
}

#[derive(Default)]
struct Bytes(u64);

impl Consumer for Bytes {
    fn event(&mut self, _: Event) {}

    fn object(&mut self, event: ObjectEvent) {
        if let ObjectEvent::Birth { bytes, .. } = event {
            self.0 += bytes;
        }
    }
}

const PROFILE: &str = r#"{"head":{"callFrame":{"functionName":"(root)","scriptId":"0","url":"","lineNumber":-1},
    "selfSize":0,"id":1,"children":[{"callFrame":{"functionName":"make","scriptId":"7","url":"a.js",
    "lineNumber":3},"selfSize":48,"id":2,"children":[]}]},"samples":[{"size":48,"nodeId":2,"ordinal":1}]}"#;

const TIMELINE: &str = r#"{"snapshot":{"meta":{"node_fields":["type","name","id","self_size","edge_count",
    "trace_node_id"],"node_types":[["synthetic","object"]],"edge_fields":["type","name_or_index","to_node"],
    "edge_types":[["element"]],"trace_function_info_fields":["function_id","name","script_name","script_id",
    "line","column"],"trace_node_fields":["id","function_info_index","count","size","children"],
    "sample_fields":["timestamp_us","last_assigned_id"]},"node_count":2,"edge_count":1,
    "trace_function_count":2},"nodes":[0,0,1,0,1,0,1,1,3,48,0,2],"edges":[0,1,6],
    "trace_function_infos":[0,0,0,0,0,0,5,2,3,7,4,1],"trace_tree":[1,0,0,0,[2,1,1,48,[]]],
    "samples":[0,1,5000,3],"strings":["","Thing","make","a.js"]}"#;

#[test]
fn a_profile_or_timeline_cut_anywhere_is_partial_or_refused() {
    let cases =
        [(PROFILE, History::Stacks), (TIMELINE, History::Stacks), (TIMELINE, History::Intervals)];
    for (whole, history) in cases {
        let replay = |text: &str| {
            let mut bytes = Bytes::default();
            let damage = open(text)?.replay(&WORKSPACE, history, &mut bytes)?;
            Ok::<_, Error>((damage.is_some(), bytes.0))
        };
        let (is_partial, all) = replay(whole).unwrap();
        assert!(!is_partial && (all == 48 || history == History::Intervals));
        for len in 0..whole.len() {
            let outcome = replay(&whole[..len]);
            assert!(
                outcome.ok().is_none_or(|(is_partial, bytes)| is_partial && bytes <= all),
                "{len}"
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 3000, ..Default::default() })]

    #[test]
    fn changed_bytes_give_a_usable_graph_or_an_error_about_the_file(
        format in 0..3_usize,
        changes in prop::collection::vec((any::<Index>(), prop_oneof![any::<u8>(), 0..12_u8, b'0'..=b'9']), 1..4),
    ) {
        let mut bytes = std::mem::take(&mut samples()[format]);
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        let mut copy = Vec::new();
        if open(&bytes).and_then(|dump| dump.redact(&WORKSPACE, Options::default(), false, &mut copy)).is_ok() {
            let nodes = |bytes| read(bytes).ok().map(|graph| graph.node_count());
            prop_assert_eq!(nodes(&copy), nodes(&bytes));
        }
        match read(bytes) {
            Ok(graph) => prop_assert_eq!(everything(&graph).err().map(|error| error.to_string()), None),
            Err(error) => prop_assert!(!matches!(error, Error::Io(_) | Error::Heap(tenure_heap::Error::Scratch { .. })), "{}", error),
        }
    }
}
