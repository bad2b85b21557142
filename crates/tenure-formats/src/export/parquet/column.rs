//! One column of the row group at hand: a dictionary page if it is text, and one data page.

use std::io;

use rustc_hash::FxHashMap;

use super::thrift::Thrift::{self, I32, I64, List, Struct, Text};
use super::{Cell, Kind};
use crate::export::varint;

const DATA_PAGE: usize = 0;
const DICTIONARY_PAGE: usize = 2;
const PLAIN: usize = 0;
const RLE: usize = 3;
const RLE_DICTIONARY: usize = 8;
const ZSTD: usize = 6;
const OPTIONAL: usize = 1;
const UTF8: usize = 0;

pub struct Column {
    name: &'static str,
    kind: Kind,
    is_present: Vec<bool>,
    /// Numbers, booleans, or positions in the dictionary.
    values: Vec<u64>,
    positions: FxHashMap<String, u64>,
    /// Each text, after its length.
    pub dictionary: Vec<u8>,
}

impl Column {
    pub fn new(name: &'static str, kind: Kind) -> Self {
        let (is_present, values, positions, dictionary) = Default::default();
        Self { name, kind, is_present, values, positions, dictionary }
    }

    pub fn schema(&self) -> Thrift {
        let mut fields =
            vec![(1, I32(self.kind as usize)), (3, I32(OPTIONAL)), (4, Text(self.name.into()))];
        fields.extend((self.kind == Kind::Text).then_some((6, I32(UTF8))));
        Struct(fields)
    }

    #[inline]
    pub fn push(&mut self, cell: Cell) {
        let value = match cell {
            Cell::Number(number) => number,
            Cell::Text(text) => text.map(|text| self.position(text)),
        };
        self.is_present.push(value.is_some());
        self.values.extend(value);
    }

    fn position(&mut self, text: &str) -> u64 {
        self.positions.get(text).copied().unwrap_or_else(|| {
            self.dictionary.extend((text.len() as u32).to_le_bytes());
            self.dictionary.extend(text.as_bytes());
            self.positions.insert(text.to_owned(), self.positions.len() as u64);
            self.positions.len() as u64 - 1
        })
    }

    /// Empties the column into pages.
    pub fn take(&mut self) -> io::Result<Chunk> {
        let full = std::mem::replace(self, Self::new(self.name, self.kind));
        let mut chunk = Chunk { rows: full.is_present.len(), ..Chunk::default() };
        let mut levels = run_header(chunk.rows);
        levels.extend(bits(&full.is_present));
        let mut page = [&(levels.len() as u32).to_le_bytes()[..], &levels].concat();
        let mut encoding = PLAIN;
        match full.kind {
            Kind::Integer => full.values.iter().for_each(|value| page.extend(value.to_le_bytes())),
            Kind::Boolean => {
                page.extend(bits(&Vec::from_iter(full.values.iter().map(|&v| v != 0))))
            }
            Kind::Text if full.values.is_empty() => {}
            Kind::Text => {
                let header = vec![(1, I32(full.positions.len())), (2, I32(PLAIN))];
                chunk.add_page(DICTIONARY_PAGE, (7, Struct(header)), &full.dictionary)?;
                (chunk.data_offset, encoding) = (chunk.bytes.len() as u64, RLE_DICTIONARY);
                // Whole bytes need no packing, and compress better.
                let width = full.positions.len().ilog2() as usize / 8 + 1;
                page.push(8 * width as u8);
                page.extend(run_header(full.values.len()));
                let end = page.len() + full.values.len().next_multiple_of(8) * width;
                full.values.iter().for_each(|at| page.extend(&at.to_le_bytes()[..width]));
                page.resize(end, 0);
            }
        }
        let header = vec![(1, I32(chunk.rows)), (2, I32(encoding)), (3, I32(RLE)), (4, I32(RLE))];
        chunk.add_page(DATA_PAGE, (5, Struct(header)), &page)?;
        Ok(chunk)
    }

    /// The footer's entry for a chunk that was written at `offset`.
    pub fn describe(&self, chunk: &Chunk, offset: u64) -> Thrift {
        let has_dictionary = chunk.data_offset > 0;
        let encodings = [PLAIN, RLE].into_iter().chain(has_dictionary.then_some(RLE_DICTIONARY));
        let mut fields = vec![
            (1, I32(self.kind as usize)),
            (2, List(encodings.map(I32).collect())),
            (3, List(vec![Text(self.name.into())])),
            (4, I32(ZSTD)),
            (5, I64(chunk.rows as u64)),
            (6, I64(chunk.unpacked)),
            (7, I64(chunk.bytes.len() as u64)),
            (9, I64(offset + chunk.data_offset)),
        ];
        fields.extend(has_dictionary.then_some((11, I64(offset))));
        Struct(vec![(2, I64(offset)), (3, Struct(fields))])
    }
}

#[derive(Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub unpacked: u64,
    rows: usize,
    data_offset: u64,
}

impl Chunk {
    fn add_page(&mut self, kind: usize, header: (u8, Thrift), page: &[u8]) -> io::Result<()> {
        let (packed, start) = (zstd::bulk::compress(page, 1)?, self.bytes.len());
        Struct(vec![(1, I32(kind)), (2, I32(page.len())), (3, I32(packed.len())), header])
            .write(&mut self.bytes);
        self.unpacked += (self.bytes.len() - start + page.len()) as u64;
        self.bytes.extend(packed);
        Ok(())
    }
}

/// Begins one bit-packed run, which counts its values in eights.
fn run_header(count: usize) -> Vec<u8> {
    let mut header = Vec::new();
    varint(&mut header, (count.div_ceil(8) as u64) << 1 | 1);
    header
}

fn bits(flags: &[bool]) -> impl Iterator<Item = u8> {
    flags.chunks(8).map(|eight| eight.iter().rfold(0, |byte, &flag| byte << 1 | u8::from(flag)))
}
