//! The allocation tree, from the outermost frames down or from the sites up.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{FrameId, Origin, StackId};

use super::tally::{Order, StackTallies, Tally};
use crate::Selection;
use crate::recording::Place;
use crate::recording::replay::Catalog;

/// Readers of JSON refuse nesting past 128, and a node takes two levels. A deeper tree loses frames
/// that only pass a call on, and then whatever still lies deeper counts as its ancestor's own.
const MAX_DEPTH: usize = 60;
const KEPT_DEPTH: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Direction {
    TopDown,
    BottomUp,
}

#[derive(Debug, Serialize)]
pub struct Node {
    #[serde(flatten)]
    pub place: Place,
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
    let frames: Vec<_> = frames.map(|frame| catalog.place(frame).is_in(selection)).collect();
    let mut admitted = vec![selection.filter.is_none()];
    for stack in &catalog.stacks[1..] {
        admitted.push(admitted[stack.parent.index()] || frames[stack.frame.index()]);
    }
    let stacks = tallies.iter().filter(|(stack, _)| admitted[stack.index()]);
    let branches = match direction {
        Direction::TopDown => top_down(catalog, stacks),
        Direction::BottomUp => bottom_up(catalog, stacks),
    };

    let mut totals: Vec<_> = branches.iter().map(|branch| branch.own).collect();
    for (index, branch) in branches.iter().enumerate().skip(1).rev() {
        let total = totals[index];
        totals[branch.parent] += total;
    }
    let children = heaviest_children(&branches, &totals, order, selection.limit);
    let mut heights = vec![0; branches.len()];
    for (index, below) in children.iter().enumerate().rev() {
        heights[index] = below.iter().map(|&child| heights[child] + 1).max().unwrap_or(0);
    }
    Nesting { catalog, branches, totals, children, heights }.node(0, 0)
}

fn top_down(catalog: &Catalog, stacks: impl Iterator<Item = (StackId, Tally)>) -> Vec<Branch> {
    let mut branches: Vec<_> = (catalog.stacks.iter())
        .map(|stack| Branch {
            parent: stack.parent.index(),
            frame: stack.frame,
            recursive: stack.recursive,
            own: Tally::default(),
        })
        .collect();
    stacks.for_each(|(stack, tally)| branches[stack.index()].own = tally);
    branches
}

fn bottom_up(catalog: &Catalog, stacks: impl Iterator<Item = (StackId, Tally)>) -> Vec<Branch> {
    let mut branches = vec![Branch::default()];
    let mut known = FxHashMap::default();
    for (stack, tally) in stacks {
        let has_site = catalog.site(stack).frame().is_some();
        let frames = catalog.outwards(stack).skip_while(|frame| {
            has_site && catalog.frames[frame.index()].origin == Origin::Runtime
        });
        let last = frames.fold(0, |parent, frame| {
            *known.entry((parent, frame)).or_insert_with(|| {
                branches.push(Branch { parent, frame, ..Branch::default() });
                branches.len() - 1
            })
        });
        branches[last].own += tally;
    }
    branches
}

/// Takes nodes from the heaviest down, until the tree has `limit` leaves.
fn heaviest_children(
    branches: &[Branch],
    totals: &[Tally],
    order: Order,
    limit: Option<usize>,
) -> Vec<Vec<usize>> {
    let mut ranked: Vec<_> = (1..branches.len()).filter(|&n| !totals[n].is_empty()).collect();
    // Stable, so that a parent stays ahead of a child that weighs the same.
    ranked.sort_by_key(|&node| order.key(&totals[node]));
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
    totals: Vec<Tally>,
    children: Vec<Vec<usize>>,
    heights: Vec<usize>,
}

impl Nesting<'_> {
    fn node(&self, mut index: usize, depth: usize) -> Node {
        let mut skipped = 0;
        while let [only] = self.children[index][..]
            && depth > KEPT_DEPTH
            && depth + self.heights[index] > MAX_DEPTH
            && self.totals[only].bytes == self.totals[index].bytes
        {
            (index, skipped) = (only, skipped + 1);
        }
        let (branch, total) = (self.branches[index], self.totals[index]);
        let children = if depth < MAX_DEPTH { &self.children[index][..] } else { &[] };
        Node {
            place: match index {
                0 => Place::unplaced("(root)"),
                _ => self.catalog.place(branch.frame),
            },
            recursive: branch.recursive,
            skipped,
            total,
            own: if depth < MAX_DEPTH { branch.own } else { total },
            children: children.iter().map(|&child| self.node(child, depth + 1)).collect(),
        }
    }
}
