//! `tenure export`.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tenure_report::recording::objects::{ObjectRow, ObjectsAnalysis};

use crate::cli::{Export, ExportFormat};
use crate::error::{Error, Result};
use crate::source::{analyse, recording_in};
use crate::text::printable;

const COLUMNS: [&str; 9] =
    ["id", "class", "bytes", "function", "file", "line", "born", "died", "freed"];

pub fn run(args: &Export) -> Result<()> {
    let ExportFormat::Csv = args.to;
    let source = recording_in(&args.source)?;
    if args.output == Path::new("-") {
        return write_csv(&source, io::stdout().lock())?.map_err(Error::Output);
    }
    if fs::canonicalize(&args.output)
        .is_ok_and(|to| fs::canonicalize(&source).is_ok_and(|s| s == to))
    {
        return Err(Error::on("write", &args.output)("that is the recording itself"));
    }
    let out = CreatedOnUse { path: &args.output, file: None };
    write_csv(&source, out)?.map_err(Error::on("write", &args.output))
}

/// The outer error is the source's, and the inner one the output's.
fn write_csv(source: &Path, out: impl Write) -> Result<io::Result<()>> {
    let mut csv = csv::Writer::from_writer(out);
    let (mut written, mut started) = (Ok(()), false);
    let each_row = ObjectsAnalysis(|row: ObjectRow| {
        if written.is_ok() {
            written = write_row(&mut csv, &row, !std::mem::replace(&mut started, true));
        }
    });
    analyse(source, each_row)?;
    if !started {
        written = csv.write_record(COLUMNS);
    }
    let written = written.map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    });
    Ok(written.and_then(|()| csv.flush()))
}

fn write_row(csv: &mut csv::Writer<impl Write>, row: &ObjectRow, first: bool) -> csv::Result<()> {
    if first {
        csv.write_record(COLUMNS)?;
    }
    let ObjectRow { id, class, bytes, function, file, line, born, died, freed } = *row;
    let (class, function, file) = (inert(class), inert(function), file.map(inert));
    csv.serialize((id, class, bytes, function, file, line, born, died, freed))
}

/// A spreadsheet would run a cell that starts with one of these, unless a quote comes first.
fn inert(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text
    }
}

/// So that a source which cannot be read leaves an existing file as it was.
struct CreatedOnUse<'a> {
    path: &'a Path,
    file: Option<fs::File>,
}

impl Write for CreatedOnUse<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.file {
            _ if bytes.is_empty() => Ok(0),
            Some(file) => file.write(bytes),
            none => none.insert(fs::File::create(self.path)?).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
