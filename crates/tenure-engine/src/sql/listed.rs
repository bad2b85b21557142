//! A table that is small enough to list.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::schema::Schema;
use super::table::{Cell, Key, RowNumbers, Table};
use crate::Result;

pub struct Listed {
    schema: &'static Schema,
    rows: Vec<Vec<Cell<'static>>>,
    /// For each column, the rows that have each value. SQLite indexes no virtual table for a join.
    indexes: Vec<OnceCell<FxHashMap<Key, Vec<u64>>>>,
}

impl Listed {
    pub fn new(schema: &'static Schema, rows: impl Iterator<Item = Vec<Cell<'static>>>) -> Self {
        Self { schema, rows: rows.collect(), indexes: vec![OnceCell::new(); schema.columns.len()] }
    }
}

impl Table for Listed {
    fn all(&self) -> Result<RowNumbers<'_>> {
        Ok(Box::new(0..self.rows.len() as u64))
    }

    fn find(&self, column: &str, key: &Key) -> Result<RowNumbers<'_>> {
        let Some(column) = self.schema.column_names().position(|name| name == column) else {
            return self.all();
        };
        let index = self.indexes[column].get_or_init(|| {
            let mut index = FxHashMap::<_, Vec<_>>::default();
            for (row, cells) in (0..).zip(&self.rows) {
                let key = match &cells[column] {
                    Cell::Integer(number) => Key::Integer(*number),
                    Cell::Text(text) => Key::Text(text.to_string()),
                    _ => continue,
                };
                index.entry(key).or_default().push(row);
            }
            index
        });
        Ok(Box::new(index.get(key).into_iter().flatten().copied()))
    }

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>> {
        Ok(self.rows[row as usize][column].clone())
    }
}
