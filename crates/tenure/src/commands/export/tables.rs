//! The rest of a dump's tables in Parquet, with the rows that `query` has.

use std::io::{self, Write};

use tenure_engine::LoadedDump;
use tenure_engine::sql::Cell;
use tenure_engine::sql::schema::{self, Schema, Type};
use tenure_formats::export::parquet::{self, Kind, Table};

use crate::error::Result;

/// Each with the columns that have the program's data. `None` if it has nothing else of use.
pub const TABLES: [(&Schema, Option<&[&str]>); 7] = [
    (&schema::CLASSES, Some(&[])),
    (&schema::ENTRIES, Some(&["key_text", "value_text"])),
    (&schema::THREADS, Some(&["name"])),
    (&schema::FRAMES, Some(&[])),
    (&schema::LOCALS, Some(&[])),
    (&schema::FIELDS, None),
    (&schema::STRINGS, None),
];

pub fn columns(schema: &Schema) -> Vec<(&'static str, Kind)> {
    let kind = |kind| match kind {
        Type::Id | Type::Integer => Kind::Integer,
        Type::Boolean => Kind::Boolean,
        Type::Text | Type::Spelt => Kind::Text,
    };
    schema.columns.iter().map(|&(name, of)| (name, kind(of))).collect()
}

/// The `hidden` columns are null. `None` hides every row, and still replaces an earlier export's.
pub fn write(
    heap: &LoadedDump,
    schema: &Schema,
    hidden: Option<&[&str]>,
    metadata: &[(&str, String)],
    out: impl Write,
) -> Result<io::Result<()>> {
    let mut table = match Table::new(out, &columns(schema)) {
        Ok(table) => table,
        Err(error) => return Ok(Err(error)),
    };
    let write = |cells: &[Cell]| table.row(&Vec::from_iter(cells.iter().map(convert)));
    let written = match hidden {
        Some(hidden) => heap.each_row(schema, |column| !hidden.contains(&column), write)?,
        None => Ok(()),
    };
    Ok(written.and_then(|()| table.finish(metadata)))
}

fn convert<'a>(cell: &'a Cell) -> parquet::Cell<'a> {
    match *cell {
        Cell::Text(ref text) => parquet::Cell::Text(Some(text)),
        Cell::Boolean(value) => parquet::Cell::Number(Some(value.into())),
        Cell::Integer(number) => parquet::Cell::Number(Some(number as u64)),
        // No table has a column of reals.
        Cell::Null | Cell::Real(_) => parquet::Cell::Number(None),
    }
}
