//! Collections that a runtime's library builds from objects with named fields.
//!
//! A reader lends its [`Parts`], and a file for each library says as data how each class keeps its entries. A dump
//! may catch a collection in the middle of a change, or be damaged, so no count or link is trusted.

pub mod dart;
pub mod jdk;
mod layout;
mod linked;
mod sink;
mod walk;

use std::borrow::Cow;

pub use layout::Layout;
pub use sink::Sink;
use tenure_heap::{Node, Result, Value};
pub use walk::entries;

/// What a reader knows of the objects that collections are made of.
pub trait Parts<'a> {
    /// The layouts that a node's class may have, the most specific first. Versions of a library
    /// differ, so the first whose fields are there applies.
    fn layouts(&mut self, node: Node) -> Vec<&'static Layout>;

    /// A field that the library declares, even if a subclass has another of that name.
    fn part(&mut self, node: Node, name: &str) -> Result<Option<Value>>;

    /// Whether there is a field of this name, or of one of several with `|` between them.
    fn has(&self, node: Node, names: &str) -> bool;

    /// An array's elements, for [`Parts::slot`] to read. Anything else has none.
    fn slots(&mut self, array: Node) -> Result<Cow<'a, [u32]>>;

    fn slot(&self, slot: u32) -> Value;

    /// These are about to be read as links.
    fn prefetch(&self, _slots: &[u32]) {}

    /// The object in a static, given as `Class.FIELD`.
    fn constant(&mut self, _name: &'static str) -> Result<Option<Node>> {
        Ok(None)
    }

    /// Follows fields with dots between them. Each may have several names, with `|` between those.
    fn path(&mut self, node: Node, path: &str) -> Result<Option<Value>> {
        if path.is_empty() {
            return Ok(None);
        }
        let mut value = Value::Object(node);
        for names in path.split('.') {
            let Some(owner) = value.node() else { break };
            let mut found = names.split('|').filter_map(|name| self.part(owner, name).transpose());
            let Some(next) = found.next().transpose()? else { return Ok(None) };
            value = next;
        }
        Ok(Some(value))
    }

    fn object(&mut self, node: Node, path: &str) -> Result<Option<Node>> {
        Ok(self.path(node, path)?.and_then(|value| value.node()))
    }

    /// What follows a link of a chain, if anything does. `None` if it has no field for an item.
    fn link(
        &mut self,
        node: Node,
        [item, next]: [&'static str; 2],
    ) -> Result<Option<Option<Node>>> {
        self.has(node, item).then(|| self.object(node, next)).transpose()
    }

    fn number(&mut self, node: Node, path: &str) -> Result<Option<i64>> {
        Ok(self.path(node, path)?.and_then(|value| value.integer()))
    }
}
