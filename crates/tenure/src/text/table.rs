//! Aligned columns. Every cell is made safe for a terminal here.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::printable;
use super::units::count;

/// A longer cell loses its middle, which keeps a path's file name and a name's start. The last
/// column pushes nothing out of line, so it may be longer.
const MAX_CELL_WIDTH: usize = 44;
const MAX_LAST_CELL_WIDTH: usize = 160;

/// A deeper tree starts again from the left, so that its names stay on the screen.
const MAX_INDENT_DEPTH: usize = 24;

#[derive(Clone, Copy)]
pub enum Column<'a> {
    Left(&'a str),
    Right(&'a str),
}

pub struct Table {
    right_aligned: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(columns: &[Column]) -> Self {
        let heading = |&(Column::Left(text) | Column::Right(text)): &Column| text.to_owned();
        Self {
            right_aligned: columns
                .iter()
                .map(|column| matches!(column, Column::Right(_)))
                .collect(),
            rows: vec![columns.iter().map(heading).collect()],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        let last = self.right_aligned.len() - 1;
        let fit = |(column, cell): (usize, String)| {
            shorten(
                &printable(&cell),
                if column == last { MAX_LAST_CELL_WIDTH } else { MAX_CELL_WIDTH },
            )
        };
        self.rows.push(cells.into_iter().enumerate().map(fit).collect());
    }

    /// The table, and a line for the rows that the limit left out.
    pub fn render(&self, left_out: usize) -> String {
        let widest = |column| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|c: &String| c.width()).max()
        };
        let widths: Vec<_> = (0..self.right_aligned.len()).filter_map(widest).collect();
        let mut text = String::new();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, &width), &right) in row.iter().zip(&widths).zip(&self.right_aligned) {
                let padding = " ".repeat(width - cell.width());
                line += &if right {
                    format!("  {padding}{cell}")
                } else {
                    format!("  {cell}{padding}")
                };
            }
            text += line.trim_end();
            text.push('\n');
        }
        text + &omitted("  ", left_out)
    }
}

/// A line for the rows that the limit left out, if it did.
pub fn omitted(before: &str, rows: usize) -> String {
    match rows {
        0 => String::new(),
        _ => format!("{before}… and {} more (--limit 0 shows all)\n", count(rows as u64)),
    }
}

/// Cuts out the middle of a text that is wider than `max` columns.
pub fn shorten(text: &str, max: usize) -> String {
    if text.width() <= max {
        return text.into();
    }
    let fitting = |mut room: usize| {
        move |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some()
    };
    let start: String = text.chars().take_while(fitting(max / 3)).collect();
    let end: Vec<_> = text.chars().rev().take_while(fitting(max - max / 3 - 1)).collect();
    start.chars().chain(['…']).chain(end.into_iter().rev()).collect()
}

/// What comes before a name at this depth of a tree.
pub fn indent(depth: usize) -> String {
    match depth / MAX_INDENT_DEPTH * MAX_INDENT_DEPTH {
        0 => " ".repeat(depth),
        wrapped => format!("+{wrapped} {}", " ".repeat(depth - wrapped)),
    }
}
