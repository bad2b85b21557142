//! Java's objects as a program sees them: strings, boxes, buffers and classes by name.

use std::ops::Range;

use tenure_heap::{Bytes, Collection, EntryVisitor, Node, ObjectReader, Result, Value};

use super::fields::JavaObjects;
use super::strings::{Extent, UTF8, characters};
use super::types::Type;
use super::walker::Form;
use crate::collections::{self, Parts};

const BOXES: [&str; 8] =
    ["Boolean", "Byte", "Character", "Short", "Integer", "Long", "Float", "Double"];

/// Classes that keep bytes in an array: its field, and those that say where they begin and how many
/// there are.
const BUFFERS: [(&str, [&str; 3]); 3] = [
    ("java.io.ByteArrayOutputStream", ["buf", "", "count"]),
    ("java.io.ByteArrayInputStream", ["buf", "", "count"]),
    ("java.nio.HeapByteBuffer", ["hb", "offset", "capacity"]),
];

impl JavaObjects<'_> {
    pub fn is_box(&self, node: Node) -> bool {
        let name = self.graph.class(node).name.strip_prefix("java.lang.");
        name.is_some_and(|name| BOXES.contains(&name))
    }

    /// At most `limit` characters of a string, a string builder or a `char[]`, and whether there
    /// are more.
    pub fn text(&mut self, node: Node, limit: usize) -> Result<Option<(String, bool)>> {
        let (array, mut extent) = match &*self.graph.class(node).name {
            "char[]" => (Some(node), Extent::WHOLE),
            "java.lang.String" | "java.lang.StringBuilder" | "java.lang.StringBuffer" => {
                (self.object(node, "value")?, Extent::WHOLE)
            }
            "string" if self.file.is_ours => {
                (self.object(node, "<bytes>")?, Extent { coder: UTF8, ..Extent::WHOLE })
            }
            _ => return Ok(None),
        };
        let Some(array) = array else { return Ok(None) };
        let is_builder = self.graph.class(node).name.starts_with("java.lang.StringBu");
        extent.coder = self.number(node, "coder")?.map_or(extent.coder, |coder| coder as u32);
        let offset = self.number(node, "offset")?;
        extent.start = offset.unwrap_or(0) as u32;
        // Without an offset, Android's count also holds a flag, and the array is the whole text.
        if is_builder || offset.is_some() {
            extent.count = self.number(node, "count")?.map_or(u32::MAX, |count| count as u32);
        }
        let array = self.record(array)?;
        let text = characters(&mut self.walker.window, array, extent, limit as u64)?;
        Ok(text.map(|(text, cut)| (text, cut.is_some())))
    }

    /// The array that has an object's bytes, and which of its own those are.
    fn byte_store(&mut self, node: Node) -> Result<Option<(Node, u64, u64)>> {
        if self.graph.class(node).name == "byte[]" {
            return Ok(Some((node, 0, u64::MAX)));
        }
        let buffer = self.lineage(node).find_map(|name| BUFFERS.iter().find(|one| one.0 == name));
        let Some((_, [array, start, count])) = buffer else { return Ok(None) };
        let (start, count) = (self.number(node, start)?, self.number(node, count)?);
        let [start, count] = [start, count].map(|number| number.unwrap_or(0).max(0) as u64);
        Ok(self.object(node, array)?.map(|array| (array, start, count)))
    }
}

impl ObjectReader for JavaObjects<'_> {
    fn id(&mut self, node: Node) -> Result<u64> {
        Ok(if node == Node::ROOT { 0 } else { self.record(node)?.id })
    }

    fn field(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        self.visible_field(node, name)
    }

    fn unbox(&mut self, node: Node) -> Result<Value> {
        let value = match self.is_box(node) {
            true => self.part(node, "value")?,
            false => self.text(node, usize::MAX)?.map(|text| Value::Text(text.0)),
        };
        Ok(value.unwrap_or(Value::Object(node)))
    }

    fn entries(
        &mut self,
        node: Node,
        skip: u64,
        visit: EntryVisitor,
    ) -> Result<Option<Collection>> {
        collections::entries(self, node, skip, visit)
    }

    fn bytes(&mut self, node: Node, range: Range<u64>) -> Result<Option<Bytes>> {
        let Some((array, start, count)) = self.byte_store(node)? else {
            return Ok(self.text(node, usize::MAX)?.map(|text| Bytes::of_text(text.0, range)));
        };
        let array = self.record(array)?;
        let Form::PrimitiveArray { element: Type::Byte, len, has_values: true } = array.form else {
            return Ok(None);
        };
        let length = count.min(u64::from(len).saturating_sub(start));
        let from = range.start.min(length);
        let mut part = vec![0; range.end.min(length).saturating_sub(from) as usize];
        self.file.input.read(array.values + start + from, &mut part)?;
        Ok(Some(Bytes { part, length, is_text: false }))
    }

    /// A class by its whole name, or else without its package or outer class.
    fn named(&mut self, name: &str) -> Result<Vec<Value>> {
        let (name, classes) = (name.replace('$', "."), &self.file.references.classes.list);
        let before = |at: usize| {
            let class = &classes[at].name;
            let start = class.len().checked_sub(name.len())?;
            let (package, end) = class.split_at_checked(start)?;
            let is_it = end.chars().map(|c| if c == '$' { '.' } else { c }).eq(name.chars());
            (is_it && (start == 0 || package.ends_with(['.', '$']))).then_some((start > 0, at))
        };
        let matches: Vec<_> = (0..classes.len()).filter_map(before).collect();
        let needs_package = matches.iter().all(|found| found.0);
        let mut values = Vec::new();
        for (_, class) in matches.into_iter().filter(|found| found.0 == needs_package) {
            values.extend(self.class_object(class)?.map(Value::Object));
        }
        Ok(values)
    }
}
