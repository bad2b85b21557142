//! The rows of a column that have some value.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use once_cell::sync::OnceCell;
use tenure_heap::{Column, Result, Workspace};

use crate::sql::table::RowNumbers;

/// A scan takes no memory. A join would make millions of them, so after this many comes an index.
const SCANS_BEFORE_INDEX: usize = 16;

#[derive(Default)]
pub struct Groups {
    scans: AtomicUsize,
    /// Where each value's rows end, and the rows in the order of their values.
    index: OnceCell<(Column<u32>, Column<u32>)>,
}

impl Groups {
    /// `column` is the same at every call, and its values are below `values`.
    pub fn find<'a>(
        &'a self,
        workspace: &Workspace,
        (column, values): (&'a [u32], usize),
        wanted: u32,
    ) -> Result<RowNumbers<'a>> {
        if self.scans.fetch_add(1, Relaxed) < SCANS_BEFORE_INDEX {
            let found = (0..).zip(column).filter(move |&(_, &value)| value == wanted);
            return Ok(Box::new(found.map(|(row, _)| row)));
        }
        let (ends, rows) = self.index.get_or_try_init(|| sort(workspace, column, values))?;
        let start = wanted.checked_sub(1).map_or(0, |before| ends[before as usize]);
        Ok(Box::new(
            rows[start as usize..ends[wanted as usize] as usize].iter().map(|&row| row.into()),
        ))
    }
}

fn sort(
    workspace: &Workspace,
    column: &[u32],
    values: usize,
) -> Result<(Column<u32>, Column<u32>)> {
    let mut next = Column::<u32>::new(workspace, values)?;
    column.iter().for_each(|&value| next[value as usize] += 1);
    next.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut rows = Column::new(workspace, column.len())?;
    for (row, &value) in (0..).zip(column) {
        rows[next[value as usize] as usize] = row;
        next[value as usize] += 1;
    }
    Ok((next, rows))
}
