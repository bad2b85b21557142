//! The last pass, in which each thread writes its pieces straight into the graph's columns.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itertools::izip;
use rayon::prelude::*;
use tenure_heap::{Column, Edges, Link, Node, Sizes, Workspace, split};

use super::details::HprofDetails;
use super::index::Index;
use super::missing::Missing;
use super::types::Type;
use super::walker::{Form, Walker};
use crate::{Error, Result};

const NOWHERE: u32 = u32::MAX;
/// How many references wait to be looked up together.
const BATCH: usize = 1 << 10;
const RUN: usize = 1 << 10;

/// One piece's rows. A target is a rank at first, since its node may not have been met yet.
struct Part<'a> {
    piece: usize,
    first_edge: usize,
    class_of: &'a mut [u32],
    sizes: &'a mut [u16],
    first: &'a mut [u32],
    targets: &'a mut [u32],
    links: &'a mut [u8],
}

/// Each node's class, its size and its edges. `degrees` has the count of edges in each piece.
pub fn fill(
    workspace: &Workspace,
    file: &HprofDetails,
    index: &Index,
    degrees: &[usize],
) -> Result<(Column<u32>, Sizes, Edges, Missing)> {
    let (count, roots) = (file.starts[file.pieces.len()], file.roots.len());
    let edge_count = roots + degrees.iter().sum::<usize>();
    Error::check_limits(0, edge_count as u64)?;
    let mut class_of = Column::new(workspace, count)?;
    let mut sizes = Column::new(workspace, count)?;
    let mut first = Column::new(workspace, count + 1)?;
    let mut targets = Column::new(workspace, edge_count)?;
    let mut links = Column::new(workspace, edge_count)?;
    let by_rank = Column::<AtomicU32>::new(workspace, count)?;
    for (root, target, link) in izip!(&file.roots, targets.iter_mut(), links.iter_mut()) {
        (*target, *link) = (index.rank(root.id).unwrap_or(NOWHERE), root.link.0);
    }
    first[count] = edge_count as u32;

    let objects = || file.pieces.iter().map(|piece| piece.objects as usize);
    let columns = izip!(
        0..,
        split(&mut class_of[1..], objects()),
        split(&mut sizes[1..], objects()),
        split(&mut first[1..], objects()),
        split(&mut targets[roots..], degrees.iter().copied()),
        split(&mut links[roots..], degrees.iter().copied()),
    );
    let mut end = roots;
    let parts = columns.map(|(piece, class_of, sizes, first, targets, links)| {
        let first_edge = end;
        end += targets.len();
        Part { piece, first_edge, class_of, sizes, first, targets, links }
    });
    let parts = parts.collect::<Vec<_>>().into_par_iter().with_min_len(16);
    let walker = || file.walker();
    let large =
        parts.map_init(walker, |walker, part| part.fill(workspace, file, index, &by_rank, walker));
    let large: Vec<_> = large.collect::<Result<_>>()?;

    let runs = runs(&by_rank);
    let batches = targets.par_chunks_mut(1 << 16).zip(links.par_chunks_mut(1 << 16));
    let missing = batches.map(|(targets, links)| {
        let mut missing = Missing::default();
        for (target, link) in targets.iter_mut().zip(links) {
            let rank = *target as usize;
            match runs.get(rank / RUN) {
                Some(Some(first)) => *target = first.get() + (rank % RUN) as u32,
                _ if rank < by_rank.len() => *target = by_rank[rank].load(Relaxed),
                _ => {
                    missing.add(Link(*link));
                    (*target, *link) = (Node::ROOT.0, Link::BROKEN.0);
                }
            }
        }
        missing
    });
    let missing = missing.reduce(Missing::default, Missing::merge);
    let sizes = Sizes::new(sizes, large.into_iter().flatten())?;
    Ok((class_of, sizes, Edges { first, targets, links }, missing))
}

/// The first node of each `RUN` ranks whose nodes are consecutive. Dumps are mostly in order of
/// address, and this table stays in the cache where `by_rank` does not.
fn runs(by_rank: &[AtomicU32]) -> Vec<Option<NonZeroU32>> {
    let first_of = |nodes: &[AtomicU32]| {
        let first = nodes[0].load(Relaxed);
        let is_run = nodes.iter().zip(first..).all(|(node, next)| node.load(Relaxed) == next);
        NonZeroU32::new(first).filter(|_| is_run)
    };
    by_rank.par_chunks_exact(RUN).map(first_of).collect()
}

impl Part<'_> {
    /// Returns the sizes that do not fit their cells.
    fn fill(
        self,
        workspace: &Workspace,
        file: &HprofDetails,
        index: &Index,
        by_rank: &[AtomicU32],
        walker: &mut Walker,
    ) -> Result<Vec<(Node, u64)>> {
        let (references, span) = (&file.references, file.pieces[self.piece].span);
        let (classes, layout) = (&references.classes, references.classes.layout);
        let (mut large, mut edge, mut waiting) = (Vec::new(), 0, Vec::with_capacity(BATCH));
        let mut own_ids = Vec::with_capacity(self.class_of.len());
        let first_node = file.starts[self.piece] as u32;
        walker.span = span;
        for (node, class_cell, size_cell, first) in
            izip!(first_node.., self.class_of, self.sizes, self.first)
        {
            let object = walker.next_object()?.ok_or_else(|| Error::changed(span.start))?;
            let class = references.class(object)?;
            let (shown_class, size) = match object.form {
                Form::Instance { .. } => {
                    let frames = match classes.stack_chunks {
                        Some(chunks) if chunks.class == class => {
                            chunks.frame_bytes(classes, walker, object)?
                        }
                        _ => 0,
                    };
                    (class, classes.list[class].size + frames)
                }
                Form::ObjectArray { len, .. } => (class, layout.array(Type::Reference, len.into())),
                Form::PrimitiveArray { element, len, .. } => {
                    (class, layout.array(element, len.into()))
                }
                Form::Class => (classes.class_class, classes.list[class].own_size),
            };
            (*class_cell, *first) = (shown_class as u32, (self.first_edge + edge) as u32);
            *size_cell = Sizes::cell(Node(node), size, &mut large);
            own_ids.push(object.id);
            references.each(walker, object, class, |reference| {
                if let Some(link) = self.links.get_mut(edge) {
                    *link = reference.link.0;
                    if waiting.len() == BATCH {
                        index.rank_all(&waiting, &mut self.targets[edge - BATCH..], NOWHERE);
                        waiting.clear();
                    }
                    waiting.push(reference.id);
                }
                edge += 1;
            })?;
        }
        if edge != self.targets.len() {
            return Err(Error::changed(span.start));
        }
        index.rank_all(&waiting, &mut self.targets[edge - waiting.len()..], NOWHERE);

        let mut ranks = vec![0; own_ids.len()];
        index.rank_all(&own_ids, &mut ranks, NOWHERE);
        for (node, rank) in (first_node..).zip(ranks) {
            let owner = by_rank.get(rank as usize).ok_or_else(|| Error::changed(span.start))?;
            // Of records that share an id, the same one must win however the threads run.
            if index.has_duplicates() {
                owner.fetch_max(node, Relaxed);
            } else {
                owner.store(node, Relaxed);
            }
        }
        workspace.advance(span.end - span.start);
        Ok(large)
    }
}
