//! The lines with which every report begins, if part of the program was not measured.

use tenure_report::Unmeasured;

use super::printable;
use super::units::count;

const MAX_LINES: usize = 10;

pub fn unmeasured(all: &[Unmeasured]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let line = |one: &Unmeasured| format!("  {}.\n", printable(&one.to_string()));
    let mut text = String::from("Part of the program was not measured:\n");
    text.extend(all.iter().take(MAX_LINES).map(line));
    if all.len() > MAX_LINES {
        let more = count((all.len() - MAX_LINES) as u64);
        text += &format!("  … and {more} more (--json lists all)\n");
    }
    text + "\n"
}
