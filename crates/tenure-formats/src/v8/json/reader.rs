use crate::input::Window;
use crate::{Error, Input, Result};

/// Each call in a profile takes two levels, and V8's stacks end after some ten thousand.
const MAX_DEPTH: u64 = 100_000;

/// Reads JSON a token at a time. The end of the file is [`Error::CutOff`].
pub struct Reader<'a> {
    pub(super) input: &'a Input,
    window: Window<'a>,
    /// The offset of the next byte.
    pub at: u64,
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a Input, at: u64) -> Self {
        Self { input, window: Window::new(input, 1 << 16), at }
    }

    /// The next byte that is not white space, which is left unread.
    #[inline]
    pub fn peek(&mut self) -> Result<u8> {
        loop {
            let byte = self.window.get(self.at, 1)?[0];
            if !byte.is_ascii_whitespace() {
                return Ok(byte);
            }
            self.at += 1;
        }
    }

    /// Reads `wanted` if it comes next.
    #[inline]
    pub fn accept(&mut self, wanted: u8) -> Result<bool> {
        let found = self.peek()? == wanted;
        self.at += u64::from(found);
        Ok(found)
    }

    #[inline]
    pub fn expect(&mut self, wanted: u8) -> Result<()> {
        if self.accept(wanted)? {
            return Ok(());
        }
        let found = self.peek()?;
        Err(unexpected(self.at, &format!("'{}'", char::from(wanted)), found))
    }

    /// Moves to the next item of an array or object, or else past its `close`.
    #[inline]
    pub fn next_item(&mut self, close: u8, is_first: bool) -> Result<bool> {
        if self.accept(close)? {
            return Ok(false);
        }
        if !is_first {
            self.expect(b',')?;
        }
        Ok(true)
    }

    /// Whether an array of objects comes next, which is left unread.
    pub fn holds_objects(&mut self) -> Result<bool> {
        let start = self.at;
        let found = self.accept(b'[')? && self.peek()? == b'{';
        self.at = start;
        Ok(found)
    }

    /// Reads a key and its colon.
    pub fn key(&mut self, text: &mut Vec<u8>) -> Result<()> {
        self.string(text)?;
        self.expect(b':')
    }

    /// Reads a string into `text`. A lone surrogate becomes U+FFFD.
    pub fn string(&mut self, text: &mut Vec<u8>) -> Result<()> {
        self.expect(b'"')?;
        text.clear();
        loop {
            let bytes = self.window.at_least(self.at, 1)?;
            let plain = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
            text.extend_from_slice(&bytes[..plain]);
            self.at += plain as u64;
            match bytes.get(plain) {
                Some(b'"') => break,
                Some(_) => {
                    text.extend_from_slice(self.escape()?.encode_utf8(&mut [0; 4]).as_bytes())
                }
                None => {}
            }
        }
        self.at += 1;
        Ok(())
    }

    fn escape(&mut self) -> Result<char> {
        let simple = match self.window.get(self.at, 2)?[1] {
            b'u' => return self.unicode_escape(),
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            same @ (b'"' | b'\\' | b'/') => same,
            other => return Err(unexpected(self.at + 1, "an escape", other)),
        };
        self.at += 2;
        Ok(char::from(simple))
    }

    fn unicode_escape(&mut self) -> Result<char> {
        let unit = |escape: &[u8]| {
            let digits = std::str::from_utf8(escape.strip_prefix(b"\\u")?).ok()?;
            u16::from_str_radix(digits, 16).ok()
        };
        let first = unit(self.window.get(self.at, 6)?);
        let first = first.ok_or_else(|| Error::at(self.at, "\\u needs four hexadecimal digits"))?;
        let second = self.window.get(self.at + 6, 6).ok().and_then(unit);
        let decoded = char::decode_utf16([first].into_iter().chain(second)).next();
        let decoded = decoded.and_then(|unit| unit.ok()).unwrap_or(char::REPLACEMENT_CHARACTER);
        self.at += 6 * decoded.len_utf16() as u64;
        Ok(decoded)
    }

    /// Reads a number, without its fraction.
    pub fn integer(&mut self) -> Result<i64> {
        let first = self.peek()?;
        let (start, len) = (self.at, self.word()?);
        let text = std::str::from_utf8(self.window.get(start, len)?).unwrap_or_default();
        let value =
            text.parse().ok().or_else(|| text.parse::<f64>().ok().map(|value| value as i64));
        value.ok_or_else(|| unexpected(start, "a number", first))
    }

    /// Reads a flat array of numbers.
    pub fn integers(&mut self) -> Result<Vec<i64>> {
        self.expect(b'[')?;
        let mut values = Vec::new();
        while self.next_item(b']', values.is_empty())? {
            values.push(self.integer()?);
        }
        Ok(values)
    }

    /// Passes a number or keyword, and returns its length.
    fn word(&mut self) -> Result<usize> {
        let start = self.at;
        while matches!(self.window.get(self.at, 1)?[0], b'0'..=b'9' | b'a'..=b'z' | b'E' | b'+' | b'-' | b'.')
        {
            self.at += 1;
        }
        Ok((self.at - start) as usize)
    }

    /// Passes any value, checking little more than that its brackets and quotes close.
    pub fn skip(&mut self) -> Result<()> {
        let (mut depth, mut text) = (0_u64, Vec::new());
        loop {
            match self.peek()? {
                b'"' => self.string(&mut text)?,
                b'[' | b'{' if depth == MAX_DEPTH => {
                    bail_at!(self.at, "the JSON nests more than {MAX_DEPTH} levels deep")
                }
                b'[' | b'{' => (depth, self.at) = (depth + 1, self.at + 1),
                b']' | b'}' if depth > 0 => (depth, self.at) = (depth - 1, self.at + 1),
                b',' | b':' if depth > 0 => self.at += 1,
                other if self.word()? == 0 => return Err(unexpected(self.at, "a value", other)),
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// The text of the next value, unless it is longer than `limit`.
    pub fn raw(&mut self, limit: u64) -> Result<&[u8]> {
        let start = self.at;
        self.skip()?;
        if self.at - start > limit {
            bail_at!(start, "this value is longer than the limit of {limit} bytes");
        }
        self.window.get(start, (self.at - start) as usize)
    }
}

pub(super) fn unexpected(offset: u64, wanted: &str, found: u8) -> Error {
    Error::at(
        offset,
        format!("expected {wanted} in the JSON, and found '{}'", found.escape_ascii()),
    )
}
