//! `tenure export`.

use std::borrow::Cow;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tenure_formats::htrace::{self, Form, WriteError};
use tenure_report::recording::objects::{ObjectRow, ObjectsAnalysis};

use crate::cli::dump::Reading;
use crate::cli::{Export, ExportFormat};
use crate::error::{Error, Result};
use crate::source::{Source, Wanted};
use crate::text::printable;

const COLUMNS: [&str; 9] =
    ["id", "class", "bytes", "function", "file", "line", "born", "died", "freed"];

pub fn run(args: &Export) -> Result<()> {
    if args.classic && !matches!(args.to, ExportFormat::Htrace) {
        return Err(Error::on("export", &args.source)("--classic goes with --to htrace"));
    }
    let reading = Reading { replay: args.replay, ..Reading::default() };
    let source = Source::open(&args.source, Wanted::Either, &reading)?;
    if args.output == Path::new("-") {
        return write(source, args, io::stdout().lock())?.map_err(Error::Output);
    }
    if fs::canonicalize(&args.output)
        .is_ok_and(|to| fs::canonicalize(&source.path).is_ok_and(|s| s == to))
    {
        return Err(Error::on("write", &args.output)("that is the recording itself"));
    }
    let out = CreatedOnUse { path: &args.output, file: None };
    write(source, args, out)?.map_err(Error::on("write", &args.output))
}

/// The outer error is the source's, and the inner one the output's.
fn write(source: Source, args: &Export, out: impl Write) -> Result<io::Result<()>> {
    match args.to {
        ExportFormat::Csv => write_csv(source, out),
        ExportFormat::Htrace if args.classic => write_trace(source, Form::Classic, out),
        ExportFormat::Htrace => write_trace(source, Form::Extended, out),
    }
}

fn write_trace(source: Source, form: Form, out: impl Write) -> Result<io::Result<()>> {
    let (path, mut writer) = (source.path.clone(), htrace::Writer::new(out, form));
    source.feed(None, &mut writer)?;
    match writer.finish() {
        Ok(()) => Ok(Ok(())),
        Err(WriteError::Io(error)) => Ok(Err(error)),
        Err(refusal) => Err(Error::on("export", &path)(refusal)),
    }
}

fn write_csv(source: Source, out: impl Write) -> Result<io::Result<()>> {
    let mut csv = csv::Writer::from_writer(out);
    let (mut written, mut started) = (Ok(()), false);
    let each_row = ObjectsAnalysis(|row: ObjectRow| {
        if written.is_ok() {
            written = write_row(&mut csv, &row, !std::mem::replace(&mut started, true));
        }
    });
    source.analyse(None, each_row)?;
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
            none => none.insert(crate::output::create_private(self.path)?).write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
