//! The format's numbers and strings. Each read gives `None` if the bytes do not hold one.

use crate::text::latin1;

/// No name needs more. Many frames may share one, so a longer one would multiply.
const MAX_TEXT_BYTES: usize = 512;

#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

/// A string as it is stored.
pub enum Text<'a> {
    Null,
    /// Its key in the pool of strings.
    Constant(u64),
    Utf8(&'a [u8]),
    /// A number for each unit.
    Utf16(&'a [u8]),
    Latin1(&'a [u8]),
}

impl<'a> Cursor<'a> {
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    /// Seven bits to a byte, the lowest first, except that a ninth byte has eight.
    #[inline]
    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..56).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        Some(number | u64::from(self.byte()?) << 56)
    }

    /// Of things that follow, each of which takes at least a byte.
    pub fn count(&mut self) -> Option<usize> {
        usize::try_from(self.number()?).ok().filter(|&count| count <= self.0.len())
    }

    pub fn text(&mut self) -> Option<Text<'a>> {
        Some(match self.byte()? {
            0 => Text::Null,
            1 => Text::Utf8(&[]),
            2 => Text::Constant(self.number()?),
            3 => Text::Utf8(self.counted_bytes()?),
            4 => {
                let (units, all) = (self.count()?, self.0);
                (0..units).try_for_each(|_| self.number().map(drop))?;
                Text::Utf16(&all[..all.len() - self.0.len()])
            }
            5 => Text::Latin1(self.counted_bytes()?),
            _ => return None,
        })
    }

    fn counted_bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.count()?;
        self.take(len)
    }
}

impl Text<'_> {
    /// `None` unless the characters are here.
    pub fn decode(&self) -> Option<String> {
        let (Self::Utf8(bytes) | Self::Utf16(bytes) | Self::Latin1(bytes)) = self else {
            return None;
        };
        let bytes = &bytes[..bytes.len().min(MAX_TEXT_BYTES)];
        Some(match self {
            Self::Latin1(_) => latin1(bytes),
            Self::Utf16(_) => {
                let mut units = Cursor(bytes);
                let units = std::iter::from_fn(|| Some(units.number()? as u16));
                String::from_utf16_lossy(&Vec::from_iter(units))
            }
            // The JVM writes its symbols as class files have them.
            _ => cesu8::from_java_cesu8(bytes)
                .unwrap_or_else(|_| String::from_utf8_lossy(bytes))
                .into_owned(),
        })
    }
}

#[test]
fn numbers_and_strings_are_read_in_each_encoding() {
    assert_eq!(Cursor(&[0x85, 0x80, 0x80, 0]).number(), Some(5));
    assert_eq!(Cursor(&[0xff; 9]).number(), Some(u64::MAX));
    assert_eq!(Cursor(&[0xff; 8]).number(), None);
    let text = |bytes: &[u8]| Cursor(bytes).text()?.decode();
    assert_eq!(text(&[5, 2, b'a', 0xe9]).unwrap(), "aé");
    assert_eq!(text(&[4, 2, 0xbd, 0xb0, 0x03, 0x80, 0xbc, 0x03]).unwrap(), "😀");
    assert_eq!(text(&[3, 6, 0xed, 0xa0, 0xbd, 0xed, 0xb8, 0x80]).unwrap(), "😀");
    assert_eq!(text(&[3, 0xff, 0xff, 0xff, 0x7f, b'a']), None);
}
