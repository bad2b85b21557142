//! A table that has some rows for each object, which are worked out when a cursor gets there.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::{Rc, Weak};

use tenure_heap::Node;

use super::Heap;
use crate::sql::table::{Cell, Key, RowNumbers, Table};
use crate::{Error, Result};

/// An object's rows are read in these stages, so that a `LIMIT` does not pay for a million. There are
/// few, since a stage may have to pass all the rows before it.
const STAGES: [Range<u32>; 4] = [0..1 << 10, 1 << 10..1 << 14, 1 << 14..1 << 18, 1 << 18..u32::MAX];

pub trait Expansion {
    type Row;

    fn rows(&self, heap: &Heap, node: Node, places: Range<u32>) -> Result<Vec<Self::Row>>;

    /// Any but the first column, which is the object's id and the table's one key.
    fn cell(heap: &Heap, row: &Self::Row, column: usize) -> Result<Cell<'static>>;
}

/// A node, and one of the stages.
type Batch = (Node, usize);
/// Where a cursor is. Each keeps its own rows alive.
type Current<Row> = (Batch, Weak<Vec<Row>>);

/// A row's number is its node, and in the lower half its place among that one's rows.
pub struct Expanded<'h, 'a, E: Expansion> {
    heap: &'h Heap<'a>,
    expansion: E,
    current: RefCell<Vec<Current<E::Row>>>,
    failure: RefCell<Option<Error>>,
}

impl<'h, 'a, E: Expansion> Expanded<'h, 'a, E> {
    pub fn new(heap: &'h Heap<'a>, expansion: E) -> Self {
        Self { heap, expansion, current: RefCell::default(), failure: RefCell::default() }
    }

    fn rows(&self, batch: Batch) -> Result<Option<Rc<Vec<E::Row>>>> {
        let mut current = self.current.borrow_mut();
        if let Some(rows) = current.iter().filter(|it| it.0 == batch).find_map(|it| it.1.upgrade())
        {
            return Ok(Some(rows));
        }
        let rows = self.expansion.rows(self.heap, batch.0, STAGES[batch.1].clone())?;
        Ok((!rows.is_empty()).then(|| {
            let rows = Rc::new(rows);
            current.retain(|it| it.1.strong_count() > 0);
            current.push((batch, Rc::downgrade(&rows)));
            rows
        }))
    }

    fn of<'r>(&'r self, mut nodes: impl Iterator<Item = Node> + 'r) -> RowNumbers<'r> {
        let mut next_stage = None;
        let batches = std::iter::from_fn(move || {
            let (node, stage) = next_stage.take().or_else(|| Some((nodes.next()?, 0)))?;
            let rows = self.rows((node, stage)).map_err(|error| self.failure.replace(Some(error)));
            Some(rows.ok()?.map(|rows| {
                next_stage = (rows.len() == STAGES[stage].len()).then_some((node, stage + 1));
                (u64::from(node.0) << 32 | u64::from(STAGES[stage].start), rows)
            }))
        });
        Box::new(batches.fuse().flatten().flat_map(|(first, rows)| {
            (first..first + rows.len() as u64).inspect(move |_| {
                let _kept = &rows;
            })
        }))
    }
}

impl<E: Expansion> Table for Expanded<'_, '_, E> {
    fn all(&self) -> Result<RowNumbers<'_>> {
        Ok(self.of(self.heap.graph.nodes().skip(1)))
    }

    fn find(&self, _: &str, key: &Key) -> Result<RowNumbers<'_>> {
        Ok(self.of(self.heap.node(key)?.into_iter().filter(|&node| node != Node::ROOT)))
    }

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>> {
        let node = Node((row >> 32) as u32);
        if column == 0 {
            return self.heap.id(node);
        }
        let stage = STAGES.partition_point(|places| places.end <= row as u32);
        let rows = self.rows((node, stage))?;
        let row = rows.as_ref().and_then(|it| it.get((row as u32 - STAGES[stage].start) as usize));
        row.map_or(Ok(Cell::Null), |row| E::cell(self.heap, row, column))
    }

    fn take_failure(&self) -> Option<Error> {
        self.failure.take()
    }
}
