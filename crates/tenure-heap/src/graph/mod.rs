//! The heap graph: columns of nodes and edges with dense indexes.

mod about;
mod details;
mod edges;
mod flood;
mod frontier;
mod objects;
mod provenance;
mod rules;
mod runtime;
mod sizes;
mod vocabulary;

pub use about::{About, IdStyle};
pub use details::{Contents, Details, Identity, Label, Occupancy, Site, StoredText, StringVisitor};
pub use edges::{Edge, EdgeKind, Edges, Hold, Link};
pub(crate) use frontier::Frontier;
pub use objects::{
    Bytes, Collection, CollectionKind, Entry, EntryVisitor, ObjectReader, Value, quoted,
};
pub use provenance::{Agreement, Evidence, Provenance};
pub use rules::{Keys, Pattern, ReferencePattern, RuntimeRules, Suspect, without_line};
pub use runtime::{LoadedClass, Package, RuntimeState, StackFrame, Thread, WhichThreads};
pub use sizes::Sizes;
pub use vocabulary::{AllCode, NameKind, Vocabulary, is_index, may_tell_text};

use crate::{Bits, Column};

pub const MAX_NODES: u64 = 2_000_000_000;
pub const MAX_EDGES: u64 = 4_000_000_000;

/// An object's row in the columns. What the runtime calls it is its id: see [`Details::ids`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub u32);

impl Node {
    /// Stands for the runtime itself. Its edges are the collector's roots, labelled by kind.
    pub const ROOT: Self = Self(0);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a group of objects is called. Several classes may share a name.
#[derive(Clone, Debug, Default)]
pub struct Class {
    /// As the language's users write it.
    pub name: String,
    /// Where it is defined, to tell namesakes apart.
    pub origin: Option<String>,
    /// Its members have little in common, so one that points to another is not yet a linked list.
    pub catch_all: bool,
    /// The properties that define it, if the reader made it up for objects of one shape.
    pub shape: Vec<String>,
}

impl Class {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

/// A heap at one moment. The reader vouches that every index in it is in range.
pub struct Graph {
    pub about: About,
    /// The table that `class_of` points into.
    pub classes: Vec<Class>,
    pub class_of: Column<u32>,
    /// Each node's own size. Nodes of size zero are bookkeeping, and no histogram counts them.
    pub sizes: Sizes,
    pub edges: Edges,
    /// Whether a reference from garbage takes a live object away from its owner. That is not what
    /// a collector would do, but some runtimes' own tools count so, and users compare.
    pub garbage_shares: bool,
    /// The rows of objects that are in the dump only because Tenure's agent was in the process. They
    /// have no size and no edges, and [`Graph::nodes`] skips them.
    pub left_out: Option<Bits>,
    /// Ids, names and values, which few commands need for more than a few nodes.
    pub details: Box<dyn Details>,
    /// Set for a report that will be shared. Analyses go on using the real names, so that their
    /// results are the same, and whatever is shown goes through [`Graph::shown`].
    pub vocabulary: Option<std::sync::Arc<dyn Vocabulary>>,
}

impl Graph {
    /// Where the edge of `node` that has this label leads.
    pub fn follow(&self, node: Node, label: &str) -> crate::Result<Option<Node>> {
        let edges: Vec<_> = self.edges.leaving(node).map(|(edge, ..)| (node, edge)).collect();
        let labels = self.details.labels(self, &edges)?;
        let found = labels.into_iter().position(|other| self.details.spell(other) == label);
        Ok(found.map(|at| self.edges.target(edges[at].1)).filter(|&target| target != Node::ROOT))
    }

    /// Calls `visit` with each named edge that leaves one of `sources`, which are in order.
    pub fn each_named_edge(
        &self,
        sources: impl Iterator<Item = Node>,
        mut visit: impl FnMut(Node, Edge, u32),
    ) -> crate::Result<()> {
        const BATCH: usize = 1 << 18;
        let leaving = |source| self.edges.leaving(source).map(move |edge| (source, edge.0));
        let mut edges = sources.flat_map(leaving).peekable();
        while edges.peek().is_some() {
            let batch: Vec<_> = edges.by_ref().take(BATCH).collect();
            for (&(source, edge), label) in batch.iter().zip(self.details.labels(self, &batch)?) {
                if let Label::Name(label) = label {
                    visit(source, edge, label);
                }
            }
        }
        Ok(())
    }

    /// The name, without its package, of the class whose statics `node` holds.
    pub(crate) fn statics_name(&self, node: Node) -> crate::Result<String> {
        let class = self.details.summary(self, node, 200)?.unwrap_or_default();
        Ok(class.rsplit('.').next().unwrap_or_default().to_owned())
    }

    /// A test for the nodes whose class has one of these names.
    pub fn is_of(&self, names: Pattern) -> impl Fn(Node) -> bool {
        let flags: Vec<_> = self.classes.iter().map(|class| names.matches(&class.name)).collect();
        move |node| flags[self.class_of[node.index()] as usize]
    }

    /// How many nodes there are, with the root.
    pub fn node_count(&self) -> usize {
        self.class_of.len()
    }

    /// Every node, the root first.
    pub fn nodes(&self) -> impl Iterator<Item = Node> {
        (0..self.node_count() as u32).map(Node).filter(|&node| !self.is_left_out(node))
    }

    #[inline]
    pub fn is_left_out(&self, node: Node) -> bool {
        self.left_out.as_ref().is_some_and(|rows| rows.contains(node.index()))
    }

    /// For each class, the one that stands for it. A class that is loaded again and again is one
    /// kind of object to the programmer, though two that share a name by chance are not.
    pub(crate) fn kinds(&self) -> Vec<u32> {
        const MIN_COPIES: usize = 8;
        let mut copies = rustc_hash::FxHashMap::<&str, (u32, usize)>::default();
        for (at, class) in (0..).zip(&self.classes) {
            copies.entry(&class.name).or_insert((at, 0)).1 += 1;
        }
        let kind = |(at, class): (u32, &Class)| match copies[&*class.name] {
            (first, MIN_COPIES..) => first,
            _ => at,
        };
        (0..).zip(&self.classes).map(kind).collect()
    }

    pub fn class(&self, node: Node) -> &Class {
        &self.classes[self.class_of[node.index()] as usize]
    }
}
