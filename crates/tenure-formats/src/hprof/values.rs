//! Values as Java would print them.

use tenure_heap::{Contents, Graph, Node};

use super::details::{Finder, HprofDetails};
use super::strings::Extent;
use super::types::{Type, number};
use super::walker::{Form, Object};
use crate::Result;
use crate::text::quoted;

const BOXES: [&str; 8] =
    ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];

impl HprofDetails {
    pub fn values(&self, node: Node, skip: usize, limit: usize) -> Result<Contents> {
        let mut finder = self.finder();
        let object = finder.object(node)?;
        let (classes, class) = (&self.references.classes, self.references.class(object)?);
        let mut contents = Contents::default();
        let mut add = |name: &str, kind, value| {
            contents.values.extend(print(kind, value).map(|value| (name.to_owned(), value)));
        };
        match object.form {
            Form::Class => classes.list[class]
                .statics
                .iter()
                .for_each(|(name, kind, value)| add(name, *kind, *value)),
            Form::Instance { .. } => {
                for (offset, _, name, kind) in classes.fields(class) {
                    add(name, kind, finder.value(object, offset as u64, kind)?);
                }
            }
            Form::ObjectArray { len, .. } => contents.length = Some(len.into()),
            Form::PrimitiveArray { element, len, has_values } => {
                for index in (skip as u64..u64::from(len)).take(if has_values { limit } else { 0 })
                {
                    let value = finder.value(object, index * element.width(0) as u64, element)?;
                    add(&format!("[{index}]"), element, value);
                }
                contents.length = Some(len.into());
                contents.unread =
                    u64::from(len) * u64::from(has_values) - contents.values.len() as u64;
                return Ok(contents);
            }
        }
        Ok(contents.without(skip))
    }

    pub fn summarise(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>> {
        if node == Node::ROOT {
            return Ok(None);
        }
        let (classes, class) = (&self.references.classes, graph.class_of[node.index()] as usize);
        let names = || classes.lineage(class).map(|class| class.name.strip_prefix("java.lang."));
        let is = |wanted| names().any(|name| name == Some(wanted));
        if is("Class") {
            let object = self.finder().object(node)?;
            let Form::Class = object.form else { return Ok(None) };
            Ok(Some(classes.list[self.references.class(object)?].name.clone()))
        } else if is("String") {
            self.string(graph, node, limit)
        } else if is("Thread") || is("Enum") {
            self.follow(graph, node, "name")?
                .map_or(Ok(None), |name| self.string(graph, name, limit))
        } else if BOXES.into_iter().any(is) {
            let values = self.values(node, 0, 1)?.values;
            Ok(values.into_iter().find(|(name, _)| name == "value").map(|found| found.1))
        } else {
            Ok(None)
        }
    }

    /// Where the field of this name leads. If a subclass reuses the name, the superclass's counts.
    fn follow(&self, graph: &Graph, source: Node, field: &str) -> Result<Option<Node>> {
        let edges: Vec<_> = graph.edges.leaving(source).map(|(edge, ..)| (source, edge)).collect();
        let labels = graph.details.labels(graph, &edges)?;
        let found = labels.iter().rposition(|&label| graph.details.spell(label) == field);
        Ok(found.map(|at| graph.edges.target(edges[at].1)).filter(|&target| target != Node::ROOT))
    }

    /// The text of a `String` in any version's form, or of a bare `char[]`.
    fn string(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>> {
        let mut finder = self.finder();
        let string = finder.object(node)?;
        let (mut array, mut extent) = (string, Extent::WHOLE);
        if let Form::Instance { .. } = string.form {
            let Some(value) = self.follow(graph, node, "value")? else { return Ok(None) };
            extent = finder.extent(string, self.string_fields(self.references.class(string)?))?;
            array = finder.object(value)?;
        }
        let text = finder.characters(array, extent, limit as u64)?;
        Ok(text.map(|(text, cut)| quoted(&text, limit, cut.is_some())))
    }
}

impl Finder<'_> {
    pub fn value(&mut self, object: Object, offset: u64, kind: Type) -> Result<u64> {
        let width = kind.width(self.walker.width);
        self.walker.window.get(object.values + offset, width).map(number)
    }
}

/// `None` for a reference that is not null, which is an edge.
fn print(kind: Type, bits: u64) -> Option<String> {
    Some(match kind {
        Type::Reference => return (bits == 0).then(|| "null".to_owned()),
        Type::Boolean => (bits != 0).to_string(),
        Type::Char => {
            char::from_u32(bits as u32).map_or(format!("'\\u{bits:04x}'"), |c| format!("{c:?}"))
        }
        Type::Float => format!("{:?}", f32::from_bits(bits as u32)),
        Type::Double => format!("{:?}", f64::from_bits(bits)),
        Type::Byte => (bits as i8).to_string(),
        Type::Short => (bits as i16).to_string(),
        Type::Int => (bits as i32).to_string(),
        Type::Long => (bits as i64).to_string(),
    })
}
