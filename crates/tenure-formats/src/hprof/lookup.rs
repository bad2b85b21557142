//! Where each object's record is, and which of its references are null.
//!
//! The graph has no edge for a null, so the edges alone do not say which field each is. This is
//! worked out for a piece of the heap when one of its objects is first asked about.

use std::sync::OnceLock;

use tenure_heap::Node;

use super::details::HprofDetails;
use super::types::id_at;
use super::walker::{Form, Object, Span, Walker};
use crate::{Error, Result};

/// A piece's records all begin within this many bits of its start.
const OFFSET_BITS: u32 = 17;
/// How many of an instance's references a row describes.
pub const KNOWN_REFERENCES: usize = (u32::BITS - OFFSET_BITS) as usize;

/// A record's offset in its piece, under a bit for each reference that is not null.
#[derive(Clone, Copy)]
struct Row(u32);

pub struct Lookup(Vec<OnceLock<Box<[Row]>>>);

impl Lookup {
    pub fn new(pieces: usize) -> Self {
        Self((0..pieces).map(|_| OnceLock::new()).collect())
    }
}

impl HprofDetails {
    /// The record of any node but the root.
    pub fn record(&self, walker: &mut Walker, node: Node) -> Result<Object> {
        let (piece, row) = self.row(node)?;
        let span = self.pieces[piece].span;
        let start = span.start + u64::from(row.0 & ((1 << OFFSET_BITS) - 1));
        // The first pass saw that the record lies within its segment.
        walker.span = Span { start, segment_end: span.end, end: span.end };
        walker.next_object()?.ok_or_else(|| Error::changed(start))
    }

    /// A bit for each of an instance's first references, set unless it is null.
    pub fn present_references(&self, node: Node) -> Result<u32> {
        Ok(self.row(node)?.1.0 >> OFFSET_BITS)
    }

    fn row(&self, node: Node) -> Result<(usize, Row)> {
        let piece = self.starts.partition_point(|&start| start <= node.index()) - 1;
        let cell = &self.lookup.0[piece];
        let rows = match cell.get() {
            Some(rows) => rows,
            None => {
                let rows = self.rows(piece)?;
                cell.get_or_init(|| rows)
            }
        };
        Ok((piece, rows[node.index() - self.starts[piece]]))
    }

    #[cold]
    fn rows(&self, piece: usize) -> Result<Box<[Row]>> {
        let (mut walker, span) = (self.walker(), self.pieces[piece].span);
        let (width, count) = (walker.width, self.pieces[piece].objects as usize);
        let mut rows = Vec::with_capacity(count);
        walker.span = span;
        while rows.len() < count {
            let object = walker.next_object()?.ok_or_else(|| Error::changed(span.start))?;
            let offset = object.start(width) - span.start;
            if offset >> OFFSET_BITS != 0 {
                bail_at!(span.start, "thousands of empty segments follow one another");
            }
            let mut present = 0;
            if let Form::Instance { .. } = object.form {
                let fields = self.references.fields(self.references.class(object)?);
                for (bit, field) in fields.iter().take(KNOWN_REFERENCES).enumerate() {
                    let id = id_at(walker.window.get(object.values + field.id, width)?, 0, width);
                    present |= u32::from(id != 0) << bit;
                }
            }
            rows.push(Row(present << OFFSET_BITS | offset as u32));
        }
        Ok(rows.into())
    }
}
