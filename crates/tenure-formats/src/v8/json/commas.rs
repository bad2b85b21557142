//! The commas in a chunk of an array's text.

use rayon::prelude::*;

use crate::{Error, Input, Result};

const BYTES: u64 = 1 << 16;

pub struct CommaCount {
    /// The offset after it, or that of the array's closing bracket.
    pub end: u64,
    pub is_last: bool,
    pub commas: u64,
    pub last_comma: Option<u64>,
    /// Whether more than white space follows that comma.
    pub has_tail: bool,
}

impl CommaCount {
    /// Up to `count` in a row from `start`, read on all cores. Those after a last one mean nothing.
    pub fn several(input: &Input, start: u64, count: usize) -> Result<Vec<Self>> {
        if start >= input.len() {
            return Err(Error::CutOff { offset: input.len() });
        }
        let starts: Vec<_> = (start..input.len()).step_by(BYTES as usize).take(count).collect();
        let read = |text: &mut Vec<u8>, start: u64| {
            text.resize(BYTES.min(input.len() - start) as usize, 0);
            input.read(start, text).map(|()| Self::of(text, start))
        };
        starts.into_par_iter().with_min_len(16).map_init(Vec::new, read).collect()
    }

    fn of(text: &[u8], start: u64) -> Self {
        let close = memchr::memchr(b']', text);
        let text = &text[..close.unwrap_or(text.len())];
        let last_comma = memchr::memrchr(b',', text);
        Self {
            end: start + text.len() as u64,
            is_last: close.is_some(),
            commas: memchr::memchr_iter(b',', text).count() as u64,
            last_comma: last_comma.map(|comma| start + comma as u64),
            has_tail: !text[last_comma.map_or(0, |comma| comma + 1)..].trim_ascii().is_empty(),
        }
    }
}
