//! Whole tables, for other tools.

use super::schema::Schema;
use super::{Cell, Heap};
use crate::{LoadedDump, Result};

impl LoadedDump {
    /// Gives each row of a table to `take`, until that fails. Only the `wanted` columns are read, and
    /// the others are null.
    pub fn each_row<E>(
        &self,
        schema: &Schema,
        wanted: impl Fn(&str) -> bool,
        mut take: impl FnMut(&[Cell]) -> std::result::Result<(), E>,
    ) -> Result<std::result::Result<(), E>> {
        let heap = Heap::new(self);
        let Some(table) = heap.table(schema).transpose()? else { return Ok(Ok(())) };
        let (wanted, mut cells) = (Vec::from_iter(schema.column_names().map(wanted)), Vec::new());
        for row in table.all()? {
            cells.clear();
            for (column, &is_wanted) in wanted.iter().enumerate() {
                cells.push(if is_wanted { table.cell(row, column)? } else { Cell::Null });
            }
            if let Err(error) = take(&cells) {
                return Ok(Err(error));
            }
        }
        table.take_failure().map_or(Ok(Ok(())), Err)
    }
}
