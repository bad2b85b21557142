//! `entries`: what is in each map, set and list.

use std::ops::{ControlFlow, Range};

use tenure_heap::{Entry, Node};

use super::Heap;
use super::expanded::Expansion;
use super::values::ELEMENT;
use crate::Result;
use crate::sql::table::Cell;

pub struct Entries;

impl Expansion for Entries {
    type Row = Entry;

    fn rows(&self, heap: &Heap, node: Node, places: Range<u32>) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        let collection = heap.read(|reader| {
            reader.entries(node, places.start.into(), &mut |entry| {
                entries.push(entry);
                let is_full = entries.len() == places.len();
                Ok(if is_full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            })
        })?;
        collection.and_then(|it| it.caveat).into_iter().for_each(|caveat| heap.note(caveat));
        Ok(entries)
    }

    fn cell(heap: &Heap, entry: &Entry, column: usize) -> Result<Cell<'static>> {
        let value = match column {
            // A sparse array's index may be an account's number.
            1 => return Ok((!heap.is_shared()).then_some(entry.index).into()),
            2 | 4 => entry.key.as_ref(),
            _ => Some(&entry.value),
        };
        match (value, column) {
            (None, _) => Ok(Cell::Null),
            (Some(value), 2 | 3) => value.node().map_or(Ok(Cell::Null), |node| heap.id(node)),
            (Some(value), _) => Ok(heap.spelt(heap.unboxed(value.clone())?, ELEMENT)),
        }
    }
}
