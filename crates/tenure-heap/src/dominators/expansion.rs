//! Puts the private nodes back in the tree of a heap's core, just where a search of the whole would have.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;
use rayon::prelude::*;

use super::core::{Core, Part, is_landmark};
use super::layout::{HAS_CHILDREN, IS_LAST_CHILD, Preorder};
use crate::{Bits, Column, Edges, Result, Workspace, prefetch, split};

/// A piece stays in its thread's cache.
const LANDMARKS_PER_PIECE: usize = 8;
/// Enough for many threads, in some megabytes.
const PIECES_AT_ONCE: usize = 128;

/// Some rows, whose place is known only once all before them have been listed.
#[derive(Default)]
struct Piece {
    nodes: Vec<u32>,
    shapes: Vec<u8>,
    pending: Vec<(u32, u8)>,
}

pub fn expand(
    workspace: &Workspace,
    edges: &Edges,
    core: &Core,
    tree: &Preorder,
) -> Result<Preorder> {
    let count = edges.first.len() - 1;
    let (mut nodes, mut shapes) =
        (Column::new(workspace, count)?, Bits::new(workspace, 2 * count)?);
    let is_cut = |&row: &usize| matches!(core.part(tree.nodes[row]), Part::Member(node) if is_landmark(node));
    let cuts = (1..tree.nodes.len()).filter(is_cut).step_by(LANDMARKS_PER_PIECE);
    let bounds = [0].into_iter().chain(cuts).chain([tree.nodes.len()]);
    let ranges = Vec::from_iter(bounds.tuple_windows().map(|(start, end)| start..end));

    let mut pieces = Vec::from_iter(ranges.iter().take(PIECES_AT_ONCE).map(|_| Piece::default()));
    let (words, mut done) = (shapes.0.shared(), 0);
    for ranges in ranges.chunks(PIECES_AT_ONCE) {
        let (pieces, start) = (&mut pieces[..ranges.len()], done);
        let work = pieces.par_iter_mut().zip(ranges).with_max_len(1);
        work.for_each(|(piece, rows)| piece.list(edges, core, tree, rows.clone()));
        let places = split(&mut nodes[start..], pieces.iter().map(|piece| piece.nodes.len()));
        let places = Vec::from_iter(places.into_iter().map(|place| {
            done += place.len();
            (done - place.len(), place)
        }));
        places.into_par_iter().zip(&*pieces).for_each(|((start, place), piece)| {
            place.copy_from_slice(&piece.nodes);
            let (head, rest) = piece.shapes.split_at(place.len().min(32 - start % 32));
            let pack =
                |shapes: &[u8]| shapes.iter().rfold(0, |word, &it| word << 2 | u64::from(it));
            let packed =
                [pack(head) << (start % 32 * 2)].into_iter().chain(rest.chunks(32).map(pack));
            words[start / 32..]
                .iter()
                .zip(packed)
                .for_each(|(word, bits)| _ = word.fetch_or(bits, Relaxed));
        });
    }
    workspace.advance(3 * count.saturating_sub(tree.nodes.len()) as u64);
    Ok(Preorder { nodes, shapes })
}

impl Piece {
    fn list(&mut self, edges: &Edges, core: &Core, tree: &Preorder, rows: Range<usize>) {
        // Kept apart from their neighbours' meanwhile, which share a cache line.
        let Self { mut nodes, mut shapes, mut pending } = std::mem::take(self);
        nodes.clear();
        shapes.clear();
        let (first, targets) = (&edges.first[..], &edges.targets[..]);
        for row in rows {
            let (mut children, mut is_last) = match core.part(tree.nodes[row]) {
                Part::Run(children) => (children, tree.shape(row) & IS_LAST_CHILD),
                Part::Member(node) => {
                    nodes.push(node);
                    shapes.push(tree.shape(row));
                    continue;
                }
            };
            loop {
                for &child in targets[children].iter().rev() {
                    prefetch(first, child as usize);
                    pending.push((child, std::mem::take(&mut is_last)));
                }
                let Some((node, shape)) = pending.pop() else { break };
                children = first[node as usize] as usize..first[node as usize + 1] as usize;
                is_last = IS_LAST_CHILD;
                nodes.push(node);
                shapes.push(shape + u8::from(!children.is_empty()) * HAS_CHILDREN);
            }
        }
        *self = Self { nodes, shapes, pending };
    }
}
