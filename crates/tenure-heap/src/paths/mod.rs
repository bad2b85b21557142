//! Why an object is alive: short paths from the roots.

mod abridge;
mod annotated;
mod fold;
mod merge;
mod tree;

pub(crate) use abridge::{Abridger, Stop};
pub use annotated::{AnnotatedPath, Role};
pub use fold::fold;
pub use merge::{MergedPaths, PathGroup};
pub use tree::PathTree;

use crate::{Edge, Label, Node};

/// One step of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    /// The reference followed.
    pub edge: Edge,
    /// What it is called.
    pub label: Label,
    /// Where it leads.
    pub node: Node,
    /// How many steps of a linked list were left out just before this one.
    pub skipped: u32,
}

/// The longest run of steps whose repetition is taken for a linked list.
const MAX_PERIOD: usize = 4;

impl Label {
    /// The same for every slot of an array, so that paths through any of them compare equal.
    fn general(self) -> Self {
        match self {
            Self::Index(_) => Self::Index(0),
            name => name,
        }
    }
}
