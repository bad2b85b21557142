//! A snapshot's objects as a program sees them.

use rustc_hash::FxHashSet;
use tenure_heap::{
    Collection, EdgeKind, EntryVisitor, Graph, Label, Link, Node, ObjectReader, Result, Site, Value,
};

use super::details::SnapshotDetails;
use super::kinds::node;
use crate::v8::header::Dialect;

const GLOBAL_NAMES: [&str; 5] = ["global", "globalThis", "window", "self", "_G"];

pub struct SnapshotObjects<'a> {
    pub file: &'a SnapshotDetails,
    pub graph: &'a Graph,
}

/// An edge, with its label.
#[derive(Clone, Copy)]
pub struct Labelled {
    pub label: Label,
    pub target: Node,
    pub link: Link,
}

impl SnapshotObjects<'_> {
    pub fn kind(&self, node: Node) -> u8 {
        self.file.kinds[node.index()]
    }

    pub fn edges(&self, source: Node) -> Result<Vec<Labelled>> {
        let labelled = |(edge, target, link)| {
            Ok(Labelled { label: self.file.kept_label(self.graph, edge)?, target, link })
        };
        self.graph.edges.leaving(source).map(labelled).collect()
    }

    pub fn is_called(&self, edge: &Labelled, name: &str) -> bool {
        matches!(edge.label, Label::Name(at) if self.file.strings.get(at) == Some(name.as_bytes()))
    }

    /// Follows one of the engine's own references, which a property of the same name does not hide.
    pub fn internal(&self, source: Node, prefix: &str) -> Result<Option<Node>> {
        let is_it = |edge: &Labelled| {
            edge.link.kind() == EdgeKind::Internal
                && self.graph.details.spell(edge.label).starts_with(prefix)
        };
        Ok(self.edges(source)?.into_iter().find(is_it).map(|edge| edge.target))
    }

    /// `true`, `null` and their like, and the numbers that a snapshot spells out.
    pub fn literal(&self, node: Node) -> Option<String> {
        let targets = || self.graph.edges.leaving(node).map(|edge| edge.1);
        let first_string = || targets().find(|&to| self.kind(to) == node::STRING);
        let text = match (self.kind(node), &*self.file.text(node)) {
            (node::HIDDEN, "true" | "false" | "null" | "undefined") => node,
            // Before V8 12 they all have this name, and lead first to their own as a string.
            (node::HIDDEN, "system / Oddball") | (node::NUMBER, _) => first_string()?,
            _ => return None,
        };
        Some(self.file.text(text).into_owned())
    }

    /// What a Lua closure's variable holds is one step further.
    fn through_upvalue(&self, target: Node) -> Value {
        match self.file.dialect == Dialect::Recorder && self.graph.class(target).name == "upvalue" {
            true => self
                .graph
                .edges
                .leaving(target)
                .next()
                .map_or(Value::Missing, |e| Value::of_target(e.1)),
            false => Value::of_target(target),
        }
    }

    /// The global object of each context.
    fn globals(&self) -> Result<Vec<Node>> {
        let (holder, labels) = match self.file.dialect == Dialect::Recorder {
            true => ("(GC roots)", &["_G"][..]),
            // Up to Node 24 it has the second name.
            false => ("system / NativeContext", &["global_object", "extension"][..]),
        };
        let mut globals = Vec::new();
        for node in self.graph.nodes() {
            if matches!(self.kind(node), node::HIDDEN | node::SYNTHETIC | node::OBJECT)
                && self.file.name_bytes(node).starts_with(holder.as_bytes())
            {
                let mut found = labels.iter().filter_map(|it| self.internal(node, it).transpose());
                globals.extend(found.next().transpose()?.filter(|&found| found != Node::ROOT));
            }
        }
        Ok(globals)
    }

    /// The values of the variables of this name that closures or Lua's stacks have.
    pub fn variables(&self, name: &str) -> Result<Vec<Value>> {
        let (graph, strings) = (self.graph, &self.file.strings);
        let is_it = |&at: &u32| strings.get(at) == Some(name.as_bytes());
        let labels: FxHashSet<_> = (0..strings.count() as u32).filter(is_it).collect();
        let is_variable = |link: Link| link.kind() == EdgeKind::Variable;
        let has_variables = |&source: &Node| {
            !labels.is_empty() && graph.edges.leaving(source).any(|edge| is_variable(edge.2))
        };
        let mut values = Vec::new();
        graph.each_named_edge(graph.nodes().filter(has_variables), |_, edge, label| {
            if labels.contains(&label) && is_variable(graph.edges.link(edge)) {
                values.push(self.through_upvalue(graph.edges.target(edge)));
            }
        })?;
        Ok(values)
    }
}

impl ObjectReader for SnapshotObjects<'_> {
    fn id(&mut self, node: Node) -> Result<u64> {
        Ok(self.file.ids.of(node))
    }

    /// The program's own names come before the engine's.
    fn field(&mut self, node: Node, name: &str) -> Result<Option<Value>> {
        let edges = self.edges(node)?;
        let index = name.parse().ok().map(Label::Index);
        let named =
            edges.iter().filter(|edge| Some(edge.label) == index || self.is_called(edge, name));
        let found = named.min_by_key(|edge| edge.link.kind() == EdgeKind::Internal);
        Ok(found.map(|edge| self.through_upvalue(edge.target)))
    }

    fn unbox(&mut self, node: Node) -> Result<Value> {
        if matches!(self.kind(node), node::STRING | node::CONCATENATED) {
            return Ok(Value::Text(self.file.flatten(self.graph, node, usize::MAX).0));
        }
        Ok(match self.literal(node).as_deref() {
            None if self.kind(node) == node::NUMBER => Value::Missing,
            None => Value::Object(node),
            Some("null" | "undefined") => Value::Null,
            Some(word @ ("true" | "false")) => Value::Boolean(word == "true"),
            Some(number) => (number.parse().map(Value::Integer).ok())
                .or(number.parse().map(Value::Float).ok())
                .unwrap_or(Value::Object(node)),
        })
    }

    fn entries(
        &mut self,
        node: Node,
        skip: u64,
        visit: EntryVisitor,
    ) -> Result<Option<Collection>> {
        match self.kind(node) {
            node::OBJECT if self.file.dialect == Dialect::Recorder => {
                self.lua_table(node, skip, visit)
            }
            node::OBJECT => self.collection(node, skip, visit),
            _ => Ok(None),
        }
    }

    fn definition(&mut self, function: Node) -> Result<Option<Site>> {
        if self.kind(function) != node::CLOSURE {
            return Ok(None);
        }
        let mut script = Some(function);
        for label in ["shared", "script", "name"] {
            script = script.map(|node| self.internal(node, label)).transpose()?.flatten();
        }
        let file = script.filter(|&name| self.literal(name).is_none());
        let file = file.map(|name| self.file.flatten(self.graph, name, usize::MAX).0);
        let (file, line) = (file.filter(|name| !name.is_empty()), self.file.rows.line(function)?);
        let site = Site { function: self.file.text(function).into_owned(), file, line };
        Ok(Some(site).filter(|site| site.file.is_some()))
    }

    fn named(&mut self, name: &str) -> Result<Vec<Value>> {
        if name.contains('.') {
            return Ok(Vec::new());
        }
        let globals = self.globals()?;
        if GLOBAL_NAMES.contains(&name) {
            return Ok(globals.into_iter().map(Value::Object).collect());
        }
        let mut values = Vec::new();
        for global in globals {
            let edges = self.edges(global)?.into_iter();
            let own = edges
                .filter(|edge| edge.link.kind() == EdgeKind::Field && self.is_called(edge, name));
            values.extend(own.map(|edge| Value::of_target(edge.target)));
        }
        if values.is_empty() { self.variables(name) } else { Ok(values) }
    }
}
