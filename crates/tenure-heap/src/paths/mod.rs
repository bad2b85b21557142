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
    pub edge: Edge,
    pub label: Label,
    pub node: Node,
    /// How many steps of a linked list were left out just before this one.
    pub skipped: u32,
}
