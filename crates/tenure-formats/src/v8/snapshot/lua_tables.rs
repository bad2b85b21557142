//! Lua's tables, as our recorder writes them.
//!
//! Entries come in the order of `pairs`. Each has an edge to its value, labelled with its key, and
//! then one called `key` to the key itself. Numbers and booleans are no objects, and have no edge.

use tenure_heap::{Collection, CollectionKind, EdgeKind, EntryVisitor, Label, Node, Result, Value};

use super::kinds::node;
use super::objects::{Labelled, SnapshotObjects};
use crate::collections::Sink;

const CAVEAT: &str = "A dump leaves out numbers and booleans. An entry that has nothing else is \
    not listed or counted.";
/// A longer key is cut short in a label, perhaps within a character.
const MAX_WHOLE_LABEL: usize = 196;
const OBJECT_KEYS: [&str; 4] = ["[table]", "[function]", "[userdata]", "[thread]"];

impl SnapshotObjects<'_> {
    pub fn lua_table(
        &self,
        table: Node,
        skip: u64,
        visit: EntryVisitor,
    ) -> Result<Option<Collection>> {
        let edges = self.edges(table)?;
        let class = &self.graph.class(table).name;
        // A plain table is named after its line. What has a metatable may be userdata.
        let is_table = class == "table"
            || class.contains('@') && !class.contains("object@")
            || edges.iter().any(|edge| self.is_key(edge) || edge.link.kind() == EdgeKind::Element);
        if !is_table {
            return Ok(None);
        }
        let (mut sink, mut edges) =
            (Sink::new(CollectionKind::Map, skip, visit), edges.iter().peekable());
        while let Some(edge) = edges.next() {
            let target = Value::of_target(edge.target);
            let (key, value) =
                match edges.next_if(|key| self.is_key(key) && self.belong(edge, key.target)) {
                    Some(key) => (Value::of_target(key.target), target),
                    None if self.is_key(edge) => (target, Value::Missing),
                    None if edge.link.kind() == EdgeKind::Internal
                        && self.is_called(edge, "metatable") =>
                    {
                        continue;
                    }
                    None => (self.key_in(edge.label), target),
                };
            sink.add(|| Ok((Some(key), value)))?;
        }
        sink.caveat = Some(CAVEAT);
        Ok(Some(sink.finish()))
    }

    fn is_key(&self, edge: &Labelled) -> bool {
        edge.link.kind() == EdgeKind::Internal && self.is_called(edge, "key")
    }

    /// Whether `edge` leads to the value of this key. A weak edge's kind is always `Internal`.
    fn belong(&self, edge: &Labelled, key: Node) -> bool {
        if edge.link.kind() != EdgeKind::Field && edge.link.is_strong() {
            return false;
        }
        let label = match edge.label {
            Label::Index(index) => index.to_string().into(),
            Label::Name(name) => self.graph.details.name(name),
        };
        if self.kind(key) != node::STRING {
            return OBJECT_KEYS.contains(&&*label);
        }
        let text = self.file.text(key);
        text == label
            || label.len() > MAX_WHOLE_LABEL && text.starts_with(label.trim_end_matches('\u{fffd}'))
    }

    /// A key that is no object. The index of a weak value is not in the dump.
    fn key_in(&self, label: Label) -> Value {
        let text = self.graph.details.spell(label);
        let inside = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or("");
        (inside.parse().map(Value::Integer).ok())
            .or(inside.parse().map(Value::Float).ok())
            .or(inside.parse().map(Value::Boolean).ok())
            .unwrap_or(Value::Missing)
    }
}
