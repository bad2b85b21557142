//! What can be told of a snapshot that Node has written, from its two ends.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Older versions say nothing when a write fails.
pub fn is_whole(snapshot: &Path) -> bool {
    tenure_system::tail(snapshot, 4).is_some_and(|end| end.trim_ascii_end().ends_with(b"\"]}"))
}

pub fn nodes_and_edges(snapshot: &Path) -> Option<(u64, u64)> {
    let mut head = Vec::new();
    File::open(snapshot).ok()?.take(4096).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    let count = |key| head.split_once(key)?.1.split([',', '}']).next()?.parse().ok();
    count("\"node_count\":").zip(count("\"edge_count\":"))
}
