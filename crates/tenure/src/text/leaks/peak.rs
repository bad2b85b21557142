//! What a job held at its peak.

use tenure_report::leaks::Peak;

use super::finding::words;
use super::wrap;
use crate::text::printable;
use crate::text::recording::code_position;
use crate::text::units::{bytes, duration};

pub fn peak(peak: &Peak) -> String {
    let size = &peak.size;
    let mut text =
        format!("At its peak, after {}, {} was live.\n", duration(size.time_ms), bytes(size.bytes));
    if !peak.holders.is_empty() {
        text += &format!("  The largest holders, in a dump of {}:\n", bytes(peak.dump_bytes));
        text.extend(peak.holders.iter().map(|one| wrap(&words(one, peak.dump_bytes), "    ")));
    }
    let packages = size.packages.iter().map(|one| (one.bytes, one.name.clone()));
    let sites = size.sites.iter().map(|one| (one.bytes, code_position(&one.position)));
    text + &table("By the package that allocated it", packages) + &table("By site", sites)
}

fn table(title: &str, rows: impl Iterator<Item = (u64, String)>) -> String {
    let row =
        |(size, name): (u64, String)| format!("    {:>7}  {}\n", bytes(size), printable(&name));
    let rows: String = rows.map(row).collect();
    if rows.is_empty() { rows } else { format!("  {title}:\n{rows}") }
}
