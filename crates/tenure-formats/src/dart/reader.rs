use encoding_rs::UTF_16LE;

use crate::input::Window;
use crate::text::{latin1, utf16};
use crate::{Error, Input, Result};

pub struct Reader<'a> {
    window: Window<'a>,
    pub at: u64,
}

/// What an object holds besides references.
pub enum Payload<'a> {
    None,
    Null,
    Boolean(bool),
    /// The bits, and how many of them were written.
    Integer(u64, u32),
    Double(f64),
    /// The whole length, the first characters, and whether those are UTF-16.
    Text(u64, &'a [u8], bool),
    Length(u64),
    Name(&'a [u8]),
}

impl Payload<'_> {
    /// Whether it is a string of which the snapshot has only the start.
    pub fn is_cut(&self) -> bool {
        matches!(*self, Self::Text(len, kept, is_wide) if (kept.len() as u64 >> u32::from(is_wide)) < len)
    }

    pub fn text(&self) -> Option<String> {
        match *self {
            Self::Text(_, bytes, true) => Some(utf16(bytes, UTF_16LE)),
            Self::Text(_, bytes, false) => Some(latin1(bytes)),
            Self::Name(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
            _ => None,
        }
    }
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a Input, at: u64, stride: usize) -> Self {
        Self { window: Window::new(input, stride), at }
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.window.get(self.at, 1)?[0];
            self.at += 1;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(Error::at(self.at - 10, "a number runs on for more than ten bytes"))
    }

    fn bytes(&mut self, len: u64) -> Result<&[u8]> {
        let start = self.at;
        self.at = start.saturating_add(len);
        self.window.get(start, len.try_into().unwrap_or(usize::MAX))
    }

    pub fn text(&mut self) -> Result<String> {
        let len = self.number()?;
        Ok(String::from_utf8_lossy(self.bytes(len)?).into_owned())
    }

    pub fn payload(&mut self) -> Result<Payload<'_>> {
        let start = self.at;
        Ok(match self.number()? {
            0 => Payload::None,
            1 => Payload::Null,
            2 => Payload::Boolean(self.number()? != 0),
            3 => Payload::Integer(self.number()?, 7 * (self.at - start - 1) as u32),
            4 => {
                Payload::Double(f64::from_le_bytes(self.bytes(8)?.try_into().expect("eight bytes")))
            }
            tag @ (5 | 6) => {
                let (len, kept) = (self.number()?, self.number()?);
                Payload::Text(len, self.bytes(kept.saturating_mul(tag - 4))?, tag == 6)
            }
            7 => Payload::Length(self.number()?),
            8 => {
                let len = self.number()?;
                Payload::Name(self.bytes(len)?)
            }
            tag => bail_at!(start, "{tag} is not the tag of a Dart object's data"),
        })
    }
}
