//! The tree as V8's allocation tracker keeps it: by function alone, numbered in order of creation.

use rustc_hash::FxHashMap;

use super::tally::{StackTallies, Tally};
use crate::recording::Analysis;
use crate::recording::replay::{Death, Object, Run};

/// A node, in a list that is in depth-first order.
#[derive(Debug)]
pub struct FunctionNode {
    /// From 1, which is the root.
    pub id: usize,
    pub depth: usize,
    /// `None` for the root.
    pub function: Option<String>,
    pub own: Tally,
}

#[derive(Default)]
pub struct FunctionTreeAnalysis(StackTallies);

impl Analysis for FunctionTreeAnalysis {
    type Report = Vec<FunctionNode>;

    fn freed(&mut self, _: &Run, object: &Object, _: Death) {
        self.0.freed(object);
    }

    fn finish(mut self, run: &Run) -> Vec<FunctionNode> {
        self.0.finish(run);
        let root = FunctionNode { id: 1, depth: 0, function: None, own: self.0.0[0] };
        let (mut nodes, mut children) = (vec![root], vec![Vec::new()]);
        let mut known = FxHashMap::default();
        let mut node_of_stack = vec![0];
        for (stack, &tally) in run.catalog.stacks.iter().zip(&self.0.0).skip(1) {
            let parent: usize = node_of_stack[stack.parent.index()];
            let frame = &run.catalog.frames[stack.frame.index()];
            let function = (&frame.function, &frame.file, frame.function_line);
            let node = *known.entry((parent, function)).or_insert_with(|| {
                let (id, depth) = (nodes.len() + 1, nodes[parent].depth + 1);
                let function = Some(frame.function.clone());
                nodes.push(FunctionNode { id, depth, function, own: Tally::default() });
                children.push(Vec::new());
                children[parent].push(id - 1);
                id - 1
            });
            nodes[node].own += tally;
            node_of_stack.push(node);
        }

        let (mut rank, mut pending) = (vec![0; nodes.len()], vec![0]);
        for next in 0.. {
            let Some(node) = pending.pop() else { break };
            rank[node] = next;
            pending.extend(children[node].iter().rev());
        }
        nodes.sort_by_key(|node| rank[node.id - 1]);
        nodes
    }
}
