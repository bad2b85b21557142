//! The verdict on a graph's names, which takes one more pass over the edges for their labels.

use rustc_hash::FxHashSet;
use tenure_heap::{Column, Graph, Workspace, split};

use super::code::ScriptNames;
use super::details::{EdgeTable, SnapshotDetails};
use super::kinds::edge;
use super::view::View;
use crate::Result;
use crate::redaction::{AlreadyRedacted, CodeNames, RecordedNames};
use crate::v8::header::{Dialect, Header};

/// What wrote a snapshot, which decides what counts as evidence of code.
pub enum Writer {
    Engine,
    Recorder { code_names: Option<Vec<String>> },
    Redaction,
}

impl Writer {
    pub fn of(header: &Header) -> Self {
        match (header.redacted, header.is_ours()) {
            (true, _) => Self::Redaction,
            (_, true) => Self::Recorder { code_names: header.code_names.clone() },
            _ => Self::Engine,
        }
    }
}

impl SnapshotDetails {
    pub fn code_names(&self, workspace: &Workspace, graph: &Graph) -> Result<Box<dyn CodeNames>> {
        if let Writer::Redaction = self.writer {
            return Ok(Box::new(AlreadyRedacted));
        }
        let (edge_kinds, edge_names) = self.edges.read(workspace, graph.edges.targets.len())?;
        let view = View {
            kinds: &self.kinds,
            names: &self.names,
            ids: &self.ids,
            strings: &self.strings,
            edges: &graph.edges,
            edge_kinds: &edge_kinds,
            edge_names: &edge_names,
        };
        let Writer::Recorder { code_names } = &self.writer else {
            return Ok(Box::new(ScriptNames::new(workspace, view, &graph.sizes)?));
        };
        let internal = edge_kinds.iter().zip(&*edge_names).filter(|row| *row.0 == edge::INTERNAL);
        let labels: FxHashSet<_> = internal.map(|row| *row.1).collect();
        let labels = labels.into_iter().map(|label| view.string(label).into_owned());
        let names = match self.dialect {
            Dialect::Python => RecordedNames::only(code_names.as_deref()),
            _ => RecordedNames::new(workspace, graph, code_names.as_deref())?,
        };
        Ok(Box::new(names.with_labels(labels)))
    }
}

impl EdgeTable {
    /// The kind and name of each edge.
    fn read(&self, workspace: &Workspace, count: usize) -> Result<(Column<u8>, Column<u32>)> {
        let (mut kinds, mut names) =
            (Column::new(workspace, count)?, Column::new(workspace, count)?);
        let lengths = || self.table.block_lengths(self.width);
        let parts = split(&mut kinds, lengths()).into_iter().zip(split(&mut names, lengths()));
        workspace.begin("Looking for code", self.table.byte_len());
        self.table.parse(workspace, &self.input, self.width, parts.collect(), |block, part| {
            let cells = part.0.iter_mut().zip(part.1);
            for (row, (kind, name)) in block.values.chunks_exact(self.width).zip(cells) {
                *kind = *self.kinds.get(row[self.fields[0]] as usize).unwrap_or(&edge::OTHER);
                *name = row[self.fields[1]] as u32;
            }
            Ok(())
        })?;
        Ok((kinds, names))
    }
}
