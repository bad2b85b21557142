//! Objects as their author sees them: fields, values, and a collection's entries.

use std::ops::{ControlFlow, Range};

use super::{Graph, Node, Site};
use crate::Result;

/// What a field, an element or a key holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Object(Node),
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(String),
    /// The program had something there, and the dump leaves it out.
    Missing,
}

impl Value {
    pub fn node(&self) -> Option<Node> {
        if let Self::Object(node) = *self { Some(node) } else { None }
    }

    pub fn integer(&self) -> Option<i64> {
        if let Self::Integer(number) = *self { Some(number) } else { None }
    }

    /// Where an edge leads. One to the root stands for a reference to nothing in the dump.
    pub fn of_target(target: Node) -> Self {
        if target == Node::ROOT { Self::Missing } else { Self::Object(target) }
    }

    /// As a program would print it, in about `limit` characters. An object has only its
    /// [`summary`](super::Details::summary), if that.
    pub fn spell(&self, graph: &Graph, limit: usize) -> Result<Option<String>> {
        Ok(match self {
            Self::Object(node) => graph.details.summary(graph, *node, limit)?,
            Self::Null => Some("null".to_owned()),
            Self::Boolean(value) => Some(value.to_string()),
            Self::Integer(value) => Some(value.to_string()),
            Self::Float(value) => Some(format!("{value:?}")),
            Self::Text(text) => Some(quoted(text, limit, false)),
            Self::Missing => None,
        })
    }
}

/// A string's contents in quotes, cut to `limit` characters. `more` says that it was cut already.
pub fn quoted(text: &str, limit: usize, more: bool) -> String {
    let end = text.char_indices().nth(limit).map_or(text.len(), |(end, _)| end);
    format!("\"{}{}\"", &text[..end], if more || end < text.len() { "…" } else { "" })
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// A list's index, and otherwise how many entries come before.
    pub index: u64,
    /// Only a map's entries have one.
    pub key: Option<Value>,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CollectionKind {
    List,
    Set,
    Map,
}

#[derive(Clone, Copy, Debug)]
pub struct Collection {
    pub kind: CollectionKind,
    /// How many entries the dump has of it.
    pub size: u64,
    /// Why the program may have had more, as a sentence.
    pub caveat: Option<&'static str>,
}

/// Takes entries until it breaks.
pub type EntryVisitor<'a> = &'a mut dyn FnMut(Entry) -> Result<ControlFlow<()>>;

/// Some of the contents of a string, a byte array or a buffer.
#[derive(Clone, Debug)]
pub struct Bytes {
    pub part: Vec<u8>,
    /// Of the whole.
    pub length: u64,
    /// They were characters, and are given as UTF-8.
    pub is_text: bool,
}

impl Bytes {
    pub fn of_text(text: String, range: Range<u64>) -> Self {
        let (length, mut part) = (text.len() as u64, text.into_bytes());
        part.truncate(range.end.min(length) as usize);
        part.drain(..(range.start as usize).min(part.len()));
        Self { part, length, is_text: true }
    }
}

/// Reads single objects. It is cheap to make, and keeps the part of the file that it read last, so
/// one that is asked about nodes in ascending order is fastest.
pub trait ObjectReader {
    /// As [`Details::ids`](super::Details::ids), for a caller that has one node at a time.
    fn id(&mut self, node: Node) -> Result<u64>;

    /// A field, property or string key, or a static if `node` stands for a class. `None` if the
    /// dump shows none of that name.
    fn field(&mut self, node: Node, name: &str) -> Result<Option<Value>>;

    /// The text of a string as far as the dump has it, the number in a box, and so on. Any other
    /// object is itself.
    fn unbox(&mut self, node: Node) -> Result<Value> {
        Ok(Value::Object(node))
    }

    /// Visits a collection's entries in its own order, after the first `skip`. `None` if `node` is
    /// no collection that we know.
    fn entries(&mut self, _node: Node, _skip: u64, _: EntryVisitor) -> Result<Option<Collection>> {
        Ok(None)
    }

    /// `None` unless it holds text or bytes, and the dump has them.
    fn bytes(&mut self, node: Node, range: Range<u64>) -> Result<Option<Bytes>> {
        let Value::Text(text) = self.unbox(node)? else { return Ok(None) };
        Ok(Some(Bytes::of_text(text, range)))
    }

    /// Where a function is defined.
    fn definition(&mut self, _function: Node) -> Result<Option<Site>> {
        Ok(None)
    }

    /// Everything that a program could mean by this name alone: a class, a global or a variable.
    fn named(&mut self, _name: &str) -> Result<Vec<Value>> {
        Ok(Vec::new())
    }
}

/// For a format of which nothing is known but its edges' labels.
pub(super) struct ByLabel<'a>(pub &'a Graph);

impl ObjectReader for ByLabel<'_> {
    fn id(&mut self, node: Node) -> Result<u64> {
        Ok(self.0.details.ids(&[node])?[0])
    }

    fn field(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        Ok(self.0.follow(node, name)?.map(Value::Object))
    }
}
