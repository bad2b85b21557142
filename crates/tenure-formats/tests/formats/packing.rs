use std::io::Write;

use crate::reading::*;
use crate::{dart, hprof, v8};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

#[test]
fn every_format_is_read_from_many_members_of_either_compression() {
    for plain in [v8::sample(), hprof::sample(), dart::sample()] {
        let expected = everything(&read(&plain).unwrap()).unwrap();
        for pack in [gzip, zstd] {
            let graph = read(plain.chunks(50).flat_map(pack).collect::<Vec<_>>()).unwrap();
            assert_eq!((everything(&graph).unwrap(), graph.about.damage), (expected.clone(), None));
        }
    }
}

#[test]
fn compressed_data_that_stops_short_is_partial_and_corrupt_data_is_refused() {
    for pack in [gzip, zstd] {
        let packed: Vec<_> = hprof::sample().chunks(50).flat_map(pack).collect();
        assert!(read(&packed[..packed.len() - 2]).unwrap().about.damage.is_some());
    }
    let mut packed = gzip(&hprof::sample());
    let checksum = packed.len() - 6;
    packed[checksum] ^= 1;
    assert!(refusal(packed).contains("the compressed data is corrupt"));
}

#[test]
fn other_files_are_refused_by_name() {
    let cases: [(&[u8], &str); 6] = [
        (b"", "the file is empty"),
        (b"\0\x12portable heap dump\0\0\0\x05", "IBM portable heap dump (.phd)"),
        (b"JAVA PROFILE 1.0.1, created Mon", "the text output of the old hprof agent"),
        (br#"{"nodes":[{"id":1,"children":[2]}],"samples":[1],"timeDeltas":[5]}"#, "a CPU profile"),
        (b"\x1b[31mhello", r#"it begins "\x1b[31mhello""#),
        (&gzip(&vec![0; 1 << 20]), "not a heap dump"),
    ];
    for (bytes, words) in cases {
        assert!(refusal(bytes).contains(words), "{}", refusal(bytes));
    }
}

#[test]
fn a_small_file_that_unpacks_without_end_is_stopped() {
    let bomb = [zstd(b"{"), zstd(&vec![b' '; 10_000_000]).repeat(1000)].concat();
    assert!(bomb.len() < 1_000_000);
    let megabytes = |bomb| {
        let why = refusal(bomb);
        assert!(why.contains("2,000 times the packed size"), "{why}");
        let bytes = why.split(" unpack to ").nth(1).unwrap().split(',').next().unwrap();
        bytes.parse::<u64>().unwrap() / 1_000_000
    };
    assert!((100..110).contains(&megabytes(bomb)));
    let zeros = [zstd(b"JAVA PROFILE 1.0.2\0"), zstd(&vec![0; 10_000_000]).repeat(1000)].concat();
    assert!((1000..1010).contains(&megabytes(zeros)));
}
