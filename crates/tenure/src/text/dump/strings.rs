//! `strings`, and the collections in `report`.

use regex::Regex;
use tenure_report::dump::collections::CollectionRow;
use tenure_report::dump::strings::{Owner, StringRow, StringsReport};

use super::{heading, notes};
use crate::text::printable;
use crate::text::table::Column::{Left, Right};
use crate::text::table::Table;
use crate::text::units::{bytes, count, counted, percent};

const MAX_TEXT_LENGTH: usize = 60;
const MAX_COLLECTIONS: usize = 3;

pub fn strings(report: &StringsReport, filter: Option<&Regex>) -> String {
    let noun = if report.searched { "matching string" } else { "live string" };
    let mut text =
        heading(&report.dump, &[counted(report.count, noun), bytes(report.bytes)]) + "\n\n";
    if report.duplicates > 0 {
        let (wasted, share) =
            (bytes(report.wasted_bytes), percent(report.wasted_bytes, report.bytes));
        text += &format!(
            "{wasted} ({share}) is wasted on {}.\n\n",
            counted(report.duplicates, "duplicate")
        );
    } else if !report.searched && report.count > 0 {
        text += "No two are the same.\n";
    }
    if !report.strings.is_empty() {
        let columns = ["Wasted", "Bytes", "Count"].map(Right);
        let mut table =
            Table::new(&[&columns[..], &["One of them", "Held by", "Text"].map(Left)].concat());
        for row in &report.strings {
            let doubt = if row.whole || row.count == 1 { "" } else { "≤ " };
            table.row([
                format!("{doubt}{}", bytes(row.wasted_bytes)),
                bytes(row.bytes),
                count(row.count),
                row.id.map(|id| id.to_string()).unwrap_or_default(),
                owner(&row.holders),
                excerpt(row, filter),
            ]);
        }
        text += &table.render(report.omitted);
    }
    if report.cut_short > 0 {
        let cut = counted(report.cut_short, "string");
        text += &format!(
            "The dump has only the start of {cut}. Copies marked ≤ may differ further on.\n"
        );
    }
    text + &notes(&report.dump)
}

/// The start of the text, or the part that matches.
fn excerpt(row: &StringRow, filter: Option<&Regex>) -> String {
    let found = filter.and_then(|filter| filter.find(&row.text));
    let before = found.map_or(0, |found| row.text[..found.start()].chars().count());
    let skipped = if before > MAX_TEXT_LENGTH / 2 { before - MAX_TEXT_LENGTH / 4 } else { 0 };
    let mut characters = row.text.chars().skip(skipped);
    let shown: String = characters.by_ref().take(MAX_TEXT_LENGTH).collect();
    let dots = |is_cut| if is_cut { "…" } else { "" };
    let (start, end) = (skipped + row.offset > 0, row.truncated || characters.next().is_some());
    format!("\"{}{shown}{}\"", dots(start), dots(end))
}

fn owner(holders: &[Owner]) -> String {
    match holders.first() {
        Some(first) if first.share > 0.9 => first.holder.clone(),
        Some(first) => format!("{} ({:.0}%)", first.holder, 100.0 * first.share),
        None => String::new(),
    }
}

pub(super) fn collections(rows: &[CollectionRow], heap_bytes: u64) -> String {
    let unproven = rows.iter().filter(|row| row.unproven_notable).map(|row| {
        let holder = Some(owner(&row.holders)).filter(|holder| !holder.is_empty());
        format!(
            "{} × {}{}: {} is unused or holds small integers, which the dump leaves out.\n",
            count(row.unproven),
            row.class,
            holder.map_or(String::new(), |holder| format!(" in {}", printable(&holder))),
            bytes(row.unproven_bytes)
        )
    });
    waste(rows, heap_bytes) + &String::from_iter(unproven)
}

/// A line, and a table of the classes that matter.
fn waste(rows: &[CollectionRow], heap_bytes: u64) -> String {
    let wasted = rows.iter().map(|row| row.wasted_bytes).sum();
    if wasted == 0 {
        return String::new();
    }
    let (size, share) = (bytes(wasted), percent(wasted, heap_bytes));
    let doubt = if rows.iter().any(|row| row.unproven > 0) { "up to " } else { "" };
    let line = format!("Empty and mostly empty collections waste {doubt}{size} ({share})");
    let columns =
        [Right("Wasted"), Right("Empty"), Right("Under ¼ full"), Left("Class"), Left("Held by")];
    let (mut table, mut is_notable) = (Table::new(&columns), false);
    for row in rows.iter().take(MAX_COLLECTIONS).filter(|row| row.notable) {
        let (empty, mostly) = (count(row.empty), count(row.mostly_empty));
        table.row([bytes(row.wasted_bytes), empty, mostly, row.class.clone(), owner(&row.holders)]);
        is_notable = true;
    }
    if is_notable { format!("\n{line}:\n{}", table.render(0)) } else { format!("{line}.\n") }
}
