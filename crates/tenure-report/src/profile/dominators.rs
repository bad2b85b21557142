//! A dump's dominator tree, merged by class: a frame is as wide as what it retains.
//!
//! However a stack is shortened, it ends with the class of the objects that it counts.

use rustc_hash::FxHashMap;
use tenure_heap::{Graph, Reach, Result, Retention, TreeRow, Workspace, links};

use super::{Profile, Stack};
use crate::recording::CodePosition;
use crate::recording::allocs::Tally;

const MAX_DEPTH: usize = 64;
const MAX_STACKS: usize = 1 << 18;
const EXTRA_FRAMES: [&str; 3] = ["(unreachable)", "(other paths)", "(unattributed)"];

#[derive(Default)]
struct Merger {
    stacks: Vec<Stack>,
    steps: FxHashMap<(Option<usize>, usize), usize>,
}

impl Merger {
    fn step(&mut self, from: Option<usize>, frame: usize) -> usize {
        if let Some(&known) = self.steps.get(&(from, frame)) {
            return known;
        }
        let frame_of = |stack: Option<usize>| stack.map(|at| self.stacks[at].frame);
        let path: Vec<_> = std::iter::successors(from, |&at| self.stacks[at].parent).collect();
        // A list or tree repeats its steps, and goes back to where it first took this one.
        let repeats = |&at: &usize| {
            let Stack { parent, frame: same, .. } = self.stacks[at];
            same == frame && (Some(at) == from || frame_of(parent) == frame_of(from))
        };
        let earlier = links(path.iter().copied(), MAX_DEPTH, repeats).next();
        let stack = match earlier {
            Some(earlier) => earlier,
            None if path.len() >= MAX_DEPTH => self.step(Some(path[1]), frame),
            None => {
                self.stacks.push(Stack { parent: from, frame, own: Tally::default() });
                self.stacks.len() - 1
            }
        };
        self.steps.insert((from, frame), stack);
        stack
    }
}

impl Profile {
    pub fn of_dump(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let Retention { tree, reach } = Retention::new(workspace, graph)?;
        let mut merger = Merger::default();
        let [garbage, others, unattributed] =
            [0, 1, 2].map(|extra| merger.step(None, graph.classes.len() + extra));
        let held = |count, bytes| Tally {
            count,
            bytes,
            live_count: count,
            live_bytes: bytes,
            lacks_total: true,
            lacks_live: false,
        };
        let root_bytes = graph.sizes.get(tree.node(TreeRow::ROOT));
        merger.stacks[unattributed].own =
            held(u64::from(root_bytes > 0), graph.about.unattributed_bytes + root_bytes);

        tree.descend(workspace, |row, above| {
            let node = tree.node(row);
            let frame = graph.class_of[node.index()] as usize;
            let is_garbage = reach.of(node) == Reach::Unreachable;
            let mut from = above.map(|stack| stack as usize).or(is_garbage.then_some(garbage));
            if merger.stacks.len() >= MAX_STACKS && !merger.steps.contains_key(&(from, frame)) {
                from = Some(others);
            }
            let (stack, bytes) = (merger.step(from, frame), graph.sizes.get(node));
            merger.stacks[stack].own += held(u64::from(bytes > 0), bytes);
            stack as u32
        })?;

        let mut total = held(0, 0);
        merger.stacks.iter().for_each(|stack| total += stack.own);
        let names = graph.classes.iter().map(|class| &*class.name).chain(EXTRA_FRAMES);
        let frames = names.map(CodePosition::of_function).collect();
        Ok(Self { frames, stacks: merger.stacks, total: total.into(), duration_ms: 0 })
    }
}
