//! What a dump says of the runtime itself: its threads, its classes and its settings.

use super::{Node, Site};

#[derive(Clone, Debug)]
pub struct Thread {
    pub node: Node,
    pub name: Option<String>,
    /// In the runtime's own words, such as `TIMED_WAITING`.
    pub state: Option<&'static str>,
    pub is_daemon: bool,
    pub is_virtual: bool,
    /// The dump was written because this thread ran out of memory.
    pub threw_oom: bool,
    /// Innermost first.
    pub frames: Vec<StackFrame>,
    /// What it holds in no frame that the dump names.
    pub other_locals: Vec<Node>,
}

#[derive(Clone, Debug)]
pub struct StackFrame {
    pub site: Site,
    pub is_native: bool,
    /// The objects in its variables, each once. The dump does not have their names.
    pub locals: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhichThreads {
    All,
    /// This costs nothing if there is none.
    OutOfMemory,
}

/// A class that is itself an object on the heap.
#[derive(Clone, Copy, Debug)]
pub struct LoadedClass {
    /// Its place among the graph's classes.
    pub class: usize,
    /// The object that has its statics.
    pub node: Node,
    /// `None` for the runtime's own.
    pub loader: Option<Node>,
}

/// The unit in which code is shipped.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Package {
    pub name: String,
    /// Where it is installed, which tells two copies apart.
    pub folder: Option<String>,
}

impl Package {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), folder: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct RuntimeState {
    /// The map of system properties.
    pub properties: Option<Node>,
    /// How many objects have a finalizer that has not run.
    pub finalizable: u64,
    /// Those of them that are dead, and wait for it to run.
    pub finalizer_queue: Vec<Node>,
}
