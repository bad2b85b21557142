//! A query's answer.

use itertools::Itertools;
use serde::Serialize;
use tenure_heap::IdStyle;

use super::database::Database;
use super::schema::Type;
use super::table::Cell;
use crate::{Filters, Result};

/// An answer is held in memory, and a query need not end.
const MAX_BYTES: usize = 512 << 20;

#[derive(Debug, Default, Serialize, ts_rs::TS)]
pub struct Rows {
    /// The name of the file that was asked.
    pub file: String,
    /// What bears on the rows' meaning.
    pub notes: Vec<String>,
    pub columns: Vec<String>,
    #[ts(type = "(null | boolean | number | string)[][]")]
    pub rows: Vec<Vec<Cell<'static>>>,
    /// Whether the limit left out later rows. They are not counted, since there may be no end of them.
    pub more: bool,
    /// The positions of the columns whose numbers are objects of a dump.
    pub id_columns: Vec<usize>,
    /// Whether the runtime's tools spell those `0x7f3a10`, and not `@123`.
    pub hexadecimal_ids: bool,
}

impl Rows {
    /// A cell as other reports spell it, if it is an object.
    pub fn id(&self, column: usize, cell: &Cell) -> Option<String> {
        let style = if self.hexadecimal_ids { IdStyle::Address } else { IdStyle::Serial };
        match *cell {
            Cell::Integer(id) if self.id_columns.contains(&column) => Some(style.spell(id as u64)),
            _ => None,
        }
    }
}

impl Database<'_> {
    /// The rows that the pattern, the offset and the limit leave.
    pub fn rows(&self, sql: &str, filters: &Filters) -> Result<Rows> {
        let mut statement = self.prepare(sql)?;
        let columns = statement.columns();
        let of_type = |kind: Type| -> Vec<_> {
            columns.iter().positions(|it| it.decl_type() == Some(kind.declared())).collect()
        };
        let (id_columns, booleans) = (of_type(Type::Id), of_type(Type::Boolean));
        let columns = columns.iter().map(|column| column.name().to_owned()).collect();
        let mut answer = Rows { columns, id_columns, ..Rows::default() };

        let limit = filters.limit.filter(|&limit| limit != 0).unwrap_or(usize::MAX);
        let (mut cursor, mut skip, mut bytes) = (statement.raw_query(), filters.offset, 0);
        while let Some(row) = self.checked(cursor.next())? {
            let cells = (0..answer.columns.len()).map(|at| match row.get_ref_unwrap(at).into() {
                Cell::Integer(flag @ (0 | 1)) if booleans.contains(&at) => Cell::Boolean(flag == 1),
                cell => cell.into_owned(),
            });
            let cells: Vec<_> = cells.collect();
            let texts = || {
                cells
                    .iter()
                    .filter_map(|it| if let Cell::Text(text) = it { Some(text) } else { None })
            };
            if filters.pattern.as_ref().is_some_and(|it| !texts().any(|text| it.is_match(text))) {
                continue;
            } else if skip > 0 {
                skip -= 1;
                continue;
            } else if answer.rows.len() == limit {
                answer.more = true;
                break;
            }
            bytes += size_of_val(&cells) + size_of_val(&*cells);
            bytes += texts().map(|text| text.len()).sum::<usize>();
            if bytes > MAX_BYTES {
                let why = "the answer is too large to hold. Add a LIMIT, or export to Parquet";
                return Err(self.refusal(why));
            }
            answer.rows.push(cells);
        }
        Ok(answer)
    }
}
