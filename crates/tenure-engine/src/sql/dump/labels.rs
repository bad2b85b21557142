//! Edges' labels. A reader gives them cheaply only in batches, so each batch is kept.

use std::sync::{Mutex, PoisonError};

use tenure_heap::{Bits, Column, Edge, Graph, Label, Node, Result};

use crate::LoadedDump;

const BATCH: usize = 1 << 15;

pub struct Labels(Mutex<Known>);

struct Known {
    batches: Bits,
    /// By edge: its index or the key of its name, and which of the two.
    numbers: Column<u32>,
    named: Bits,
}

impl Labels {
    pub fn new(LoadedDump { workspace, graph, .. }: &LoadedDump) -> Result<Self> {
        let edges = graph.edges.targets.len();
        Ok(Self(Mutex::new(Known {
            batches: Bits::new(workspace, edges.div_ceil(BATCH))?,
            numbers: Column::new(workspace, edges)?,
            named: Bits::new(workspace, edges)?,
        })))
    }

    pub fn of(&self, graph: &Graph, source: Node, edge: Edge) -> Result<Label> {
        let (mut known, row) =
            (self.0.lock().unwrap_or_else(PoisonError::into_inner), edge.0 as usize);
        if !known.batches.contains(row / BATCH) {
            known.read(graph, source)?;
        }
        let label = if known.named.contains(row) { Label::Name } else { Label::Index };
        Ok(label(known.numbers[row]))
    }
}

impl Known {
    /// Every batch that has an edge of `source`, since a reader may go through all of those for any.
    fn read(&mut self, graph: &Graph, source: Node) -> Result<()> {
        let own = graph.edges.rows(source);
        let batches = own.start / BATCH..own.end.div_ceil(BATCH);
        let rows = batches.start * BATCH..self.numbers.len().min(batches.end * BATCH);
        let mut source = graph.edges.source(Edge(rows.start as u32));
        let edges = rows.clone().map(|row| {
            while graph.edges.rows(source).end <= row {
                source.0 += 1;
            }
            (source, Edge(row as u32))
        });
        for (row, label) in rows.zip(graph.details.labels(graph, &Vec::from_iter(edges))?) {
            let (Label::Name(number) | Label::Index(number)) = label;
            self.numbers[row] = number;
            if matches!(label, Label::Name(_)) {
                self.named.insert(row);
            }
        }
        batches.for_each(|batch| _ = self.batches.insert(batch));
        Ok(())
    }
}
