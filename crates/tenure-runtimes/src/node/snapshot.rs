//! What can be told of a snapshot that Node has written, from its two ends.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

/// Older versions say nothing when a write fails.
pub fn is_whole(snapshot: &Path) -> bool {
    let mut end = Vec::new();
    let read = File::open(snapshot).and_then(|mut file| {
        file.seek(SeekFrom::End(-4))?;
        file.read_to_end(&mut end)
    });
    read.is_ok() && end.trim_ascii_end().ends_with(b"\"]}")
}

pub fn nodes_and_edges(snapshot: &Path) -> Option<(u64, u64)> {
    let mut head = Vec::new();
    File::open(snapshot).ok()?.take(4096).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    let count = |key| head.split_once(key)?.1.split([',', '}']).next()?.parse().ok();
    count("\"node_count\":").zip(count("\"edge_count\":"))
}
