//! The kernel's files with a key and a value on each line.

use std::path::Path;

pub fn kilobytes(file: &Path, key: &str) -> Option<u64> {
    Some(number(file, key)? * 1024)
}

pub fn number(file: &Path, key: &str) -> Option<u64> {
    word(file, key)?.parse().ok()
}

/// The word after `key` at the start of a line.
pub fn word(file: &Path, key: &str) -> Option<String> {
    word_in(&String::from_utf8_lossy(&std::fs::read(file).ok()?), key).map(String::from)
}

pub fn number_in(text: &str, key: &str) -> Option<u64> {
    word_in(text, key)?.parse().ok()
}

fn word_in<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()
}
