//! Numbers and text.

use crate::Fault;

/// Names are cut to this many bytes, which keeps every record far below the chunk limit.
const MAX_TEXT: usize = 4096;

/// No real count, size or time comes near this, and the bound leaves room to add them.
const MAX_QUANTITY: u64 = (1 << 48) - 1;

pub trait Put {
    fn byte(&mut self, byte: u8);

    #[inline(always)]
    fn number(&mut self, mut n: u64) {
        while n >= 0x80 {
            self.byte(n as u8 | 0x80);
            n >>= 7;
        }
        self.byte(n as u8);
    }

    fn text(&mut self, text: &str) {
        let end = (0..=text.len().min(MAX_TEXT)).rfind(|&end| text.is_char_boundary(end));
        let text = &text[..end.unwrap_or(0)];
        self.number(text.len() as u64);
        text.bytes().for_each(|byte| self.byte(byte));
    }

    /// A count, size or time. One that a reader would refuse, and all after it, is made the largest.
    #[inline(always)]
    fn quantity(&mut self, n: u64) {
        self.number(n.min(MAX_QUANTITY));
    }

    /// A difference that may have wrapped, zigzagged so that small ones of either sign stay short.
    #[inline(always)]
    fn difference(&mut self, to: u64, from: u64) {
        let difference = to.wrapping_sub(from) as i64;
        self.number((difference << 1 ^ difference >> 63) as u64);
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn byte(&mut self, byte: u8) {
        self.push(byte);
    }
}

pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, Fault> {
        let mut n = 0;
        for shift in (0..64).step_by(7) {
            let Some((&byte, rest)) = self.0.split_first() else {
                return Err(Fault::ShortRecord);
            };
            self.0 = rest;
            n |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(n);
            }
        }
        Err(Fault::Impossible("number"))
    }

    #[inline(always)]
    pub fn difference(&mut self, from: u64) -> Result<u64, Fault> {
        let n = self.number()?;
        Ok(from.wrapping_add(n >> 1 ^ (n & 1).wrapping_neg()))
    }

    /// A count, size or time.
    #[inline(always)]
    pub fn quantity(&mut self) -> Result<u64, Fault> {
        let n = self.number()?;
        if n <= MAX_QUANTITY { Ok(n) } else { Err(Fault::Impossible("size")) }
    }

    /// A length, and that many bytes.
    pub fn bytes(&mut self) -> Result<&'a [u8], Fault> {
        let length = usize::try_from(self.number()?).unwrap_or(usize::MAX);
        let (bytes, rest) = self.0.split_at_checked(length).ok_or(Fault::ShortRecord)?;
        self.0 = rest;
        Ok(bytes)
    }

    pub fn text(&mut self) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }
}
