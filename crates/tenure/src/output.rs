//! Results go to standard output, and everything else to standard error.

use std::io::{self, BufWriter, Write};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::progress;
use crate::text::{InertJson, printable};

pub fn json(value: &impl Serialize) -> Result<()> {
    to_stdout(|out| {
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, InertJson))?;
        writeln!(out)
    })
}

/// JSON that is safe on a terminal.
pub fn inert(value: &impl Serialize) -> String {
    let mut json = serde_json::Serializer::with_formatter(Vec::new(), InertJson);
    value.serialize(&mut json).expect("a report is plain data");
    String::from_utf8(json.into_inner()).expect("JSON is text")
}

pub fn text(text: &str) -> Result<()> {
    to_stdout(|out| out.write_all(text.as_bytes()))
}

pub fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    progress::hide();
    let mut out = BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(Error::Output)
}

/// Creates or empties a file. Heaps hold secrets, so a new one is for its owner alone.
#[cfg(unix)]
pub fn create_private(path: &std::path::Path) -> io::Result<std::fs::File> {
    let mut options = std::fs::File::options();
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(true).open(path)
}

/// One line on standard error.
pub fn notice(message: &str) {
    aside(&format!("tenure: {}\n", printable(message)));
}

/// Text on standard error. If that is closed there is nowhere to complain.
pub fn aside(text: &str) {
    progress::hide();
    let _ = io::stderr().write_all(text.as_bytes());
}
