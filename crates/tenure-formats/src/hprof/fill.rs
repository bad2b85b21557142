//! The last pass, in which each thread writes its pieces straight into the graph's columns.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itertools::izip;
use rayon::prelude::*;
use tenure_heap::{Column, Edges, Link, Node, Sizes, Workspace, split};

use super::details::HprofDetails;
use super::index::{Index, NO_RANK, Regions};
use super::memo::Memo;
use super::missing::Missing;
use super::types::Type;
use super::walker::{Form, Record, Walker};
use crate::{Error, Result};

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

/// What a thread keeps from one piece to the next.
struct Scratch<'a> {
    walker: Walker<'a>,
    classes: Memo,
    regions: Regions,
    own_ids: Vec<u64>,
    ranks: Vec<u32>,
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
        (*target, *link) = (index.rank(root.id).unwrap_or(NO_RANK), root.link.0);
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
    let scratch = || Scratch {
        walker: file.walker(),
        classes: Memo::new(),
        regions: Memo::new(),
        own_ids: Vec::new(),
        ranks: Vec::new(),
    };
    let large = parts
        .map_init(scratch, |scratch, part| part.fill(workspace, file, index, &by_rank, scratch));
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
        Scratch { walker, classes: memo, regions, own_ids, ranks }: &mut Scratch,
    ) -> Result<Vec<(Node, u64)>> {
        let (references, span) = (&file.references, file.pieces[self.piece].span);
        let (classes, layout) = (&references.classes, references.classes.layout);
        let (mut large, mut row, mut edge, mut waiting) = (Vec::new(), 0, 0, [0; BATCH]);
        let (first_node, count) = (file.starts[self.piece] as u32, self.class_of.len());
        let (sizes, first) = (&mut self.sizes[..count], &mut self.first[..count]);
        own_ids.resize(count, 0);
        let own_ids = &mut own_ids[..count];
        walker.span = span;
        walker.each(
            u64::MAX,
            #[inline(always)]
            |record, mut values| {
                let Record::Object(object) = record else { return Ok(()) };
                let class = references.class_with(memo, object)?;
                let (shown_class, size) = match object.form {
                    Form::Instance { .. } => {
                        let frames = match classes.stack_chunks {
                            Some(chunks) if chunks.class == class => {
                                chunks.frame_bytes(classes, &mut values, object)?
                            }
                            _ => 0,
                        };
                        (class, classes.list[class].size + frames)
                    }
                    Form::ObjectArray { len, .. } => {
                        (class, layout.array(Type::Reference, len.into()))
                    }
                    Form::PrimitiveArray { element, len, .. } => {
                        (class, layout.array(element, len.into()))
                    }
                    Form::Class => (classes.class_class, classes.list[class].own_size),
                };
                *self.class_of.get_mut(row).ok_or_else(|| Error::changed(span.start))? =
                    shown_class as u32;
                (first[row], own_ids[row]) = ((self.first_edge + edge) as u32, object.id);
                sizes[row] = Sizes::cell(Node(first_node + row as u32), size, &mut large);
                row += 1;
                references.each(
                    &mut values,
                    object,
                    class,
                    #[inline(always)]
                    |reference| {
                        if let Some(link) = self.links.get_mut(edge) {
                            (*link, waiting[edge % BATCH]) = (reference.link.0, reference.id);
                            if edge % BATCH == BATCH - 1 {
                                index.rank_all(
                                    &waiting,
                                    &mut self.targets[edge + 1 - BATCH..],
                                    regions,
                                );
                            }
                        }
                        edge += 1;
                    },
                )
            },
        )?;
        if (row, edge) != (count, self.targets.len()) {
            return Err(Error::changed(span.start));
        }
        index.rank_all(&waiting[..edge % BATCH], &mut self.targets[edge - edge % BATCH..], regions);

        ranks.resize(count, 0);
        index.rank_neighbours(own_ids, ranks, regions);
        for (node, &rank) in (first_node..).zip(&*ranks) {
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
