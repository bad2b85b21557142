//! What the graph does not keep of the tables of nodes and locations, parsed again when asked for.

use std::sync::Arc;

use tenure_heap::Node;

use crate::v8::header::Header;
use crate::v8::json::Table;
use crate::{Input, Result};

pub struct NodeRows {
    pub input: Arc<Input>,
    pub nodes: Table,
    pub locations: Table,
    pub fields: RowFields,
}

/// The width of each table's rows, and the positions in them that we read.
pub struct RowFields {
    width: usize,
    size: usize,
    /// Those of a location's node and line, if the file has locations.
    location: Option<(usize, [usize; 2])>,
}

impl RowFields {
    pub fn of(header: &Header) -> Result<Self> {
        let (fields, places) = (&header.meta.node_fields, &header.meta.location_fields);
        let [size] = header.positions(fields, ["self_size"])?;
        let positions = header.positions(places, ["object_index", "line"]).ok();
        Ok(Self { width: fields.len(), size, location: positions.map(|at| (places.len(), at)) })
    }
}

impl NodeRows {
    /// Its size before any of it went to its owner.
    pub fn own_size(&self, node: Node) -> Result<u64> {
        let size = |row: &[u64]| row[self.fields.size];
        Ok(self.nodes.pick(&self.input, self.fields.width, &[node.index()], size)?[0])
    }

    /// The line at which a function begins, from 1.
    pub fn line(&self, function: Node) -> Result<Option<u32>> {
        let Some((width, [node, line])) = self.fields.location else { return Ok(None) };
        let (wanted, mut found) = ((function.index() * self.fields.width) as u64, None);
        self.locations.in_order(&self.input, width, |block| {
            let row = block.values.chunks_exact(width).find(|row| row[node] == wanted);
            found = found.or(row.map(|row| (row[line] as u32).saturating_add(1)));
            Ok(())
        })?;
        Ok(found)
    }
}
