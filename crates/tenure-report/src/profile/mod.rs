//! A tree of stacks with figures, for tools that draw flame graphs.

mod dominators;
mod stacks;

pub use stacks::ProfileAnalysis;

use crate::recording::CodePosition;
use crate::recording::allocs::{Shown, Tally};
use crate::recording::replay::MAX_DEPTH;

pub struct Profile {
    /// Functions, or for a dump classes.
    pub frames: Vec<CodePosition>,
    pub stacks: Vec<Stack>,
    /// A figure that is unknown here means nothing in any stack.
    pub total: Shown,
    pub duration_ms: u64,
}

pub struct Stack {
    /// An earlier stack.
    pub parent: Option<usize>,
    pub frame: usize,
    /// Without that of longer stacks.
    pub own: Tally,
}

impl Profile {
    /// Each stack that has any figures, with its frames from the innermost.
    pub fn samples(&self) -> impl Iterator<Item = (Tally, Vec<usize>)> {
        self.stacks.iter().filter(|stack| !stack.own.is_empty()).map(|stack| {
            let outwards =
                std::iter::successors(Some(stack), |stack| Some(&self.stacks[stack.parent?]));
            (stack.own, outwards.take(MAX_DEPTH).map(|stack| stack.frame).collect())
        })
    }
}
