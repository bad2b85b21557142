//! A flat array of integers that stands for rows of a fixed width.
//!
//! A quick first pass counts commas. That gives the exact number of rows, and tells each block of
//! text which rows it holds, so that all cores can parse straight into the final columns.

use std::ops::Range;

use rayon::prelude::*;
use tenure_heap::Workspace;

use super::commas::CommaCount;
use super::integers::{self, MARGIN};
use super::reader::{Reader, unexpected};
use crate::input::Window;
use crate::{Error, Input, Result};

const MAX_AT_ONCE: usize = 256;

/// Where an array is in the file.
#[derive(Default)]
pub struct Table {
    /// Offsets at which a number may begin, with the count of numbers before each.
    marks: Vec<(u64, u64)>,
    /// The offset of the last number's comma or bracket, and the count of numbers.
    end: (u64, u64),
    /// The closing bracket was seen.
    pub is_whole: bool,
}

/// Some rows of a table.
pub struct Block<'a> {
    /// The index of the first.
    pub first_row: usize,
    /// Their values, end to end.
    pub values: &'a [u64],
    start: u64,
    text: &'a [u8],
}

#[derive(Default)]
struct Buffers {
    padded: Vec<u8>,
    room: Vec<u64>,
}

impl Block<'_> {
    /// An error about `values[index]`.
    #[cold]
    pub fn fault(&self, index: usize, problem: String) -> Error {
        let comma = index.checked_sub(1).and_then(|n| memchr::memchr_iter(b',', self.text).nth(n));
        let rest = self.text[comma.map_or(0, |comma| comma + 1)..].trim_ascii_start();
        Error::at(self.start + (self.text.len() - rest.len()) as u64, problem)
    }
}

impl Table {
    /// Passes over the array. If the file ends first, `self` covers the numbers that are complete.
    pub fn scan(&mut self, workspace: &Workspace, reader: &mut Reader) -> Result<()> {
        reader.expect(b'[')?;
        *self = Self { marks: vec![(reader.at, 0)], end: (reader.at, 0), is_whole: false };
        let (input, mut has_tail, mut at_once) = (reader.input, false, 1);
        loop {
            // More and more at once, so that a short array does not pay for what lies beyond it.
            for chunk in CommaCount::several(input, reader.at, at_once)? {
                if let Some(comma) = chunk.last_comma {
                    self.end = (comma, self.end.1 + chunk.commas);
                    self.marks.push((comma + 1, self.end.1));
                    has_tail = false;
                }
                has_tail |= chunk.has_tail;
                workspace.advance(chunk.end - reader.at);
                reader.at = chunk.end;
                if chunk.is_last {
                    if has_tail {
                        self.end = (reader.at, self.end.1 + 1);
                    }
                    self.is_whole = true;
                    return reader.expect(b']');
                }
            }
            at_once = (at_once * 2).min(MAX_AT_ONCE);
        }
    }

    /// Where the array begins.
    pub fn offset(&self) -> u64 {
        self.marks.first().map_or(0, |mark| mark.0)
    }

    /// How many bytes it takes.
    pub fn byte_len(&self) -> u64 {
        self.end.0 - self.offset()
    }

    /// How many complete rows it has. A whole array must have no numbers left over.
    pub fn rows(&self, name: &str, width: usize) -> Result<u64> {
        let count = self.end.1;
        if self.is_whole && !count.is_multiple_of(width as u64) {
            bail_at!(
                self.end.0,
                "\"{name}\" has {count} numbers, which is no multiple of its {width} fields"
            );
        }
        Ok(count / width as u64)
    }

    /// How many rows each block has.
    pub fn block_lengths(&self, width: usize) -> impl Iterator<Item = usize> {
        (0..self.marks.len()).map(move |block| self.block_rows(block, width).len())
    }

    /// A block has the rows that begin between its mark and the next.
    fn block_rows(&self, block: usize, width: usize) -> Range<usize> {
        let all = self.end.1 as usize / width;
        let row =
            |at: usize| self.marks.get(at).map_or(all, |m| (m.1 as usize).div_ceil(width).min(all));
        row(block)..row(block + 1)
    }

    /// Calls `visit` on all cores with each block and its item of `parts`. Of several errors the
    /// first in the file is returned.
    pub fn parse<P: Send, T: Send>(
        &self,
        workspace: &Workspace,
        input: &Input,
        width: usize,
        parts: Vec<P>,
        visit: impl Fn(&Block, P) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let blocks = parts.into_par_iter().enumerate().with_min_len(16);
        let results = blocks.map_init(Buffers::default, |buffers, (index, part)| {
            let block = self.block(input, width, index, buffers)?;
            workspace.advance(block.text.len() as u64);
            visit(&block, part)
        });
        results.collect::<Vec<_>>().into_iter().collect()
    }

    /// What `visit` makes of each of `rows`, parsing only the blocks that hold them.
    pub fn pick<T: Send>(
        &self,
        input: &Input,
        width: usize,
        rows: &[usize],
        visit: impl Fn(&[u64]) -> T + Sync,
    ) -> Result<Vec<T>> {
        let block_of = |row| self.marks.partition_point(|mark| mark.1 <= (row * width) as u64) - 1;
        let mut wanted: Vec<_> =
            rows.iter().enumerate().map(|(at, &row)| (block_of(row), at)).collect();
        wanted.sort_unstable();
        let groups =
            wanted.par_chunk_by(|a, b| a.0 == b.0).map_init(Buffers::default, |buffers, group| {
                let block = self.block(input, width, group[0].0, buffers)?;
                let values =
                    |at: usize| &block.values[(rows[at] - block.first_row) * width..][..width];
                Ok(group.iter().map(|&(_, at)| (at, visit(values(at)))).collect())
            });
        let mut found: Vec<_> =
            groups.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten().collect();
        found.sort_unstable_by_key(|&(at, _)| at);
        Ok(found.into_iter().map(|(_, value)| value).collect())
    }

    /// Calls `visit` with each block, in order.
    pub fn in_order(
        &self,
        input: &Input,
        width: usize,
        mut visit: impl FnMut(&Block) -> Result<()>,
    ) -> Result<()> {
        let mut buffers = Buffers::default();
        (0..self.marks.len())
            .try_for_each(|at| visit(&self.block(input, width, at, &mut buffers)?))
    }

    fn block<'a>(
        &self,
        input: &Input,
        width: usize,
        index: usize,
        buffers: &'a mut Buffers,
    ) -> Result<Block<'a>> {
        let (rows, Buffers { padded, room }) = (self.block_rows(index, width), buffers);
        let (mut start, mut end) = (0, 0);
        if !rows.is_empty() {
            start = self.locate(input, index, rows.start * width)?;
            end = self.locate(input, index + 1, rows.end * width)?;
        }
        let len = (end - start) as usize;
        padded.resize(MARGIN + len, b' ');
        input.read(start, &mut padded[MARGIN..])?;
        // The last number ends at a bracket.
        padded[MARGIN..].last_mut().into_iter().for_each(|last| *last = b',');
        integers::pad(padded);
        let text = &padded[MARGIN..];
        let values = integers::parse(padded, room)
            .map_err(|at| unexpected(start + at as u64, "whole numbers and commas", text[at]))?;
        if values.len() != rows.len() * width {
            return Err(Error::changed(start));
        }
        Ok(Block { first_row: rows.start, values, start, text: &text[..len] })
    }

    /// The offset just past the comma before number `index`, which lies near mark `near`.
    fn locate(&self, input: &Input, near: usize, index: usize) -> Result<u64> {
        if index as u64 == self.end.1 {
            return Ok(self.end.0 + 1);
        }
        let before = self.marks.iter().take(near + 1).rfind(|mark| mark.1 <= index as u64);
        let &(mut at, mut passed) = before.expect("the first mark has no numbers before it");
        let mut window = Window::new(input, 256);
        while passed < index as u64 {
            let bytes = window.at_least(at, 1)?;
            let comma = memchr::memchr(b',', bytes);
            at += comma.map_or(bytes.len(), |comma| comma + 1) as u64;
            passed += u64::from(comma.is_some());
        }
        Ok(at)
    }
}
