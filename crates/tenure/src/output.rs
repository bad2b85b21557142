//! Results go to standard output, and everything else to standard error.

use std::io::{self, BufWriter, Write};
use std::sync::OnceLock;

use serde::Serialize;
use tenure_report::Unmeasured;

use crate::error::{Error, Result};
use crate::progress;
use crate::text::{self, InertJson, printable};

/// The version of every JSON object's layout. It only ever gains fields.
pub const SCHEMA: u32 = 1;

static UNMEASURED: OnceLock<Vec<Unmeasured>> = OnceLock::new();

#[derive(Serialize)]
struct Envelope<'a, T> {
    schema: u32,
    partial: bool,
    unmeasured: &'a [Unmeasured],
    #[serde(flatten)]
    report: &'a T,
}

/// Has every report of this command name what its sources leave out.
pub fn name_in_reports(unmeasured: Vec<Unmeasured>) {
    UNMEASURED.get_or_init(|| unmeasured);
}

/// What [`name_in_reports`] was given.
pub fn unmeasured() -> &'static [Unmeasured] {
    UNMEASURED.get().map_or(&[], Vec::as_slice)
}

/// Prints a report as JSON or, through `render`, as text.
pub fn report<T: Serialize>(
    report: &T,
    json: bool,
    partial: bool,
    render: impl FnOnce(&T) -> String,
) -> Result<()> {
    if !json {
        return text(&(text::unmeasured(unmeasured()) + &render(report)));
    }
    to_stdout(|out| {
        let mut json = serde_json::Serializer::with_formatter(&mut *out, InertJson);
        Envelope { schema: SCHEMA, partial, unmeasured: unmeasured(), report }
            .serialize(&mut json)?;
        writeln!(out)
    })
}

/// The same JSON, for the viewer.
pub fn json<T: Serialize>(report: &T, partial: bool) -> String {
    inert(&Envelope { schema: SCHEMA, partial, unmeasured: unmeasured(), report })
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
