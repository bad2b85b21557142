//! A page of the bytes in an array or buffer, or of a long string, in lines.

use itertools::Itertools;
use serde::Serialize;
use tenure_heap::{Bytes, Graph, Node, Result};

use crate::{Page, Selection};

const TEXT_LINE: u64 = 100;
const HEX_LINE: u64 = 16;
/// So many bytes tell whether the rest is text.
const SAMPLE: u64 = 4096;
/// A character that begins on a line may end this far beyond it.
const OVERHANG: u64 = 3;

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "ObjectData")]
pub struct Data {
    /// In bytes. Characters count as UTF-8.
    pub length: u64,
    /// With a filter, a line begins at each match.
    pub lines: Vec<DataLine>,
    pub omitted_lines: u64,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct DataLine {
    pub offset: u64,
    /// Beside `hex`, it has a dot for each byte that is not printable ASCII.
    pub text: String,
    /// Null if the whole reads as text.
    pub hex: Option<String>,
}

impl Data {
    /// `None` for an object with no bytes, and for a string whose `shown` characters are all of it.
    pub(super) fn of(
        graph: &Graph,
        node: Node,
        shown: usize,
        selection: &Selection,
        page: Page,
    ) -> Result<Option<Self>> {
        let mut reader = graph.details.objects(graph);
        let Some(Bytes { part, length, is_text }) = reader.bytes(node, 0..SAMPLE)? else {
            return Ok(None);
        };
        if length == 0 || is_text && length <= shown as u64 && selection.filter.is_none() {
            return Ok(None);
        }
        let is_text = is_text || reads_as_text(&part);
        let width = if is_text { TEXT_LINE } else { HEX_LINE };
        let mut read =
            |range| Ok::<_, tenure_heap::Error>(reader.bytes(node, range)?.map(|it| it.part));
        let (start, bytes, offsets, count) = match &selection.filter {
            Some(filter) => {
                let bytes = read(0..length)?.unwrap_or_default();
                let (offsets, count) = search(&bytes, filter.as_str(), width, page);
                (0, bytes, offsets, count)
            }
            None => {
                let count = length.div_ceil(width);
                let [first, end] = [page.offset, page.end()].map(|line| (line as u64).min(count));
                let bytes = read(first * width..end * width + OVERHANG)?.unwrap_or_default();
                (first * width, bytes, (first..end).map(|line| line * width).collect(), count)
            }
        };
        let line = |&offset: &u64| {
            let rest = bytes.get((offset - start) as usize..).unwrap_or_default();
            if is_text { text_line(offset, rest) } else { hex_line(offset, rest) }
        };
        let lines: Vec<_> = offsets.iter().map(line).collect();
        Ok(Some(Self { length, omitted_lines: count - lines.len() as u64, lines }))
    }
}

/// A buffer's unused end is zeros, and the sample may end within a character.
fn reads_as_text(sample: &[u8]) -> bool {
    let used = &sample[..sample.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let is_utf8 = str::from_utf8(used).err().is_none_or(|error| error.error_len().is_none());
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    !used.is_empty() && is_utf8 && !used.iter().any(is_control)
}

/// The page's matches, and how many there are. One that an earlier line shows is not another.
fn search(bytes: &[u8], pattern: &str, width: u64, page: Page) -> (Vec<u64>, u64) {
    let (mut offsets, mut count, mut shown_until) = (Vec::new(), 0, 0);
    let regex = regex::bytes::Regex::new(pattern);
    for start in regex.iter().flat_map(|regex| regex.find_iter(bytes)).map(|it| it.start() as u64) {
        if start >= shown_until && start < bytes.len() as u64 {
            offsets.extend((page.offset..page.end()).contains(&count).then_some(start));
            (count, shown_until) = (count + 1, start + width);
        }
    }
    (offsets, count as u64)
}

/// The characters that begin in the line.
fn text_line(offset: u64, rest: &[u8]) -> DataLine {
    let boundary = |at: u64| {
        let tail = rest.iter().skip(at as usize).take(OVERHANG as usize);
        rest.len().min(at as usize + tail.take_while(|&&byte| byte & 0xc0 == 0x80).count())
    };
    let text = String::from_utf8_lossy(&rest[boundary(0)..boundary(TEXT_LINE)]).into_owned();
    DataLine { offset, text, hex: None }
}

fn hex_line(offset: u64, rest: &[u8]) -> DataLine {
    let bytes = || rest.iter().take(HEX_LINE as usize);
    let shown = |&byte: &u8| if matches!(byte, b' '..=b'~') { char::from(byte) } else { '.' };
    let hex = bytes().map(|byte| format!("{byte:02x}")).join(" ");
    DataLine { offset, text: bytes().map(shown).collect(), hex: Some(hex) }
}

#[test]
fn lines_of_text_lose_no_character_between_them() {
    let text = "aé€😀".repeat(77) + "b😀".repeat(50).as_str();
    let starts = (0..text.len()).step_by(TEXT_LINE as usize);
    let lines = starts.map(|at| text_line(at as u64, &text.as_bytes()[at..]).text);
    assert_eq!(lines.collect::<String>(), text);
}
