//! Writes flat Parquet tables, a row group at a time. The `parquet` crate would add 25 packages to
//! every build, for the three types and two encodings that we need.
//!
//! ```text
//! "PAR1"  { each column's pages }  footer  footer-length:u4  "PAR1"
//! ```

mod column;
mod thrift;

use std::io::{self, Write};

use column::Column;
use rayon::prelude::*;
use thrift::Thrift::{self, I32, I64, List, Struct, Text};

const MAGIC: &[u8] = b"PAR1";
/// How a file's footer names its writer, before the version.
pub const CREATOR: &str = "tenure version ";
const GROUP_ROWS: u64 = 1 << 17;
/// Keeps a page far below the format's limit of 2 GB, however long the texts are.
const DICTIONARY_BYTES: usize = 1 << 24;

/// A column's type, by Parquet's number for it. Any column may hold nulls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Boolean = 0,
    Integer = 2,
    Text = 6,
}

/// A value or null. A boolean is 0 or 1.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Number(Option<u64>),
    Text(Option<&'a str>),
}

pub struct Table<W> {
    out: W,
    written: u64,
    columns: Vec<Column>,
    groups: Vec<Thrift>,
    rows: u64,
    waiting: u64,
}

impl<W: Write> Table<W> {
    pub fn new(mut out: W, columns: &[(&'static str, Kind)]) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        let columns = columns.iter().map(|&(name, kind)| Column::new(name, kind)).collect();
        Ok(Self {
            out,
            written: MAGIC.len() as u64,
            columns,
            groups: Vec::new(),
            rows: 0,
            waiting: 0,
        })
    }

    /// Adds a row, with a cell of the right kind for each column.
    pub fn row(&mut self, cells: &[Cell]) -> io::Result<()> {
        self.waiting += 1;
        let mut is_full = self.waiting == GROUP_ROWS;
        for (column, &cell) in self.columns.iter_mut().zip(cells) {
            column.push(cell);
            is_full |= column.dictionary.len() > DICTIONARY_BYTES;
        }
        if is_full { self.close_group() } else { Ok(()) }
    }

    fn close_group(&mut self) -> io::Result<()> {
        let chunks: Vec<_> =
            self.columns.par_iter_mut().map(Column::take).collect::<io::Result<_>>()?;
        let mut described = Vec::new();
        for (column, chunk) in self.columns.iter().zip(&chunks) {
            described.push(column.describe(chunk, self.written));
            self.out.write_all(&chunk.bytes)?;
            self.written += chunk.bytes.len() as u64;
        }
        let bytes = chunks.iter().map(|chunk| chunk.unpacked).sum();
        self.groups.push(Struct(vec![
            (1, List(described)),
            (2, I64(bytes)),
            (3, I64(self.waiting)),
        ]));
        self.rows += std::mem::take(&mut self.waiting);
        Ok(())
    }

    /// Ends the file, with these keys and values in its footer.
    pub fn finish(mut self, metadata: &[(&str, String)]) -> io::Result<()> {
        if self.waiting > 0 {
            self.close_group()?;
        }
        let root = Struct(vec![(4, Text("schema".into())), (5, I32(self.columns.len()))]);
        let schema = [root].into_iter().chain(self.columns.iter().map(Column::schema));
        let pair = |(key, value): &(&str, String)| {
            Struct(vec![(1, Text((*key).into())), (2, Text(value.clone()))])
        };
        let mut footer = Vec::new();
        Struct(vec![
            (1, I32(1)),
            (2, List(schema.collect())),
            (3, I64(self.rows)),
            (4, List(self.groups)),
            (5, List(metadata.iter().map(pair).collect())),
            (6, Text([CREATOR, env!("CARGO_PKG_VERSION")].concat())),
        ])
        .write(&mut footer);
        self.out.write_all(&[&footer[..], &(footer.len() as u32).to_le_bytes(), MAGIC].concat())
    }
}
