use super::Input;
use crate::{Error, Result};

/// One thread's view of part of a file, which moves when asked for bytes outside it.
pub struct Window<'a> {
    input: &'a Input,
    start: u64,
    bytes: Vec<u8>,
    stride: usize,
}

impl<'a> Window<'a> {
    /// Each move reads at least `stride` bytes.
    pub fn new(input: &'a Input, stride: usize) -> Self {
        Self { input, start: 0, bytes: Vec::new(), stride }
    }

    /// Exactly `len` bytes from `offset`, or [`Error::CutOff`].
    #[inline]
    pub fn get(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        Ok(&self.at_least(offset, len)?[..len])
    }

    /// All that is at hand from `offset`: at least `len` bytes, or [`Error::CutOff`].
    #[inline]
    pub fn at_least(&mut self, offset: u64, len: usize) -> Result<&[u8]> {
        if offset < self.start
            || offset.saturating_add(len as u64) > self.start + self.bytes.len() as u64
        {
            self.slide(offset, len)?;
        }
        Ok(&self.bytes[(offset - self.start) as usize..])
    }

    /// What is at hand from `offset` without reading, which may be nothing.
    #[inline]
    pub fn at_hand(&self, offset: u64) -> &[u8] {
        let skipped = offset.checked_sub(self.start).and_then(|bytes| usize::try_from(bytes).ok());
        skipped.and_then(|at| self.bytes.get(at..)).unwrap_or_default()
    }

    #[cold]
    fn slide(&mut self, offset: u64, len: usize) -> Result<()> {
        let left = self.input.len().checked_sub(offset).filter(|&left| left >= len as u64);
        let left = left.ok_or(Error::CutOff { offset: self.input.len() })?;
        self.bytes.resize(left.min(len.max(self.stride) as u64) as usize, 0);
        self.start = offset;
        self.input.read(offset, &mut self.bytes)
    }
}
