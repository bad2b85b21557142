//! Aligned columns. Every cell is made safe for a terminal here.

use std::io::{IsTerminal, stderr, stdout};
use std::sync::LazyLock;

use regex::Regex;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::printable;
use super::units::count;

/// On a terminal a longer cell is cut. The last column pushes nothing out of line, so it may be longer.
const MAX_CELL_WIDTH: usize = 44;
const MAX_LAST_CELL_WIDTH: usize = 160;
/// In a pipe a longer cell pushes only its own row out of line.
const MAX_PADDED_WIDTH: usize = 100;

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
            let widths = self.rows.iter().filter_map(|row| row.get(column));
            widths.map(|cell: &String| cell.width()).filter(|&it| it <= MAX_PADDED_WIDTH).max()
        };
        let widths: Vec<_> = (0..self.right_aligned.len()).filter_map(widest).collect();
        let mut text = String::new();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, &width), &right) in row.iter().zip(&widths).zip(&self.right_aligned) {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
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

/// At most `max` columns on a terminal. In a pipe or a file it is whole, to be searched and copied.
pub fn shorten(text: &str, max: usize) -> String {
    static IS_READ_ON_SCREEN: LazyLock<bool> =
        LazyLock::new(|| stdout().is_terminal() && stderr().is_terminal());
    if *IS_READ_ON_SCREEN { cut(text, max) } else { text.into() }
}

/// Java's packages and file names go first. Then the middle does, which keeps a path's file name.
fn cut(text: &str, max: usize) -> String {
    static SAYS_LITTLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:[a-z][a-z0-9_]*\.){2,}([A-Z])|(\()[A-Za-z0-9_$]+\.java(:[0-9])")
            .expect("a fixed pattern")
    });
    if text.width() <= max {
        return text.into();
    }
    let text = SAYS_LITTLE.replace_all(text, "$2…$1$3");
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

#[test]
fn a_cut_keeps_what_tells_names_apart() {
    let local = "local in org.apache.catalina.StandardHostValve.invoke(StandardHostValve.java:115)";
    assert_eq!(cut(local, 100), local);
    assert_eq!(cut(local, 44), "local in …StandardHostValve.invoke(…:115)");
    assert_eq!(cut("/srv/app/node_modules/lib/index.js:7", 18), "/srv/a…/index.js:7");
}
