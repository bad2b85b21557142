//! Whether Node has written all of a snapshot.

use std::path::Path;

/// Older versions say nothing when a write fails.
pub fn is_whole(snapshot: &Path) -> bool {
    tenure_system::tail(snapshot, 4).is_some_and(|end| end.trim_ascii_end().ends_with(b"\"]}"))
}
