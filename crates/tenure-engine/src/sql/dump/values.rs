//! The one way by which a program's values get into a query.

use tenure_heap::{Value, may_tell_text};
use tenure_report::dump::WITHHELD;

use super::Heap;
use crate::Result;
use crate::sql::table::Cell;

/// For the name of a value that is a collection's key or element.
pub const ELEMENT: &str = "[0]";

impl Heap<'_> {
    pub(super) fn unboxed(&self, value: Value) -> Result<Value> {
        value.node().map_or(Ok(value), |node| self.read(|reader| reader.unbox(node)))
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
