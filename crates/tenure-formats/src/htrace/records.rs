//! Splits a trace into records.

use std::io::{ErrorKind, Read};

use super::Form;
use crate::Result;

const BUFFER: usize = 1 << 17;

/// How many words follow a tag, or `None` if the form has no such record.
#[inline]
pub const fn words_after(tag: u8, form: Form) -> Option<usize> {
    Some(match (tag, form) {
        (b'h' | b's' | b'{' | b'}', _) | (b'M', Form::Extended) => 0,
        (b'R' | b'O' | b'K' | b'H' | b'z' | b'S', _) => 1,
        (b'r' | b'y' | b'k' | b'T' | b'W' | b'G', Form::Extended) => 1,
        (b'A' | b'B' | b'Z' | b'C' | b'P' | b'L', _) => 2,
        (b'N' | b'Y' | b'V' | b'D', Form::Extended) => 2,
        (b'U', _) | (b'i', Form::Extended) => 3,
        _ => return None,
    })
}

static EXTENDED_WORDS: [Option<u8>; 256] = {
    let (mut table, mut tag) = ([None; 256], 0);
    while tag < table.len() {
        if let Some(count) = words_after(tag as u8, Form::Extended) {
            table[tag] = Some(count as u8);
        }
        tag += 1;
    }
    table
};

pub enum Next {
    Record(u8, [u64; 3]),
    End,
    /// The file stops inside a record.
    Torn,
}

pub struct Records<R> {
    input: R,
    form: Form,
    buffer: Vec<u8>,
    at: usize,
    /// The offset of the buffer's start.
    base: u64,
    /// The offset of the last record.
    pub offset: u64,
}

impl<R: Read> Records<R> {
    pub fn new(input: R, form: Form) -> Self {
        Self { input, form, buffer: Vec::new(), at: 0, base: 0, offset: 0 }
    }

    /// The next record of an extended trace, if it is well formed and far from the buffer's end.
    /// Words past its last mean nothing: reading three spares a branch that cannot be predicted.
    #[inline(always)]
    pub fn next_in_buffer(&mut self) -> Option<(u8, [u64; 3])> {
        let [tag, bytes @ ..] = self.buffer[self.at..].first_chunk::<25>()?;
        let count = EXTENDED_WORDS[usize::from(*tag)]?;
        let word = |n: usize| u64::from_le_bytes(bytes.as_chunks().0[n]);
        self.offset = self.base + self.at as u64;
        self.at += 1 + 8 * usize::from(count);
        Some((*tag, [word(0), word(1), word(2)]))
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Next> {
        self.offset = self.base + self.at as u64;
        let Some(&[tag]) = self.take(1)? else { return Ok(Next::End) };
        let Some(count) = words_after(tag, self.form) else {
            bail_at!(self.offset, "{tag:#04x} is not a record of a heap trace");
        };
        let mut words = [0; 3];
        if self.form == Form::Classic {
            let Some(bytes) = self.take(count * 4)? else { return Ok(Next::Torn) };
            for (word, &b) in words.iter_mut().zip(bytes.as_chunks().0) {
                *word = u32::from_le_bytes(b).into();
            }
        } else {
            let Some(bytes) = self.take(count * 8)? else { return Ok(Next::Torn) };
            for (word, &b) in words.iter_mut().zip(bytes.as_chunks().0) {
                *word = u64::from_le_bytes(b);
            }
        }
        Ok(Next::Record(tag, words))
    }

    /// The next `length` bytes, unless the file ends first.
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<Option<&[u8]>> {
        if self.buffer.len() - self.at < length && !self.refill(length)? {
            return Ok(None);
        }
        self.at += length;
        Ok(Some(&self.buffer[self.at - length..self.at]))
    }

    #[cold]
    fn refill(&mut self, length: usize) -> Result<bool> {
        self.buffer.drain(..self.at);
        self.base += std::mem::take(&mut self.at) as u64;
        match self.input.by_ref().take(length.max(BUFFER) as u64).read_to_end(&mut self.buffer) {
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => Err(error.into()),
            _ => Ok(self.buffer.len() >= length),
        }
    }

    pub fn cut_off(&self) -> Option<String> {
        Some(format!("the trace is cut off at byte {}", self.offset))
    }
}
