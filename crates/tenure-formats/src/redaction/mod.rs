//! What the three formats share when they write a copy without the program's data.
//!
//! Each writes only what it knows to be harmless, so that a record or key that is new to us is
//! dropped and not passed on.

mod events;
mod names;
mod recorded;
mod shared_values;

use std::io::{self, Read, Write};
use std::ops::Range;

pub use events::{NoEvidence, RecordedClasses, Shareable, Unproven};
pub use names::{
    AlreadyRedacted, CodeNames, StandIns, is_identifier, is_identifier_part, is_one_character,
    keeps_key, stand_in,
};
pub use recorded::{RecordedNames, without_keys};
pub use shared_values::SharedValues;

use crate::input::Window;
use crate::{Error, Input, Result};

/// What every copy has among its first bytes, each format in its own way.
pub const MARK: &str = "redacted by Tenure";
pub const CUT_OFF: Error = Error::Lacks("it is cut off, and only a whole dump can be redacted");

/// What a copy lacks and what it still has, as phrases.
#[derive(Debug)]
pub struct Redacted {
    pub removed: Vec<String>,
    pub kept: Vec<&'static str>,
}

impl Redacted {
    /// For a language whose keys and names may be data. `replaced` of them have stand-ins.
    pub(crate) fn of_dynamic_language(values: String, replaced: u64, all_keys: bool) -> Self {
        let keys = if all_keys { "every key, and other names" } else { "keys and names" };
        let mut kept = vec![
            "the names of classes, functions and variables that are in the code, and scripts' paths",
            "the size of each object, and so the length of each string and array",
            "the type of each value, which keys are equal, and which references lead to one object",
        ];
        let code_keys = "keys that are in the code, and any data that is spelt like one \
            (--all-keys replaces them)";
        kept.splice(1..1, (!all_keys).then_some(code_keys));
        let removed = vec![
            values,
            format!(
                "{keys} that the dump does not show to be code ({replaced} in all), and indexes"
            ),
            "which character, small number or boolean each reference leads to".into(),
        ];
        Self { removed, kept }
    }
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

    pub fn fill(&mut self, byte: u8, count: u64) -> Result<()> {
        io::copy(&mut io::repeat(byte).take(count), self.out).map(drop).map_err(Error::Write)
    }
}
