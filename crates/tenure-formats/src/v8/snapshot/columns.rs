//! The tables of nodes and edges, parsed and checked.

use itertools::izip;
use tenure_heap::{Column, Edges, Node, Sizes, Texts, split};

use super::ids::Ids;
use super::kinds::{edge, node};
use super::view::View;
use crate::v8::header::Header;
use crate::v8::sections::{Sections, SnapshotFile};
use crate::{Error, Result};

/// A snapshot as it was written.
pub struct Columns {
    pub kinds: Column<u8>,
    pub names: Column<u32>,
    pub ids: Ids,
    pub detachedness: Column<u8>,
    /// Its links are the kinds in [`edge`].
    pub edges: Edges,
    pub edge_names: Column<u32>,
}

impl Columns {
    /// Also gives each node's size, and its type as numbered in the file.
    pub fn read(file: SnapshotFile) -> Result<(Self, Sizes, Column<u32>)> {
        let SnapshotFile { workspace, input, sections, header } = file;
        let meta = &header.meta;
        header.positions(&meta.node_fields, ["type"])?;
        header.positions(&meta.edge_fields, ["type"])?;
        let node_count = sections.nodes.rows("nodes", meta.node_fields.len())?;
        let edge_count = sections.edges.rows("edges", meta.edge_fields.len())?;
        Error::check_limits(node_count, edge_count)?;
        header.check_counts(
            sections.nodes.is_whole.then_some(node_count),
            sections.edges.is_whole.then_some(edge_count),
        )?;
        match (node_count, sections.is_cut) {
            (0, true) => return Err(Error::CutOff { offset: input.len() }),
            (0, false) => bail_at!(sections.nodes.offset(), "\"nodes\" is empty"),
            _ => {}
        }
        let (nodes, edges) = (node_count as usize, edge_count as usize);
        let mut columns = Self {
            kinds: Column::new(workspace, nodes)?,
            names: Column::new(workspace, nodes)?,
            ids: Ids::new(workspace, nodes)?,
            detachedness: Column::new(workspace, nodes)?,
            edges: Edges {
                first: Column::new(workspace, nodes + 1)?,
                targets: Column::new(workspace, edges)?,
                links: Column::new(workspace, edges)?,
            },
            edge_names: Column::new(workspace, edges)?,
        };
        let (sizes, types) = columns.read_nodes(file)?;
        columns.group_edges(sections)?;
        columns.read_edges(file)?;
        Ok((columns, sizes, types))
    }

    pub fn view<'a>(&'a self, strings: &'a Texts) -> View<'a> {
        let Self { kinds, names, ids, edges, edge_names, .. } = self;
        View { kinds, names, ids, strings, edges, edge_kinds: &edges.links, edge_names }
    }

    fn read_nodes(&mut self, file: SnapshotFile) -> Result<(Sizes, Column<u32>)> {
        let SnapshotFile { workspace, input, sections, header } = file;
        let fields = &header.meta.node_fields;
        let [kind, name, id, size, degree] =
            header.positions(fields, ["type", "name", "id", "self_size", "edge_count"])?;
        let state = header.positions(fields, ["detachedness"]).ok();
        let known: Vec<u8> = header.node_types().into_iter().map(node::named).collect();
        let (width, strings) = (fields.len(), string_limit(sections));
        let mut sizes = Column::new(workspace, self.kinds.len())?;
        let mut types = Column::new(workspace, self.kinds.len())?;

        let lengths = || sections.nodes.block_lengths(width);
        let parts = izip!(
            split(&mut self.kinds, lengths()),
            split(&mut types, lengths()),
            split(&mut self.names, lengths()),
            split(&mut self.ids.low, lengths()),
            split(&mut self.ids.high, lengths()),
            split(&mut sizes, lengths()),
            split(&mut self.edges.first[1..], lengths()),
            split(&mut self.detachedness, lengths()),
        );
        let large =
            sections.nodes.parse(workspace, input, width, parts.collect(), |block, part| {
                let (kinds, types, names, low_ids, high_ids, sizes, degrees, states) = part;
                let mut large = Vec::new();
                for (at, row) in block.values.chunks_exact(width).enumerate() {
                    let limits =
                        [(kind, 1 << 32), (name, strings), (size, 1 << 62), (degree, 1 << 32)];
                    if let Some(&(field, _)) =
                        limits.iter().find(|&&(field, limit)| row[field] >= limit)
                    {
                        let (what, value) = (&fields[field], row[field] as i64);
                        let problem = format!("a node's {what} is out of range: {value}");
                        return Err(block.fault(at * width + field, problem));
                    }
                    // Old V8 uses a type past the end of its own list.
                    kinds[at] = known.get(row[kind] as usize).copied().unwrap_or(node::OTHER);
                    types[at] = row[kind] as u32;
                    names[at] = row[name] as u32;
                    Ids::write(row[id], &mut low_ids[at], &mut high_ids[at]);
                    sizes[at] =
                        Sizes::cell(Node((block.first_row + at) as u32), row[size], &mut large);
                    degrees[at] = row[degree] as u32;
                    states[at] = state.map_or(0, |[state]| row[state] as u8);
                }
                Ok(large)
            })?;
        Ok((Sizes::new(sizes, large.into_iter().flatten())?, types))
    }

    /// Turns each node's count of edges into the end of its edges.
    fn group_edges(&mut self, sections: &Sections) -> Result<()> {
        let (present, mut claimed) = (self.edges.targets.len() as u64, 0);
        for cell in self.edges.first.iter_mut() {
            claimed += u64::from(*cell);
            *cell = claimed.min(present) as u32;
        }
        if claimed > present && sections.edges.is_whole
            || claimed < present && sections.nodes.is_whole
        {
            bail_at!(
                sections.edges.offset(),
                "the nodes have {claimed} edges between them, but \"edges\" holds {present}"
            );
        }
        Ok(())
    }

    fn read_edges(&mut self, file: SnapshotFile) -> Result<()> {
        let SnapshotFile { workspace, input, sections, header } = file;
        let fields = &header.meta.edge_fields;
        let [kind, name, target] =
            header.positions(fields, ["type", "name_or_index", "to_node"])?;
        let known: Vec<u8> = header.edge_types().into_iter().map(edge::named).collect();
        let (width, strings) = (fields.len(), string_limit(sections));
        let nodes = NodeOffsets::new(header, self.kinds.len());
        let is_usual = (width, [kind, name, target]) == (3, [0, 1, 2]);
        let usual = is_usual.then(|| UsualEdges::new(&known, strings, nodes));

        let lengths = || sections.edges.block_lengths(width);
        let parts = izip!(
            split(&mut self.edges.links, lengths()),
            split(&mut self.edge_names, lengths()),
            split(&mut self.edges.targets, lengths()),
        );
        sections.edges.parse(workspace, input, width, parts.collect(), |block, part| {
            let (kinds, names, targets) = part;
            if let Some(usual) = &usual
                && usual.read(block.values, kinds, names, targets)
            {
                return Ok(());
            }
            let rows = izip!(block.values.chunks_exact(width), kinds, names, targets);
            for (at, (row, kind_cell, name_cell, target_cell)) in rows.enumerate() {
                *kind_cell = known.get(row[kind] as usize).copied().unwrap_or(edge::OTHER);
                // An index of 2^31 or more can be written as negative, which this undoes.
                *name_cell = row[name] as u32;
                if (row[name] >= strings) & !edge::is_numbered(*kind_cell) {
                    let problem =
                        format!("an edge is named by string {} of {strings}", row[name] as i64);
                    return Err(block.fault(at * width + name, problem));
                }
                match nodes.node(row[target]) {
                    Some(node) => *target_cell = node.0,
                    None if !sections.nodes.is_whole => *kind_cell = edge::WEAK,
                    None => {
                        let offset = row[target] as i64;
                        let problem = format!("an edge leads to {offset}, where no node begins");
                        return Err(block.fault(at * width + target, problem));
                    }
                }
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// Reads edges whose fields are in V8's own order, with no branch.
struct UsualEdges {
    /// For each type, its kind and the limit of its names.
    types: [(u8, u64); 16],
    nodes: NodeOffsets,
}

impl UsualEdges {
    fn new(known: &[u8], strings: u64, nodes: NodeOffsets) -> Self {
        let kinds = std::array::from_fn(|at| known.get(at).copied().unwrap_or(edge::OTHER));
        let types =
            kinds.map(|kind| (kind, if edge::is_numbered(kind) { u64::MAX } else { strings }));
        Self { types, nodes }
    }

    /// Returns false if any row needs a closer look.
    fn read(
        &self,
        values: &[u64],
        kinds: &mut [u8],
        names: &mut [u32],
        targets: &mut [u32],
    ) -> bool {
        let mut is_sound = true;
        for (&[code, name, offset], kind_cell, name_cell, target) in
            izip!(values.as_chunks().0, kinds, names, targets)
        {
            let ((kind, limit), node) = (self.types[code as usize % 16], self.nodes.node(offset));
            (*kind_cell, *name_cell, *target) = (kind, name as u32, node.unwrap_or(Node::ROOT).0);
            is_sound &= (code < 16) & (name < limit) & node.is_some();
        }
        is_sound
    }
}

fn string_limit(sections: &Sections) -> u64 {
    if sections.has_all_strings { sections.strings.count() as u64 } else { 1 << 31 }
}

/// Edges and locations name a node by where its row begins in the flat array.
#[derive(Clone, Copy)]
pub struct NodeOffsets {
    width: u64,
    /// Multiplying by this is several times faster than dividing by `width`.
    inverse: u64,
    count: u64,
}

impl NodeOffsets {
    pub fn new(header: &Header, count: usize) -> Self {
        let width = header.meta.node_fields.len() as u64;
        Self { width, inverse: u64::MAX / width + 1, count: count as u64 }
    }

    #[inline]
    pub fn node(self, offset: u64) -> Option<Node> {
        let row = ((u128::from(offset) * u128::from(self.inverse)) >> 64) as u64;
        ((row < self.count) & (row.wrapping_mul(self.width) == offset)).then_some(Node(row as u32))
    }
}
