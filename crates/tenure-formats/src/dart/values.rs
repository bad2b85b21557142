//! Dart's objects as a program sees them.

use std::borrow::Cow;

use tenure_heap::{
    Collection, EntryVisitor, Graph, Node, ObjectReader, Pattern, Result, Site, Value, quoted,
};

use super::details::DartDetails;
use super::reader::{Payload, Reader};
use crate::collections::{self, Layout, Parts, dart};
use crate::text::instant;

/// Enough for a few neighbouring objects.
const WINDOW: usize = 256;

pub struct DartObjects<'a> {
    file: &'a DartDetails,
    graph: &'a Graph,
    reader: Reader<'a>,
}

impl<'a> DartObjects<'a> {
    pub fn new(file: &'a DartDetails, graph: &'a Graph) -> Self {
        Self { file, graph, reader: Reader::new(&file.input, 0, WINDOW) }
    }

    fn payload(&mut self, node: Node) -> Result<Payload<'_>> {
        self.reader.at = self.file.payloads[node.index()];
        Ok(self.reader.payload()?)
    }

    /// A program's class may have the name of one of the library's.
    fn builtin(&self, node: Node) -> Option<&'a str> {
        let class = self.file.class(self.graph, node);
        (class.library.is_empty() || class.library.starts_with("dart:")).then_some(&class.name)
    }

    /// The positions of the fields of this name.
    fn positions(&self, node: Node, name: &str) -> impl Iterator<Item = usize> {
        let fields = self.file.class(self.graph, node).fields.iter();
        let named = fields.filter(move |(_, field)| self.file.names[field.0 as usize] == name);
        named.map(|(&position, _)| position as usize)
    }

    fn at(&self, node: Node, position: usize) -> Value {
        let edge = self.graph.edges.rows(node).nth(position);
        edge.map_or(Value::Missing, |edge| self.slot(self.graph.edges.targets[edge]))
    }

    fn name(&mut self, node: Option<Node>) -> Result<Option<String>> {
        Ok(node.map(|node| self.payload(node)).transpose()?.and_then(|payload| payload.text()))
    }

    fn all_of(&self, class: &'static str) -> impl Iterator<Item = Node> + use<'a> {
        let is_it = self.graph.is_of(Pattern(class));
        self.graph.nodes().filter(move |&node| is_it(node))
    }

    /// An isolate has the values of statics, each at the position that its `Field` gives.
    fn statics(&mut self, class: Node, name: &str) -> Result<Vec<Value>> {
        let Some(fields) = self.object(class, "fields_")? else { return Ok(Vec::new()) };
        let mut positions = Vec::new();
        for &field in self.slots(fields)?.iter() {
            if self.name(Some(Node(field)))?.as_deref() == Some(name) {
                positions.extend(self.number(Node(field), "host_offset_or_field_id_")?);
            }
        }
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.in_isolates(name, |position| positions.contains(&(position as i64))))
    }

    fn in_isolates(&self, name: &str, wanted: impl Fn(usize) -> bool) -> Vec<Value> {
        let mut values = Vec::new();
        for isolate in self.all_of("Isolate") {
            let positions = self.positions(isolate, name).filter(|&position| wanted(position));
            values.extend(positions.map(|position| self.at(isolate, position)));
        }
        // A static that has not been used yet holds a sentinel.
        values.retain(|value| value.node().is_none_or(|at| self.builtin(at) != Some("Sentinel")));
        values
    }

    pub fn summary(&mut self, node: Node, limit: usize) -> Result<Option<String>> {
        match self.builtin(node) {
            Some("DateTime") => {
                let micros = self.number(node, "_value")?;
                let split =
                    |at: i64| instant(at.div_euclid(1_000_000), at.rem_euclid(1_000_000) * 1000);
                return Ok(micros.and_then(split));
            }
            Some("StringBuffer") => return self.buffer(node, limit),
            Some("_Closure") => {
                let function = self.object(node, "function_")?;
                return Ok(self.name(function)?.map(|name| name.chars().take(limit).collect()));
            }
            _ => {}
        }
        let payload = self.payload(node)?;
        match payload {
            Payload::Text(..) => {
                Ok(payload.text().map(|text| quoted(&text, limit, payload.is_cut())))
            }
            Payload::Name(_) => Ok(payload.text().map(|name| name.chars().take(limit).collect())),
            Payload::None | Payload::Length(_) => Ok(None),
            _ => self.unbox(node)?.spell(self.graph, limit),
        }
    }

    /// The characters that were added last, one at a time, are in an array that the dump leaves out.
    fn buffer(&mut self, node: Node, limit: usize) -> Result<Option<String>> {
        let (mut pieces, mut text) = (Vec::new(), String::new());
        if let Some(parts) = self.object(node, "_parts")? {
            self.entries(parts, 0, &mut |entry| {
                pieces.extend(entry.value.node());
                Ok(std::ops::ControlFlow::Continue(()))
            })?;
        }
        for piece in pieces {
            let payload = self.payload(piece)?;
            text += &payload.text().unwrap_or_default();
            if payload.is_cut() || text.len() / 4 > limit {
                return Ok(Some(quoted(&text, limit, true)));
            }
        }
        Ok(Some(quoted(&text, limit, self.number(node, "_bufferPosition")? > Some(0))))
    }
}

impl<'a> Parts<'a> for DartObjects<'a> {
    fn layouts(&mut self, node: Node) -> Vec<&'static Layout> {
        let Some(class) = self.builtin(node) else { return Vec::new() };
        dart::LAYOUTS.iter().filter(|layout| layout.classes.matches(class)).collect()
    }

    fn part(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        Ok(self.positions(node, name).min().map(|position| self.at(node, position)))
    }

    fn has(&self, node: Node, names: &str) -> bool {
        names.split('|').any(|name| self.positions(node, name).next().is_some())
    }

    fn slots(&mut self, array: Node) -> Result<Cow<'a, [u32]>> {
        let targets = &self.graph.edges.targets[self.graph.edges.rows(array)];
        let named = self.file.class(self.graph, array).named as usize;
        Ok(targets.get(named..).unwrap_or_default().into())
    }

    fn slot(&self, slot: u32) -> Value {
        match self.builtin(Node(slot)) {
            Some("Null") => Value::Null,
            _ => Value::of_target(Node(slot)),
        }
    }

    /// Numbers are objects in a snapshot.
    fn number(&mut self, node: Node, path: &str) -> Result<Option<i64>> {
        let number = self.object(node, path)?.map(|number| self.unbox(number)).transpose()?;
        Ok(number.and_then(|number| number.integer()))
    }
}

impl ObjectReader for DartObjects<'_> {
    fn id(&mut self, node: Node) -> Result<u64> {
        Ok(self.graph.details.ids(&[node])?[0])
    }

    fn field(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        if self.builtin(node) == Some("Class")
            && let Some(value) = self.statics(node, name)?.into_iter().next()
        {
            return Ok(Some(value));
        }
        Ok(self.positions(node, name).max().map(|position| self.at(node, position)))
    }

    fn unbox(&mut self, node: Node) -> Result<Value> {
        let is_signed = self.builtin(node) == Some("_Mint");
        Ok(match self.payload(node)? {
            Payload::Null => Value::Null,
            Payload::Boolean(value) => Value::Boolean(value),
            // A small integer is written as its 64 bits, and a boxed one as signed LEB128.
            Payload::Integer(bits, written) => {
                let spare = if is_signed { 64_u32.saturating_sub(written) } else { 0 };
                Value::Integer((bits << spare) as i64 >> spare)
            }
            Payload::Double(value) => Value::Float(value),
            text @ Payload::Text(..) => Value::Text(text.text().unwrap_or_default()),
            Payload::None | Payload::Length(_) | Payload::Name(_) => Value::Object(node),
        })
    }

    fn entries(
        &mut self,
        node: Node,
        skip: u64,
        visit: EntryVisitor,
    ) -> Result<Option<Collection>> {
        collections::entries(self, node, skip, visit)
    }

    /// A snapshot has no lines.
    fn definition(&mut self, closure: Node) -> Result<Option<Site>> {
        if self.builtin(closure) != Some("_Closure") {
            return Ok(None);
        }
        let function = self.object(closure, "function_")?;
        let script = self.object(closure, "function_.owner_.script_")?;
        let file = self.name(script)?;
        Ok(self.name(function)?.map(|function| Site { function, file, line: None }))
    }

    fn named(&mut self, name: &str) -> Result<Vec<Value>> {
        let (mut classes, mut globals) = (Vec::new(), Vec::new());
        for class in self.all_of("Class").filter(|_| !name.contains('.')) {
            match self.name(Some(class))?.as_deref() {
                // Each library keeps its variables in a class of this name.
                Some("::") => globals.extend(self.statics(class, name)?),
                Some(other) if other == name => classes.push(Value::Object(class)),
                _ => {}
            }
        }
        classes.extend(globals);
        // A program that was compiled ahead of time has no `Field` objects.
        Ok(if classes.is_empty() { self.in_isolates(name, |_| true) } else { classes })
    }
}
