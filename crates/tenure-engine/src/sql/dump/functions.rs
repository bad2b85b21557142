//! The functions on objects. Given what is no object they return null, so that calls can be nested.

use tenure_heap::{NameKind, Node, Value};

use super::Heap;
use crate::sql::table::{Cell, Key};
use crate::{ErrorKind, Result};

const MAX_SUMMARY_LENGTH: usize = 1000;

impl Heap<'_> {
    /// `function` is one of the schema's.
    pub fn call(&self, function: &str, arguments: &[Cell]) -> Result<Cell<'static>> {
        let (dump, graph) = (self.dump, self.graph);
        let id = match (function, &arguments[0]) {
            ("object", Cell::Text(name)) => return self.id(dump.node(Some(name))?),
            (_, &Cell::Integer(id)) => Some(id),
            (_, Cell::Text(id)) if id.starts_with('@') || id.starts_with("0x") => {
                graph.about.id_style.parse(id).map(|id| id as i64)
            }
            _ => None,
        };
        let Some(node) = id.map_or(Ok(None), |id| self.node(&Key::Integer(id)))? else {
            return Ok(Cell::Null);
        };
        Ok(match (function, &arguments[1]) {
            ("field", Cell::Text(name)) => {
                self.cell(self.unboxed(self.field(node, name)?)?, name)?
            }
            ("ref", Cell::Text(name)) => {
                self.field(node, name)?.node().map_or(Ok(Cell::Null), |target| self.id(target))?
            }
            ("field" | "ref", Cell::Null) => Cell::Null,
            ("field" | "ref", _) => {
                let why = format!("{function}() takes a name in quotes. Elements are in `entries`");
                return Err(ErrorKind::BadRequest.on("query", &dump.path, why));
            }
            ("text", _) => match self.unboxed(Value::Object(node))? {
                Value::Object(_) => dump
                    .checked(graph.shown_summary(node, MAX_SUMMARY_LENGTH))?
                    .map(unquoted)
                    .into(),
                value => self.cell(value, "")?,
            },
            ("class", _) => {
                graph.shown(NameKind::Class, &graph.class(node).name).into_owned().into()
            }
            ("retained", _) => self.retained(node)?.into(),
            ("holder", _) => self.holder(node)?.into(),
            ("path", _) => self.path(node)?.into(),
            _ => self.id(node)?,
        })
    }

    fn field(&self, node: Node, name: &str) -> Result<Value> {
        // Otherwise whether there is an answer would tell whether a guess at a key is right.
        if node == Node::ROOT || self.graph.shown(NameKind::Key, name) != name {
            return Ok(Value::Missing);
        }
        Ok(self.own_field(node, name)?.unwrap_or(Value::Missing))
    }
}

/// Reports put an enum's or a thread's name in quotes, which a query would have to compare too.
fn unquoted(summary: String) -> String {
    summary.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(&summary).into()
}
