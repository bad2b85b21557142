//! The Dart VM's 2012 heap trace, and our extension of it. `docs/trace.md` specifies both.
//!
//! A record is a tag byte and up to three little-endian words: of 4 bytes in the classic form,
//! and of 8 in the extended one, which starts with a signature.

mod classic;
mod extended;
mod heap;
mod records;
mod writer;

use std::io::Read;

use records::Records;
use tenure_recording::Consumer;
pub use writer::{WriteError, Writer};

use crate::Result;

const MAGIC: &[u8; 8] = b"\x89HTRACE\n";
const VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Byte for byte as in 2012. It lacks clearing stores, classes and stacks.
    Classic,
    Extended,
}

impl Form {
    /// Tells a trace by its first few thousand bytes.
    pub fn of(head: &[u8]) -> Option<Self> {
        if head.starts_with(MAGIC) {
            Some(Self::Extended)
        } else {
            classic::is_plausible(head).then_some(Self::Classic)
        }
    }

    /// Delivers a trace's events, and returns what stopped it early, if anything did. Its frees
    /// have no death times: a replay supplies those.
    pub fn read(self, input: impl Read, consumer: &mut impl Consumer) -> Result<Option<String>> {
        let records = Records::new(input, self);
        match self {
            Self::Classic => classic::read(records, consumer),
            Self::Extended => extended::read(records, consumer),
        }
    }
}
