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

/// Only the first record of each run is marked. A mark for each would take a quarter as much
/// memory as the graph, and a run is nearly always within one read.
const RUN: usize = 16;
/// How many of an instance's references are noted.
pub const KNOWN_REFERENCES: usize = u8::BITS as usize;

#[derive(Default)]
struct Records {
    /// Where each run begins, from the start of the piece.
    runs: Vec<u32>,
    /// Those of the segments in which runs begin.
    segment_ends: Vec<u64>,
    /// For each object, a bit for each reference that is not null.
    present: Vec<u8>,
}

pub struct Lookup(Vec<OnceLock<Records>>);

/// The record that was last found, from which a later one in its run is nearer.
#[derive(Clone, Copy)]
pub struct Found {
    node: Node,
    object: Object,
    rest: Span,
}

impl Lookup {
    pub fn new(pieces: usize) -> Self {
        Self((0..pieces).map(|_| OnceLock::new()).collect())
    }
}

impl HprofDetails {
    /// The record of any node but the root.
    pub fn record(&self, walker: &mut Walker, node: Node) -> Result<Object> {
        self.record_after(&mut None, walker, node)
    }

    pub fn record_after(
        &self,
        last: &mut Option<Found>,
        walker: &mut Walker,
        node: Node,
    ) -> Result<Object> {
        if let Some(same) = last.filter(|last| last.node == node) {
            return Ok(same.object);
        }
        let (piece, records, place) = self.place(node)?;
        let gap = |last: Found| Some((node.index().checked_sub(last.node.index() + 1)?, last.rest));
        let near = last.and_then(gap).filter(|&(between, _)| between < place % RUN);
        let (between, span) = near.unwrap_or_else(|| {
            let Span { start, end, .. } = self.pieces[piece].span;
            let start = start + u64::from(records.runs[place / RUN]);
            let segment = records.segment_ends.partition_point(|&end| end <= start);
            (place % RUN, Span { start, segment_end: records.segment_ends[segment], end })
        });
        walker.span = span;
        for _ in 0..between {
            walker.next_object()?;
        }
        let object = walker.next_object()?.ok_or_else(|| Error::changed(span.start))?;
        *last = Some(Found { node, object, rest: walker.span });
        Ok(object)
    }

    /// A bit for each of an instance's first references, set unless it is null.
    pub fn present_references(&self, node: Node) -> Result<u32> {
        let (_, records, place) = self.place(node)?;
        Ok(records.present[place].into())
    }

    /// A node's piece, that one's records, and its place among them.
    fn place(&self, node: Node) -> Result<(usize, &Records, usize)> {
        let piece = self.starts.partition_point(|&start| start <= node.index()) - 1;
        let cell = &self.lookup.0[piece];
        let records = match cell.get() {
            Some(records) => records,
            None => {
                let records = self.records(piece)?;
                cell.get_or_init(|| records)
            }
        };
        Ok((piece, records, node.index() - self.starts[piece]))
    }

    #[cold]
    fn records(&self, piece: usize) -> Result<Records> {
        let (mut walker, span) = (self.walker(), self.pieces[piece].span);
        let (width, count) = (walker.width, self.pieces[piece].objects as usize);
        let mut records = Records::default();
        records.runs.reserve_exact(count.div_ceil(RUN));
        records.present.reserve_exact(count);
        walker.span = span;
        for place in 0..count {
            let object = walker.next_object()?.ok_or_else(|| Error::changed(span.start))?;
            if place % RUN == 0 {
                let Ok(offset) = u32::try_from(object.start(width) - span.start) else {
                    bail_at!(span.start, "millions of empty segments follow one another");
                };
                records.runs.push(offset);
                if records.segment_ends.last() != Some(&walker.span.segment_end) {
                    records.segment_ends.push(walker.span.segment_end);
                }
            }
            let mut present = 0;
            if let Form::Instance { .. } = object.form {
                let fields = self.references.fields(self.references.class(object)?);
                for (bit, field) in fields.iter().take(KNOWN_REFERENCES).enumerate() {
                    let id = id_at(walker.window.get(object.values + field.id, width)?, 0, width);
                    present |= u8::from(id != 0) << bit;
                }
            }
            records.present.push(present);
        }
        Ok(records)
    }
}
