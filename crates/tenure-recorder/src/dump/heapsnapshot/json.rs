//! The two things that a snapshot is made of: flat lists of numbers, and strings.

use std::io::{self, Write};

/// As V8 does. A string's size is in its node.
const MAX_TEXT_LENGTH: usize = 1024;

/// Writes a record of a flat list. `first` is whether the list is still empty.
#[inline]
pub fn numbers(out: &mut impl Write, first: &mut bool, numbers: &[u64]) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for &number in numbers {
        if !std::mem::take(first) {
            out.write_all(b",")?;
        }
        out.write_all(digits.format(number).as_bytes())?;
    }
    out.write_all(b"\n")
}

/// Writes a comma and a string, in ASCII alone.
pub fn string(out: &mut impl Write, text: &[u8]) -> io::Result<()> {
    let text = &text[..text.len().min(MAX_TEXT_LENGTH)];
    let plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\';
    out.write_all(b",\n\"")?;
    if text.iter().all(|&byte| plain(byte)) {
        out.write_all(text)?;
    } else {
        for unit in String::from_utf8_lossy(text).encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if plain(byte) => out.write_all(&[byte])?,
                _ => write!(out, "\\u{unit:04x}")?,
            }
        }
    }
    out.write_all(b"\"")
}
