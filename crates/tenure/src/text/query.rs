//! `query`. No cell is cut short, since the query can do that if it is wanted.

use tenure_engine::sql::{Cell, Rows};
use unicode_width::UnicodeWidthStr;

use super::printable;

/// A wider cell pushes the rest of its own row along, and no other.
const MAX_ALIGNED_WIDTH: usize = 100;

pub fn rows(report: &Rows) -> String {
    let spell = |(column, cell): (usize, &Cell)| {
        report.id(column, cell).unwrap_or_else(|| match cell {
            Cell::Null => "null".into(),
            Cell::Boolean(value) => value.to_string(),
            Cell::Integer(number) => number.to_string(),
            Cell::Real(real) => format!("{real:?}"),
            Cell::Text(text) => printable(text).into(),
        })
    };
    let heading = report.columns.iter().map(|name| printable(name).into()).collect();
    let body = report.rows.iter().map(|row| row.iter().enumerate().map(spell).collect());
    let lines: Vec<Vec<String>> = [heading].into_iter().chain(body).collect();
    let layout = (0..report.columns.len()).map(|at| {
        let width = lines.iter().map(|line| line[at].width()).max().unwrap_or(0);
        let has_text = report.rows.iter().any(|row| matches!(row[at], Cell::Text(_)));
        (width.min(MAX_ALIGNED_WIDTH), has_text)
    });
    let layout: Vec<_> = layout.collect();

    let mut text = String::new();
    for line in &lines {
        for (at, (cell, &(width, has_text))) in line.iter().zip(&layout).enumerate() {
            let padding = &*" ".repeat(width.saturating_sub(cell.width()));
            text.extend(match (has_text, at + 1 == line.len()) {
                (true, true) => [cell, "", "\n"],
                (true, false) => [cell, padding, "  "],
                (false, is_last) => [padding, cell, if is_last { "\n" } else { "  " }],
            });
        }
    }
    text.extend(report.more.then_some("… and more (--limit 0 shows all)\n"));
    text.extend(report.notes.iter().map(|note| format!("{note}\n")));
    text
}
