//! Where each object was allocated, in a snapshot that was taken while stacks were recorded.

use rustc_hash::FxHashMap;
use tenure_heap::{Node, Site};
use tenure_recording::{Consumer, Event, Frame, ObjectEvent, Origin};

use crate::v8::json::Table;
use crate::v8::sections::SnapshotFile;
use crate::v8::traces::read_traces;
use crate::{Input, Result};

/// The sites of a trace tree's records.
#[derive(Default)]
pub struct Traces {
    frames: Vec<Frame>,
    /// For each stack but the empty one: its innermost frame outside the runtime's library.
    stacks: Vec<Option<usize>>,
    by_id: FxHashMap<i64, usize>,
    /// The fields in a node's row, and which of them names its record.
    width: usize,
    field: usize,
}

impl Traces {
    /// A damaged tree costs only the sites, which nothing else in a snapshot depends on.
    pub fn read(file: SnapshotFile) -> Option<Self> {
        let fields = &file.header.meta.node_fields;
        let [field] = file.header.positions(fields, ["trace_node_id"]).ok()?;
        let (mut traces, mut records) = (Self::default(), FxHashMap::default());
        read_traces(file, &mut traces, &mut records).ok()?;
        let site = |stack: usize| traces.stacks[stack.checked_sub(1)?];
        let sites =
            records.iter().filter_map(|(&id, trace)| Some((id, site(trace.stack.index())?)));
        let by_id: FxHashMap<_, _> = sites.collect();
        (!by_id.is_empty()).then_some(Self { by_id, width: fields.len(), field, ..traces })
    }

    pub fn sites(&self, input: &Input, table: &Table, nodes: &[Node]) -> Result<Vec<Site>> {
        let rows: Vec<_> = nodes.iter().map(|node| node.index()).collect();
        let ids = table.pick(input, self.width, &rows, |row| row[self.field] as i64)?;
        let frames = ids.iter().filter_map(|id| Some(&self.frames[*self.by_id.get(id)?]));
        let site = |Frame { function, file, line, .. }: &Frame| Site {
            function: function.clone(),
            file: file.clone(),
            line: *line,
        };
        Ok(frames.map(site).collect())
    }
}

impl Consumer for Traces {
    fn event(&mut self, event: Event) {
        match event {
            Event::Frame(_, frame) => self.frames.push(frame),
            Event::Stack { parent, frame } => {
                let described = &self.frames[frame.index()];
                let is_site = described.origin != Origin::Runtime && described.file.is_some();
                let outer = parent.index().checked_sub(1).and_then(|parent| self.stacks[parent]);
                self.stacks.push(is_site.then_some(frame.index()).or(outer));
            }
            _ => {}
        }
    }

    fn object(&mut self, _: ObjectEvent) {}
}
