//! What can be told of a snapshot that Node has written, from its two ends.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// V8's own tables while it takes a snapshot, as measured on Node 20 to 26.
const BYTES_PER_NODE: u64 = 550;
const BYTES_PER_EDGE: u64 = 24;
/// So a heap of the smallest objects needs this many times its size.
const WORST_FACTOR: u64 = 16;
const BEST_FACTOR: u64 = 4;
const FIXED_BYTES: u64 = 32_000_000;

/// Older versions say nothing when a write fails.
pub fn is_whole(snapshot: &Path) -> bool {
    let mut end = Vec::new();
    let read = File::open(snapshot).and_then(|mut file| {
        file.seek(SeekFrom::End(-4))?;
        file.read_to_end(&mut end)
    });
    read.is_ok() && end.trim_ascii_end().ends_with(b"\"]}")
}

/// The memory that a snapshot needs, going by the last one.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    heap: u64,
    /// With a margin, since the heap's objects change.
    factor: u64,
}

impl Cost {
    pub fn after(snapshot: &Path, heap: u64) -> Option<Self> {
        let mut head = Vec::new();
        File::open(snapshot).ok()?.take(4096).read_to_end(&mut head).ok()?;
        let head = String::from_utf8_lossy(&head);
        let count = |key| head.split_once(key)?.1.split([',', '}']).next()?.parse::<u64>().ok();
        let needed =
            count("\"node_count\":")? * BYTES_PER_NODE + count("\"edge_count\":")? * BYTES_PER_EDGE;
        let factor = (needed * 3 / 2).div_ceil(heap.max(1)).clamp(BEST_FACTOR, WORST_FACTOR);
        Some(Self { heap, factor })
    }

    /// What the heap has gained since may be of the smallest objects.
    pub fn of(self, heap: u64) -> u64 {
        let known = heap.min(self.heap);
        known * self.factor + (heap - known) * WORST_FACTOR + FIXED_BYTES
    }
}

/// How much a heap can grow if `spare` bytes must hold the new objects and their part of a snapshot.
pub fn growth_within(spare: u64) -> u64 {
    spare / (WORST_FACTOR + 1)
}
