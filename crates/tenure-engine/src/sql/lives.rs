//! A recording's `objects`. A recording can only be read from its start, so they are copied out.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tenure_formats::History;
use tenure_heap::{Column, List, Workspace};
use tenure_report::recording::objects::{ObjectRow, ObjectsAnalysis};

use super::table::{Cell, Key, RowNumbers, Table};
use crate::{Error, ErrorKind, Kind, Result, Source};

const NULL: u64 = u64::MAX;

pub struct Lives {
    /// In the order of their ids, with the schema's columns. Text is a position in `names`.
    rows: Column<[u64; 12]>,
    names: Vec<String>,
    pub notes: Vec<&'static str>,
    pub is_partial: bool,
}

impl Lives {
    pub fn read(source: Source, workspace: &Workspace) -> Result<Self> {
        let path = &source.path.clone();
        let history = (source.kind() == Kind::Profile).then_some(History::Stacks);
        let (mut names, mut positions) = (Vec::new(), FxHashMap::<String, u64>::default());
        let mut name = |name: &str| {
            Some(positions.get(name).copied().unwrap_or_else(|| {
                positions.insert(name.into(), names.len() as u64);
                names.push(name.to_owned());
                names.len() as u64 - 1
            }))
        };
        let mut rows = List::new(workspace, 1 << 12).map_err(Error::on("query", path))?;
        let mut room = Ok(());
        let keep = ObjectsAnalysis(|row: ObjectRow| {
            if room.is_ok() {
                room = rows.reserve(workspace, 1);
            }
            let ObjectRow { id, bytes, count, born, died_earliest, died, freed, .. } = row;
            let (class, function, file) =
                (name(row.class), name(row.function), row.file.and_then(&mut name));
            let (line, alive) = (row.line.map(u64::from), row.alive.map(u64::from));
            let (id, bytes) = (Some(id), Some(bytes));
            let cells = [
                id,
                class,
                bytes,
                count,
                function,
                file,
                line,
                born,
                died_earliest,
                died,
                freed,
                alive,
            ];
            if room.is_ok() {
                rows.push(cells.map(|cell| cell.unwrap_or(NULL)));
            }
        });
        let read = source.analyse(history, Default::default(), keep)?;
        room.map_err(Error::on("query", path))?;
        let provenance = read.report.map_err(|why| ErrorKind::Lacking.on("query", path, why))?;
        let mut rows = rows.into_column();
        rows.sort_unstable_by_key(|row| row[0]);
        Ok(Self { rows, names, notes: provenance.caveats, is_partial: read.partial })
    }
}

impl Table for Arc<Lives> {
    fn all(&self) -> Result<RowNumbers<'_>> {
        Ok(Box::new(0..self.rows.len() as u64))
    }

    fn find(&self, _: &str, key: &Key) -> Result<RowNumbers<'_>> {
        let &Key::Integer(id) = key else { return self.all() };
        let start = self.rows.partition_point(|row| row[0] < id as u64);
        let end = self.rows.partition_point(|row| row[0] <= id as u64);
        Ok(Box::new(start as u64..end as u64))
    }

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>> {
        Ok(match (self.rows[row as usize][column], super::schema::LIVES.columns[column].1) {
            (NULL, _) => Cell::Null,
            (name, super::schema::Type::Text) => self.names[name as usize].as_str().into(),
            (number, _) => number.into(),
        })
    }
}
