use std::borrow::Cow;

use super::objects::ByLabel;
use super::{
    Class, Edge, Graph, LoadedClass, Node, ObjectReader, Package, RuntimeState, Thread, Vocabulary,
    WhichThreads,
};
use crate::{Result, Workspace};

/// What a reader keeps to itself, or reads again from the file when asked.
///
/// Calls that take a slice cost least when it is sorted.
pub trait Details: Send + Sync {
    /// The runtime's id of each node.
    fn ids(&self, nodes: &[Node]) -> Result<Vec<u64>>;

    fn find(&self, id: u64) -> Result<Option<Node>>;

    fn find_all(&self, ids: &[u64]) -> Result<Vec<Option<Node>>> {
        ids.iter().map(|&id| self.find(id)).collect()
    }

    /// The label of each edge, given with its source.
    fn labels(&self, graph: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Label>>;

    /// The text of a [`Label::Name`].
    fn name(&self, name: u32) -> Cow<'_, str>;

    /// A name for a variable that the dump only numbers. It takes a search, so only paths ask.
    fn variable(&self, _: &Graph, _scope: Node, _number: u32) -> Result<Option<Label>> {
        Ok(None)
    }

    /// What tells a node from others of its class, such as a string's text or a function's name,
    /// in at most about `limit` characters.
    fn summary(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>>;

    /// What a node holds besides references, with at most `limit` elements of an array. Its first
    /// `skip` values are left out, and count as unread.
    fn contents(&self, _: &Graph, _: Node, _skip: usize, _limit: usize) -> Result<Contents> {
        Ok(Contents::default())
    }

    /// What would identify the node in another dump of the same process. An address does not.
    fn identity(&self, _: &Graph, _: Node) -> Option<Identity> {
        None
    }

    /// Tells the names that may be shared from data. This may take a pass over the dump.
    /// It has no default, since a reader that forgot it would give data away.
    fn vocabulary(&self, workspace: &Workspace, graph: &Graph) -> Result<Box<dyn Vocabulary>>;

    /// The names of the classes that the program or its runtime has loaded, with or without
    /// objects. A name may come more than once.
    fn defined_classes(&self, graph: &Graph) -> Result<Vec<String>> {
        Ok(graph.classes.iter().map(|class| class.name.clone()).collect())
    }

    /// The sites that allocated those of `nodes` for which the dump says.
    fn sites(&self, _nodes: &[Node]) -> Result<Vec<Site>> {
        Ok(Vec::new())
    }

    /// Visits the strings, in any order.
    fn strings(&self, _: &Workspace, _: &Graph, _: StringVisitor) -> Result<()> {
        Ok(())
    }

    /// How full a node is, if its class is among the rules' collections and the dump says.
    fn occupancy(&self, _graph: &Graph, _node: Node) -> Option<Occupancy> {
        None
    }

    /// Reads fields, values and entries.
    fn objects<'a>(&'a self, graph: &'a Graph) -> Box<dyn ObjectReader + 'a> {
        Box::new(ByLabel(graph))
    }

    /// In the dump's order. Most formats have none.
    fn threads(&self, _: &Workspace, _: &Graph, _: WhichThreads) -> Result<Vec<Thread>> {
        Ok(Vec::new())
    }

    /// Empty unless the runtime has class loaders.
    fn loaded_classes(&self, _: &Graph) -> Result<Vec<LoadedClass>> {
        Ok(Vec::new())
    }

    fn package(&self, _: &Class) -> Package {
        Package::named("(unknown)")
    }

    /// `None` if the format has none of it.
    fn runtime_state(&self, _: &Graph) -> Result<Option<RuntimeState>> {
        Ok(None)
    }

    fn spell(&self, label: Label) -> String {
        match label {
            Label::Index(index) => format!("[{index}]"),
            Label::Name(name) => self.name(name).into_owned(),
        }
    }
}

/// What an edge is called. Equal labels have equal text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// A position in an array or table.
    Index(u32),
    /// A key for [`Details::name`].
    Name(u32),
}

/// The values in an object that are not references to other objects.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// Elements in an array, or characters in a string.
    pub length: Option<u64>,
    /// Names and values, as the language would print them.
    pub values: Vec<(String, String)>,
    /// How many more elements there are, past the limit.
    pub unread: u64,
    /// Which values the format leaves out, as a sentence.
    pub caveat: Option<&'static str>,
}

impl Contents {
    pub fn without(mut self, skip: usize) -> Self {
        self.unread += self.values.drain(..skip.min(self.values.len())).len() as u64;
        self
    }
}

/// Takes the strings among the nodes that it wants.
pub struct StringVisitor<'a> {
    pub wanted: &'a dyn Fn(Node) -> bool,
    pub visit: &'a mut dyn FnMut(StoredText),
}

/// A string, as far as its dump keeps it.
#[derive(Clone, Copy, Debug)]
pub struct StoredText<'a> {
    pub node: Node,
    /// Its characters, or the first of them.
    pub text: &'a str,
    /// Its size, with that of its characters unless another string has been charged for them.
    pub bytes: u64,
    /// If the text is cut short, a measure of the whole. Strings that differ in it are unequal.
    pub cut: Option<u64>,
}

/// How much of a collection's room is taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Occupancy {
    pub used: u64,
    pub slots: u64,
    pub slot_bytes: u64,
    /// Slots that seem free may hold values that the format leaves out.
    pub may_be_fuller: bool,
}

/// The innermost frame of an allocation that is outside the runtime's own library.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub function: String,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// A claim that an object is the same as one in another dump.
#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// Stays with the object for life, as long as the runtime keeps its promise.
    pub key: u64,
    /// A hash of what cannot change about the object. It shows when the promise was broken.
    pub checksum: u32,
}
