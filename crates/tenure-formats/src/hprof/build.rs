//! The two passes that make a graph. Nodes are numbered in file order, after the root.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itertools::izip;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tenure_heap::{About, Class, Column, Edges, Graph, Link, Node, Sizes, Workspace, split};

use super::classes::Classes;
use super::details::Reread;
use super::index::Index;
use super::outline::Outline;
use super::references::{Names, References};
use super::roots::Roots;
use super::survey::Survey;
use super::types::Type;
use super::walker::{Form, Walker};
use crate::{Error, Input, Result};

const NOWHERE: u32 = u32::MAX;

pub fn graph(
    workspace: &Workspace,
    input: &Arc<Input>,
    outline: &Outline,
    survey: Survey,
    classes: Classes,
    about: About,
) -> Result<Graph> {
    let mut starts = vec![1];
    for piece in &survey.pieces {
        starts.push(starts[starts.len() - 1] + piece.objects as usize);
    }
    let count = starts[survey.pieces.len()];
    Error::check_limits(count as u64 - 1, 0)?;

    let (width, mut names) = (outline.id_width, Names::default());
    let roots = Roots::new(outline, &survey, &classes, &mut names);
    let with_instances = survey.tallies.iter().filter(|t| !t.is_array()).map(|t| t.class).collect();
    let references =
        References::new(classes, width, &with_instances, &roots.classes, roots.locals, &mut names);
    let mut index = Index::new(workspace, count - 1, survey.id_bits, survey.regions.as_ref())?;
    let (input, pieces) = (Arc::clone(input), survey.pieces);
    let mut file =
        Reread { input, width, pieces, starts, references, roots: roots.global, names: names.list };

    workspace.begin("Reading objects", 2 * file.input.len());
    let degrees = index_ids(workspace, &mut file, &mut index)?;
    let (mut class_of, sizes, edges) = fill(workspace, &file, &index, &degrees)?;
    let mut classes = file.references.classes.for_graph();
    class_of[0] = classes.len() as u32;
    classes.push(Class::named("(root)"));
    Ok(Graph {
        about,
        classes,
        class_of,
        sizes,
        edges,
        garbage_shares: false,
        details: Box::new(file),
    })
}

/// Fills the index, completes the roots, and counts the edges in each piece.
fn index_ids(workspace: &Workspace, file: &mut Reread, index: &mut Index) -> Result<Vec<usize>> {
    let references = &file.references;
    let pieces = file.pieces.par_iter().zip(&file.starts).with_min_len(16);
    let buffers = || (Walker::new(&file.input, file.width), Vec::new());
    let found = pieces.map_init(buffers, |(walker, ids), (piece, start)| {
        let (mut edges, mut threads) = (0, Vec::new());
        walker.span = piece.span;
        ids.clear();
        while let Some(object) = walker.next_object()? {
            let class = references.class(object)?;
            ids.push(object.id);
            references.each(walker, object, class, |_| edges += 1)?;
            if references.holds_locals(object, class) {
                threads.push(object.id);
            }
        }
        if ids.len() != piece.objects as usize {
            return Err(Error::changed(piece.span.start));
        }
        index.insert(start - 1, ids);
        workspace.advance(piece.span.end - piece.span.start);
        Ok((edges, threads))
    });
    let (degrees, threads): (Vec<usize>, Vec<Vec<u64>>) = found.collect::<Result<_>>()?;
    index.seal();

    // Locals keep their objects alive even if their thread's object is not in the file.
    let threads: FxHashSet<_> = threads.into_iter().flatten().collect();
    let mut strays: Vec<_> =
        references.locals.iter().filter(|(id, _)| !threads.contains(id)).collect();
    strays.sort_unstable_by_key(|&(id, _)| id);
    file.roots.extend(strays.into_iter().flat_map(|(_, locals)| locals));
    Ok(degrees)
}

fn fill(
    workspace: &Workspace,
    file: &Reread,
    index: &Index,
    degrees: &[usize],
) -> Result<(Column<u32>, Sizes, Edges)> {
    let (count, roots) = (file.starts[file.pieces.len()], file.roots.len());
    let edge_count = roots + degrees.iter().sum::<usize>();
    Error::check_limits(0, edge_count as u64)?;
    let mut class_of = Column::new(workspace, count)?;
    let mut sizes = Column::new(workspace, count)?;
    let mut first = Column::new(workspace, count + 1)?;
    let mut targets = Column::new(workspace, edge_count)?;
    let mut links = Column::new(workspace, edge_count)?;
    // A target is a rank at first, since the node of that rank may not have been met yet.
    let by_rank = Column::<AtomicU32>::new(workspace, count)?;
    for (root, target, link) in izip!(&file.roots, targets.iter_mut(), links.iter_mut()) {
        (*target, *link) = (index.rank(root.id).unwrap_or(NOWHERE), root.link.0);
    }
    first[count] = edge_count as u32;

    let objects = || file.pieces.iter().map(|piece| piece.objects as usize);
    let edge_starts =
        degrees.iter().scan(roots, |end, degree| Some(std::mem::replace(end, *end + degree)));
    let parts = izip!(
        izip!(&file.pieces, &file.starts, edge_starts),
        izip!(
            split(&mut class_of[1..], objects()),
            split(&mut sizes[1..], objects()),
            split(&mut first[1..], objects())
        ),
        split(&mut targets[roots..], degrees.iter().copied()),
        split(&mut links[roots..], degrees.iter().copied()),
    );
    let parts = parts.collect::<Vec<_>>().into_par_iter().with_min_len(16);
    let large = parts.map_init(
        || Walker::new(&file.input, file.width),
        |walker, part| {
            let ((piece, &start, edge_start), (class_of, sizes, first), targets, links) = part;
            let (references, mut large, mut edge) = (&file.references, Vec::new(), 0);
            let (classes, layout) = (&references.classes, references.classes.layout);
            walker.span = piece.span;
            for (node, class_cell, size_cell, first) in
                izip!(start as u32.., class_of, sizes, first)
            {
                let object =
                    walker.next_object()?.ok_or_else(|| Error::changed(piece.span.start))?;
                let class = references.class(object)?;
                let (shown_class, size) = match object.form {
                    Form::Instance { .. } => (class, classes.list[class].size),
                    Form::ObjectArray { len, .. } => {
                        (class, layout.array(Type::Reference, len.into()))
                    }
                    Form::PrimitiveArray { element, len, .. } => {
                        (class, layout.array(element, len.into()))
                    }
                    Form::Class => (classes.class_class, classes.list[class].own_size),
                };
                (*class_cell, *first) = (shown_class as u32, (edge_start + edge) as u32);
                *size_cell = Sizes::cell(Node(node), size, &mut large);
                let rank = index.rank(object.id).ok_or_else(|| Error::changed(object.values))?;
                let owner = &by_rank[rank as usize];
                // Of records that share an id, the same one must win however the threads run.
                if index.has_duplicates() {
                    _ = owner.fetch_max(node, Relaxed)
                } else {
                    owner.store(node, Relaxed)
                }
                references.each(walker, object, class, |reference| {
                    if let (Some(target), Some(link)) = (targets.get_mut(edge), links.get_mut(edge))
                    {
                        (*target, *link) =
                            (index.rank(reference.id).unwrap_or(NOWHERE), reference.link.0);
                    }
                    edge += 1;
                })?;
            }
            workspace.advance(piece.span.end - piece.span.start);
            if edge == targets.len() { Ok(large) } else { Err(Error::changed(piece.span.start)) }
        },
    );
    let large: Vec<_> = large.collect::<Result<_>>()?;

    targets.par_chunks_mut(1 << 16).zip(links.par_chunks_mut(1 << 16)).for_each(
        |(targets, links)| {
            for (target, link) in targets.iter_mut().zip(links) {
                match by_rank.get(*target as usize) {
                    Some(node) => *target = node.load(Relaxed),
                    None => (*target, *link) = (Node::ROOT.0, Link::BROKEN.0),
                }
            }
        },
    );
    Ok((class_of, Sizes::new(sizes, large.into_iter().flatten())?, Edges { first, targets, links }))
}
