//! A recording's objects, for a spreadsheet.

use std::borrow::Cow;
use std::io::{self, Write};

use tenure_engine::Source;
use tenure_report::recording::objects::ObjectRow;

use crate::error::Result;
use crate::text::printable;

/// The last is there only if a row can stand for several objects.
pub const COLUMNS: [&str; 10] =
    ["id", "class", "bytes", "function", "file", "line", "born", "died", "freed", "count"];

pub fn write(source: Source, out: impl Write) -> Result<io::Result<()>> {
    let (mut csv, mut started) = (csv::Writer::from_writer(out), false);
    let written = super::each_object(source, |row| {
        if !std::mem::replace(&mut started, true) {
            csv.write_record(&COLUMNS[..9 + usize::from(row.is_weighed)]).map_err(plain)?;
        }
        write_row(&mut csv, &row).map_err(plain)
    })?;
    Ok(written.and_then(|_| {
        if !started {
            csv.write_record(&COLUMNS[..9]).map_err(plain)?;
        }
        csv.flush()
    }))
}

/// So that a closed pipe is known for one.
fn plain(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn write_row(csv: &mut csv::Writer<impl Write>, row: &ObjectRow) -> csv::Result<()> {
    let ObjectRow { id, class, bytes, function, file, line, born, died, freed, count, .. } = *row;
    let start = (id, inert(class), bytes, inert(function), file.map(inert), line, born);
    match (row.is_weighed, row.alive) {
        // An empty cell would say that it is alive.
        (true, None) => csv.serialize((start, "unknown", "unknown", count)),
        (true, Some(_)) => csv.serialize((start, died, freed, count)),
        (false, _) => csv.serialize((start, died, freed)),
    }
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
