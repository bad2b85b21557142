//! The one way by which a program's values get into a query.

use tenure_heap::{Node, Value, may_tell_text};
use tenure_report::dump::WITHHELD;

use super::Heap;
use crate::Result;
use crate::sql::table::Cell;

/// For the name of a value that is a collection's key or element.
pub const ELEMENT: &str = "[0]";

impl Heap<'_> {
    pub(super) fn unboxed(&self, value: Value) -> Result<Value> {
        let Some(node) = value.node() else { return Ok(value) };
        Ok(match self.read(|reader| reader.unbox(node))? {
            // Any box may be a map's key, so it is withheld as a text is.
            Value::Integer(_) | Value::Float(_) if self.is_shared() => Value::Text(String::new()),
            other => other,
        })
    }

    /// A field's value, unless the object is a box that is withheld.
    pub(super) fn own_field(&self, node: Node, name: &str) -> Result<Option<Value>> {
        let value = self.read(|reader| reader.field(node, name))?;
        let is_number = matches!(value, Some(Value::Integer(_) | Value::Float(_)));
        let is_withheld = is_number
            && self.is_shared()
            && self.read(|reader| reader.unbox(node)).map(|whole| Some(whole) == value)?;
        Ok(if is_withheld { Some(Value::Text(String::new())) } else { value })
    }

    /// What the field `name` holds, with an object as its id.
    pub(super) fn cell(&self, value: Value, name: &str) -> Result<Cell<'static>> {
        value.node().map_or_else(|| Ok(self.plain(value, name)), |node| self.id(node))
    }

    /// For a column of text, in which an object is null.
    pub(super) fn spelt(&self, value: Value, name: &str) -> Cell<'static> {
        match self.plain(value, name) {
            Cell::Boolean(value) => value.to_string().into(),
            Cell::Integer(number) => number.to_string().into(),
            Cell::Real(real) => format!("{real:?}").into(),
            other => other,
        }
    }

    fn plain(&self, value: Value, name: &str) -> Cell<'static> {
        match value {
            Value::Null | Value::Missing | Value::Object(_) => Cell::Null,
            _ if self.is_shared() && (matches!(value, Value::Text(_)) || may_tell_text(name)) => {
                WITHHELD.into()
            }
            Value::Text(text) => text.into(),
            Value::Boolean(value) => Cell::Boolean(value),
            Value::Integer(number) => Cell::Integer(number),
            Value::Float(real) => Cell::Real(real),
        }
    }
}
