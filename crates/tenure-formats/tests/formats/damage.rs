use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tenure_formats::Error;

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
        match read(bytes) {
            Ok(graph) => prop_assert_eq!(everything(&graph).err().map(|error| error.to_string()), None),
            Err(error) => prop_assert!(!matches!(error, Error::Io(_) | Error::Heap(tenure_heap::Error::Scratch { .. })), "{}", error),
        }
    }
}
