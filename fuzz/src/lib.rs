//! What the targets share: each reads its input and then makes reports, since a file that is
//! read without complaint must also be safe to analyse.

mod dumps;
mod events;

use std::io::Write;

pub use dumps::{WORKSPACE, dump};
pub use events::{Events, report};
use tempfile::NamedTempFile;

pub fn saved(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("there is a temporary folder");
    file.write_all(bytes).expect("it has room");
    file
}

pub fn show(report: &impl serde::Serialize) {
    serde_json::to_writer(std::io::sink(), report).expect("a report is plain data");
}
