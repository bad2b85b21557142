//! `--sort`, `--reverse` and `--offset`.

use crate::{Page, Selection};

/// The column that ranks rows. Names ascend and figures descend, unless the order is reversed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Column {
    Name,
    Count,
    #[default]
    Bytes,
    Retained,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Ranking {
    pub by: Column,
    pub reversed: bool,
    /// How many rows to skip.
    pub offset: usize,
}

impl Ranking {
    /// What sorts a row, from the figure that ascends in the usual order.
    pub(crate) fn key(self, figure: u64) -> u64 {
        if self.reversed { !figure } else { figure }
    }

    pub(crate) fn page(self, selection: &Selection) -> Page {
        Page { offset: self.offset, limit: selection.limit.unwrap_or(usize::MAX) }
    }
}
