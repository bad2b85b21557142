//! Writes records, and fits a classic trace's addresses into 32 bits.

use std::io::{self, BufWriter, Write};

use tenure_recording::Space;

use crate::htrace::Form;

const WINDOW_BITS: u32 = 24;

/// Why a trace could not be written whole.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error("it has no complete heap trace; `tenure record --trace` keeps one")]
    NoTrace,
    #[error("its heap is spread over more than a classic trace's 4 GiB; leave out --classic")]
    TooWide,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub struct Out<W: Write> {
    out: BufWriter<W>,
    pub form: Form,
    /// The 16 MiB windows of the real address space that are in use, in order of first use.
    windows: Vec<u64>,
    /// By window: whether it has held an old object, whose address is 4 less than a young one's.
    held_old: [bool; 1 << (32 - WINDOW_BITS)],
    /// After a failure, nothing more is written.
    pub failure: Option<WriteError>,
}

impl<W: Write> Out<W> {
    pub fn new(out: W, form: Form) -> Self {
        Self {
            out: BufWriter::with_capacity(1 << 16, out),
            form,
            windows: Vec::new(),
            held_old: [false; 1 << (32 - WINDOW_BITS)],
            failure: None,
        }
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        if self.failure.is_none() {
            self.failure = self.out.write_all(bytes).err().map(Into::into);
        }
    }

    #[inline]
    pub fn record(&mut self, tag: u8, words: &[u64]) {
        self.bytes(&[tag]);
        for &word in words {
            match self.form {
                // Only offsets and the names of zones can be wider, and they stay as distinct as they can.
                Form::Classic => self.bytes(&((word ^ word >> 32) as u32).to_le_bytes()),
                Form::Extended => self.bytes(&word.to_le_bytes()),
            }
        }
    }

    /// A record that only the extended form has.
    #[inline]
    pub fn extension(&mut self, tag: u8, words: &[u64]) {
        if self.form == Form::Extended {
            self.record(tag, words);
        }
    }

    /// An address as the file has it. In the classic form, young ones are 4 more than a multiple of 8.
    pub fn address(&mut self, real: u64, space: Space) -> u64 {
        if self.form == Form::Extended {
            return real;
        }
        let window = self.windows.iter().position(|&window| window == real >> WINDOW_BITS);
        let window = window.unwrap_or_else(|| {
            self.windows.push(real >> WINDOW_BITS);
            self.windows.len() - 1
        });
        // The first and last windows stay empty, for null and for the end of a range.
        if window + 2 >= 1 << (32 - WINDOW_BITS) {
            self.failure.get_or_insert(WriteError::TooWide);
            self.windows.pop();
        }
        self.held_old[window] |= space == Space::Old;
        let within = real & ((1 << WINDOW_BITS) - 8);
        (window as u64 + 1) << WINDOW_BITS | within | if space == Space::Young { 4 } else { 0 }
    }

    /// A death range. The classic form needs one for each window in use that it touches.
    pub fn range(&mut self, start: u64, end: u64) {
        if self.form == Form::Extended {
            return self.record(b'L', &[start, end]);
        }
        let parts = self.windows.iter().filter_map(|&window| {
            let (first, last) =
                (window << WINDOW_BITS, ((window + 1) << WINDOW_BITS).wrapping_sub(1));
            (start < end && start <= last && end > first)
                .then(|| (start.max(first), (end - 1).min(last) - start.max(first) + 1))
        });
        for (start, length) in parts.collect::<Vec<_>>() {
            let young = self.address(start, Space::Young);
            let start = young - 4 * u64::from(self.held_old[(young >> WINDOW_BITS) as usize - 1]);
            let window_end = ((start >> WINDOW_BITS) + 1) << WINDOW_BITS;
            self.record(b'L', &[start, (start + length.next_multiple_of(8)).min(window_end)]);
        }
    }

    pub fn finish(mut self) -> Result<(), WriteError> {
        match self.failure {
            Some(failure) => {
                drop(self.out.into_parts());
                Err(failure)
            }
            None => Ok(self.out.flush()?),
        }
    }
}
