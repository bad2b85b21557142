//! What the three formats share when they write a copy without the program's data.
//!
//! Each writes only what it knows to be harmless, so that a record or key that is new to us is
//! dropped and not passed on.

mod vocabulary;

use std::io::Write;
use std::ops::Range;

pub use vocabulary::Vocabulary;

use crate::input::Window;
use crate::{Error, Input, Result};

pub const CUT_OFF: Error = Error::Lacks("it is cut off, and only a whole dump can be redacted");
pub const KEPT_KEYS: &str =
    "keys that are plain words and seem to be the program's own (--all-keys replaces them)";

/// What a copy lacks and what it still has, as phrases.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Redacted {
    pub removed: Vec<String>,
    pub kept: Vec<&'static str>,
}

/// Writes the copy, in parts that are new and parts that are the original's.
pub struct Copier<'a> {
    window: Window<'a>,
    out: &'a mut dyn Write,
}

impl<'a> Copier<'a> {
    pub fn new(input: &'a Input, out: &'a mut dyn Write) -> Self {
        Self { window: Window::new(input, 1 << 18), out }
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytes).map_err(Error::Write)
    }

    pub fn copy(&mut self, mut range: Range<u64>) -> Result<()> {
        while range.start < range.end {
            let bytes = self.window.at_least(range.start, 1)?;
            let bytes = &bytes[..(range.end - range.start).min(bytes.len() as u64) as usize];
            self.out.write_all(bytes).map_err(Error::Write)?;
            range.start += bytes.len() as u64;
        }
        Ok(())
    }

    pub fn fill(&mut self, byte: u8, mut count: u64) -> Result<()> {
        let block = [byte; 256];
        while count > 0 {
            let len = count.min(block.len() as u64);
            self.put(&block[..len as usize])?;
            count -= len;
        }
        Ok(())
    }
}
