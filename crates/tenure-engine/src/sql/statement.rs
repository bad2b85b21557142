//! Where a statement begins and ends, for a front end that reads lines.
#![allow(unsafe_code)]

use std::ffi::CString;

/// Whether it is worth waiting for more lines after one that begins with this word.
pub fn begins_statement(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    ["select", "with", "values", "explain", "/*"].iter().any(|start| word.starts_with(start))
}

/// Whether it ends with a semicolon that is in no string or comment.
pub fn is_complete(sql: &str) -> bool {
    // SAFETY: the call only reads the text, which ends with a zero and outlives it.
    CString::new(sql)
        .map_or(true, |sql| unsafe { rusqlite::ffi::sqlite3_complete(sql.as_ptr()) != 0 })
}
