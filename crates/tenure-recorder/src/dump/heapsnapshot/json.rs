//! The two things that a snapshot is made of: flat lists of numbers, and strings.

use std::io::{self, Write};

/// As V8 does. A string's size is in its node.
const MAX_TEXT_LENGTH: usize = 1024;

/// Opens a flat list, with its first record.
pub fn list(out: &mut impl Write, name: &str, first: &[u64]) -> io::Result<()> {
    write!(out, "\"{name}\":[{}", first[0])?;
    numbers(out, &first[1..])
}

/// Writes a further record of the open list.
#[inline]
pub fn numbers(out: &mut impl Write, numbers: &[u64]) -> io::Result<()> {
    let mut digits = itoa::Buffer::new();
    for &number in numbers {
        out.write_all(b",")?;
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
