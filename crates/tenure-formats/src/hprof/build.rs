//! The two passes that make a graph. Nodes are numbered in file order, after the root.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use tenure_heap::{Class, Graph, Link, Workspace};

use super::details::HprofDetails;
use super::fill::fill;
use super::index::Index;
use super::lookup::Lookup;
use super::memo::Memo;
use super::references::{Names, Reference, References};
use super::roots::Roots;
use super::walker::{Form, Record};
use super::{FirstPass, agent, omitted};
use crate::{Error, Input, Result};

pub fn graph(workspace: &Workspace, input: &Arc<Input>, first: FirstPass) -> Result<Graph> {
    let FirstPass { top_level, scan, classes, mut about } = first;
    let mut starts = vec![1];
    for piece in &scan.pieces {
        starts.push(starts[starts.len() - 1] + piece.objects as usize);
    }
    let count = starts[scan.pieces.len()];
    Error::check_limits(count as u64 - 1, 0)?;

    let mut names = Names::default();
    let roots = Roots::new(&top_level, &scan, &classes, &mut names);
    let omitted = omitted::by_type(&classes, &mut names);
    let class_data = match omitted::untyped_fields(&classes) {
        0 => Vec::new(),
        count => vec![names.reference(0, Link::BROKEN, "class data"); count],
    };
    let references = References::new(classes, &scan, &roots.classes, roots.locals, &mut names);
    let mut index = Index::new(workspace, count - 1, scan.id_bits, scan.regions.as_ref())?;
    let (input, pieces) = (Arc::clone(input), scan.pieces);
    let mut file = HprofDetails {
        input,
        heap: top_level.heap,
        is_ours: references.classes.are_ours(),
        lookup: Lookup::new(pieces.len()),
        threads: roots.threads,
        pieces,
        starts,
        references,
        roots: roots.global,
        names: names.list,
        code_names: top_level.code_names(),
    };

    workspace.begin("Reading objects", 2 * file.input.len());
    let degrees = index_ids(workspace, &mut file, &mut index, &omitted)?;
    file.roots.extend(&class_data);
    let (mut class_of, sizes, mut edges, missing) = fill(workspace, &file, &index, &degrees)?;
    about.damage = about.damage.or_else(|| missing.damage(edges.targets.len()));
    if !class_data.is_empty() && about.damage.is_none() {
        let classes = &file.references.classes;
        omitted::link_class_data(workspace, classes, &class_of, &mut edges, class_data.len())?;
    }
    let agents_classes = agent::class_ids(&file.references.classes);
    let mut classes = file.references.classes.for_graph();
    class_of[0] = classes.len() as u32;
    classes.push(Class::named("(root)"));
    let mut graph = Graph {
        about,
        classes,
        class_of,
        sizes,
        edges,
        garbage_shares: false,
        left_out: None,
        vocabulary: None,
        details: Box::new(file),
    };
    if !agents_classes.is_empty() {
        agent::leave_out(workspace, &mut graph, &agents_classes)?;
    }
    Ok(graph)
}

/// Fills the index, completes the roots, and counts the edges in each piece.
fn index_ids(
    workspace: &Workspace,
    file: &mut HprofDetails,
    index: &mut Index,
    omitted: &[Option<Reference>],
) -> Result<Vec<usize>> {
    let references = &file.references;
    let pieces = file.pieces.par_iter().zip(&file.starts).with_min_len(16);
    let buffers = || (file.walker(), Vec::new(), Memo::new(), Memo::new());
    let found = pieces.map_init(buffers, |(walker, ids, memo, regions), (piece, start)| {
        let (mut edges, mut threads, mut held) = (0, Vec::new(), Vec::new());
        walker.span = piece.span;
        ids.clear();
        walker.each(
            u64::MAX,
            #[inline(always)]
            |record, mut values| {
                let Record::Object(object) = record else { return Ok(()) };
                let class = references.class_with(memo, object)?;
                ids.push(object.id);
                references.each(&mut values, object, class, |_| edges += 1)?;
                if references.holds_locals(object, class) {
                    threads.push(object.id);
                }
                if let (Some(root), Form::Instance { .. }) = (&omitted[class], object.form) {
                    held.push(Reference { id: object.id, ..*root });
                }
                Ok(())
            },
        )?;
        if ids.len() != piece.objects as usize {
            return Err(Error::changed(piece.span.start));
        }
        index.insert(start - 1, ids, regions);
        workspace.advance(piece.span.end - piece.span.start);
        Ok((edges, (threads, held)))
    });
    let (degrees, (threads, held)): (Vec<usize>, (Vec<_>, Vec<_>)) =
        found.collect::<Result<_>>()?;
    index.seal();

    // Locals keep their objects alive even if their thread's object is not in the file.
    let threads: FxHashSet<_> = threads.into_iter().flatten().collect();
    let mut strays: Vec<_> =
        references.locals.iter().filter(|(id, _)| !threads.contains(id)).collect();
    strays.sort_unstable_by_key(|&(id, _)| id);
    file.roots.extend(strays.into_iter().flat_map(|(_, locals)| locals));
    file.roots.extend(held.into_iter().flatten());
    Ok(degrees)
}
