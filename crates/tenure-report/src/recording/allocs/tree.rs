//! The allocation tree, from the outermost frames down or from the sites up.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{FrameId, StackId};

use super::tally::{Order, StackTallies, Tally};
use crate::Selection;
use crate::recording::CodePosition;
use crate::recording::replay::{Catalog, MAX_DEPTH};

/// Readers of JSON refuse nesting past 128, and a node takes two levels. A deeper tree loses frames
/// that only pass a call on, and then whatever still lies deeper counts as its ancestor's own.
const MAX_NESTING: usize = 60;
const KEPT_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ts_rs::TS)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    TopDown,
    BottomUp,
}

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "StackNode")]
pub struct Node {
    #[serde(flatten)]
    pub position: CodePosition,
    /// Recursive calls were folded into this frame.
    pub recursive: bool,
    /// The frames that are left out between its parent and this one.
    pub skipped: usize,
    /// This node and all below it, including children that the limit left out.
    #[serde(flatten)]
    pub total: Tally,
    /// The stacks that end here.
    #[serde(rename = "self")]
    pub own: Tally,
    pub children: Vec<Node>,
}

/// A node before pruning. Parents come before their children, and the root is first.
#[derive(Clone, Copy, Default)]
struct Branch {
    parent: usize,
    frame: FrameId,
    recursive: bool,
    own: Tally,
    total: Tally,
}

/// The tree of the stacks that have a frame which passes the filter.
pub fn build(
    catalog: &Catalog,
    tallies: &StackTallies,
    direction: Direction,
    order: Order,
    selection: &Selection,
) -> Node {
    let frames = (0..catalog.frames.len() as u32).map(FrameId);
    let frames: Vec<_> = frames.map(|frame| catalog.position(frame).is_in(selection)).collect();
    let mut admitted = vec![selection.filter.is_none()];
    for stack in &catalog.stacks[1..] {
        admitted.push(admitted[stack.parent.index()] || frames[stack.frame.index()]);
    }
    let stacks = tallies.iter().filter(|(stack, _)| admitted[stack.index()]);
    let branches = match direction {
        Direction::TopDown => top_down(catalog, stacks),
        Direction::BottomUp => bottom_up(catalog, stacks, order, selection.limit),
    };
    let children = heaviest_children(&branches, order, selection.limit);
    let mut heights = vec![0; branches.len()];
    for (index, below) in children.iter().enumerate().rev() {
        heights[index] = below.iter().map(|&child| heights[child] + 1).max().unwrap_or(0);
    }
    Nesting { catalog, branches, children, heights }.node(0, 0)
}

fn top_down(catalog: &Catalog, stacks: impl Iterator<Item = (StackId, Tally)>) -> Vec<Branch> {
    let mut branches: Vec<_> = (catalog.stacks.iter())
        .map(|stack| Branch {
            parent: stack.parent.index(),
            frame: stack.frame,
            recursive: stack.recursive,
            ..Branch::default()
        })
        .collect();
    stacks.for_each(|(stack, tally)| branches[stack.index()].own = tally);
    for index in (0..branches.len()).rev() {
        let Branch { parent, own, mut total, .. } = branches[index];
        total += own;
        branches[index].total = total;
        if index > 0 {
            branches[parent].total += total;
        }
    }
    branches
}

/// Stacks share few of their inner frames, so the whole tree would have a node for nearly every
/// frame of each. It is grown from the heaviest node on, only as far as it will be shown.
fn bottom_up(
    catalog: &Catalog,
    stacks: impl Iterator<Item = (StackId, Tally)>,
    order: Order,
    limit: Option<usize>,
) -> Vec<Branch> {
    let mut root = Branch::default();
    let stacks = stacks.map(|(stack, tally)| {
        root.total += tally;
        (catalog.up_to_site(stack), tally)
    });
    // For each branch, what is left of the stacks that pass through it.
    let mut passing = vec![stacks.collect::<Vec<_>>()];
    let (mut branches, mut has_child, mut leaves) = (vec![root], vec![false], 1);
    let mut unopened = BinaryHeap::from([Reverse((order.key(&root.total), 0, 0))]);
    while let Some(Reverse((_, parent, depth))) = unopened.pop() {
        if parent > 0 {
            leaves += usize::from(std::mem::replace(&mut has_child[branches[parent].parent], true));
        }
        if limit.is_some_and(|limit| leaves > limit) {
            break;
        }
        let (first, mut known) = (branches.len(), FxHashMap::default());
        for (stack, tally) in std::mem::take(&mut passing[parent]) {
            if stack == StackId::EMPTY || depth == MAX_DEPTH {
                branches[parent].own += tally;
                continue;
            }
            let (frame, outer) =
                (catalog.stacks[stack.index()].frame, catalog.stacks[stack.index()].parent);
            let child = *known.entry(frame).or_insert_with(|| {
                branches.push(Branch { parent, frame, ..Branch::default() });
                passing.push(Vec::new());
                branches.len() - 1
            });
            branches[child].total += tally;
            passing[child].push((outer, tally));
        }
        has_child.resize(branches.len(), false);
        let children = (first..branches.len()).filter(|&child| !branches[child].total.is_empty());
        unopened.extend(
            children.map(|child| Reverse((order.key(&branches[child].total), child, depth + 1))),
        );
    }
    branches
}

/// Takes nodes from the heaviest down, until the tree has `limit` leaves.
fn heaviest_children(branches: &[Branch], order: Order, limit: Option<usize>) -> Vec<Vec<usize>> {
    let mut ranked: Vec<_> =
        (1..branches.len()).filter(|&n| !branches[n].total.is_empty()).collect();
    // Stable, so that a parent stays ahead of a child that weighs the same.
    ranked.sort_by_key(|&node| order.key(&branches[node].total));
    let mut children = vec![Vec::new(); branches.len()];
    let mut leaves = 1;
    for node in ranked {
        let siblings: &mut Vec<_> = &mut children[branches[node].parent];
        leaves += usize::from(!siblings.is_empty());
        if limit.is_some_and(|limit| leaves > limit) {
            break;
        }
        siblings.push(node);
    }
    children
}

struct Nesting<'a> {
    catalog: &'a Catalog,
    branches: Vec<Branch>,
    children: Vec<Vec<usize>>,
    heights: Vec<usize>,
}

impl Nesting<'_> {
    fn node(&self, mut index: usize, depth: usize) -> Node {
        let mut skipped = 0;
        while let [only] = self.children[index][..]
            && depth > KEPT_DEPTH
            && depth + self.heights[index] > MAX_NESTING
            && self.branches[only].total.bytes == self.branches[index].total.bytes
        {
            (index, skipped) = (only, skipped + 1);
        }
        let branch @ Branch { total, .. } = self.branches[index];
        let children = if depth < MAX_NESTING { &self.children[index][..] } else { &[] };
        Node {
            position: match index {
                0 => CodePosition::of_function("(root)"),
                _ => self.catalog.position(branch.frame),
            },
            recursive: branch.recursive,
            skipped,
            total,
            own: if depth < MAX_NESTING { branch.own } else { total },
            children: children.iter().map(|&child| self.node(child, depth + 1)).collect(),
        }
    }
}
