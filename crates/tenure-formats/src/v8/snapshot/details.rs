use std::borrow::Cow;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use tenure_heap::{
    Class, Column, Contents, Details, Edge, EdgeKind, Graph, Identity, Label, Node, ObjectReader,
    Occupancy, Package, Result, Site, StringVisitor, Texts, Thread, Vocabulary, WhichThreads,
    Workspace,
};

use super::ids::Ids;
use super::kinds::{edge, node};
use super::links::weak_map_table;
use super::objects::SnapshotObjects;
use super::python_objects::PythonObjects;
use super::rows::NodeRows;
use super::sites::Traces;
use super::strings::is_cut;
use super::variables::Choices;
use super::vocabulary::Writer;
use crate::Input;
use crate::redaction::StandIns;
use crate::rules::{lua, packages, python};
use crate::text::quoted;
use crate::v8::header::Dialect;
use crate::v8::json::Table;

/// The columns that only naming a node needs.
pub struct SnapshotDetails {
    pub kinds: Column<u8>,
    pub names: Column<u32>,
    pub ids: Ids,
    pub strings: Texts,
    pub choices: Choices,
    pub edges: EdgeTable,
    pub rows: NodeRows,
    pub traces: Option<Traces>,
    pub dialect: Dialect,
    pub slot_bytes: u64,
    pub writer: Writer,
    /// The names of the constructors that were left out with the agent.
    pub left_out_classes: Vec<u32>,
}

/// Edges' names would be a quarter of the graph, so they are parsed again when asked for.
pub struct EdgeTable {
    pub input: Arc<Input>,
    pub table: Table,
    pub width: usize,
    /// The positions of the type and the name in a row.
    pub fields: [usize; 2],
    /// The kind for each of the file's types.
    pub kinds: Vec<u8>,
    /// The batches of labels that single objects have needed.
    pub kept: Vec<OnceLock<Vec<Label>>>,
}

/// About as many edges as are parsed to get at one.
pub const KEPT_BATCH: usize = 1 << 12;

/// Stands for V8's long names for WeakMap entries, of which no two are alike.
const WEAK_MAP_VALUE: u32 = u32::MAX - 1;

/// V8's longest string. A few nodes of a damaged file could spell out a far longer one.
const MAX_FLATTENED: usize = 1 << 29;

/// Chromium compresses pointers and Node does not. No file says which, but a function has at least
/// seven slots, and every heap has functions that own nothing else.
pub fn slot_bytes(kinds: &[u8], size: impl Fn(Node) -> u64) -> u64 {
    let mut functions = (0..).zip(kinds).filter(|(_, kind)| **kind == node::CLOSURE).take(1000);
    let is_compressed = functions.any(|(at, _)| (28..=32).contains(&size(Node(at))));
    if is_compressed { 4 } else { 8 }
}

impl SnapshotDetails {
    pub(super) fn text(&self, node: Node) -> Cow<'_, str> {
        String::from_utf8_lossy(self.name_bytes(node))
    }

    pub(super) fn name_bytes(&self, node: Node) -> &[u8] {
        self.strings.get(self.names[node.index()]).unwrap_or_default()
    }

    fn label(&self, row: &[u64]) -> Label {
        let [kind, name] = self.edges.fields.map(|field| row[field]);
        let name = name as u32;
        if self.edges.kinds.get(kind as usize).is_some_and(|&kind| edge::is_numbered(kind)) {
            return Label::Index(name);
        }
        let text = self.strings.get(name).unwrap_or_default();
        // The slots of V8's own tables are named by strings of digits.
        let index = std::str::from_utf8(text).ok().and_then(|text| text.parse::<u32>().ok());
        match index.filter(|index| index.to_string().as_bytes() == text) {
            Some(index) => Label::Index(index),
            None if weak_map_table(text).is_some() => Label::Name(WEAK_MAP_VALUE),
            None => Label::Name(name),
        }
    }

    /// Without this, a walk over many objects would parse a block of the file for each.
    pub(super) fn kept_label(&self, graph: &Graph, edge: Edge) -> Result<Label> {
        let (batch, place) = (edge.0 as usize / KEPT_BATCH, edge.0 as usize % KEPT_BATCH);
        let EdgeTable { input, table, width, kept, .. } = &self.edges;
        if let Some(labels) = kept[batch].get() {
            return Ok(labels[place]);
        }
        let rows: Vec<_> =
            (batch * KEPT_BATCH..graph.edges.targets.len()).take(KEPT_BATCH).collect();
        let labels = table.pick(input, *width, &rows, |row| self.label(row))?;
        Ok(kept[batch].get_or_init(|| labels)[place])
    }

    /// The strings that a string is made of: its two halves in order, or a slice's parent.
    pub(super) fn parts(&self, graph: &Graph, string: Node) -> [Option<Node>; 2] {
        let is_string = |part: &Node| {
            matches!(self.kinds[part.index()], node::STRING | node::CONCATENATED | node::SLICED)
        };
        let mut parts = graph.edges.leaving(string).map(|(_, part, _)| part).filter(is_string);
        [parts.next(), parts.next()]
    }

    /// A concatenated string has no text of its own: it is a tree, often a very deep one.
    /// Also says whether there is more than was put together.
    pub(super) fn flatten(&self, graph: &Graph, string: Node, limit: usize) -> (String, bool) {
        let (mut text, mut pending) = (String::new(), vec![string]);
        let mut steps = limit.saturating_mul(1000).min(graph.node_count().saturating_mul(4));
        while steps > 0
            && text.len() / 4 <= limit.min(MAX_FLATTENED / 4)
            && let Some(part) = pending.pop()
        {
            steps -= 1;
            match self.kinds[part.index()] {
                node::CONCATENATED => {
                    pending.extend(self.parts(graph, part).into_iter().rev().flatten())
                }
                // The file does not say which part of its parent a slice is.
                node::SLICED => text.push('…'),
                _ => {
                    let piece = self.text(part);
                    text += &piece;
                    // What follows a piece that was cut does not follow this text.
                    let has_gap = is_cut(&piece, graph.sizes.get(part))
                        && pending.last().is_some_and(|&next| !self.name_bytes(next).is_empty());
                    text.extend(has_gap.then_some('…'));
                }
            }
        }
        (text, !pending.is_empty())
    }
}

impl Details for SnapshotDetails {
    fn vocabulary(&self, workspace: &Workspace, graph: &Graph) -> Result<Box<dyn Vocabulary>> {
        Ok(Box::new(StandIns::new(self.code_names(workspace, graph)?, graph)))
    }

    fn ids(&self, nodes: &[Node]) -> Result<Vec<u64>> {
        Ok(nodes.iter().map(|&node| self.ids.of(node)).collect())
    }

    fn find(&self, id: u64) -> Result<Option<Node>> {
        Ok(self.ids.all().position_first(|other| other == id).map(|at| Node(at as u32)))
    }

    fn labels(&self, _: &Graph, edges: &[(Node, Edge)]) -> Result<Vec<Label>> {
        let rows: Vec<_> = edges.iter().map(|&(_, edge)| edge.0 as usize).collect();
        let EdgeTable { input, table, width, .. } = &self.edges;
        Ok(table.pick(input, *width, &rows, |row| self.label(row))?)
    }

    fn name(&self, name: u32) -> Cow<'_, str> {
        match name {
            WEAK_MAP_VALUE => "(value in a WeakMap)".into(),
            _ => match self.strings.get(name) {
                Some(text) => String::from_utf8_lossy(text),
                None => self.choices.text(name).map_or("?".into(), Cow::Owned),
            },
        }
    }

    fn variable(&self, graph: &Graph, scope: Node, number: u32) -> Result<Option<Label>> {
        SnapshotObjects { file: self, graph }.block_variable(scope, number)
    }

    fn summary(&self, graph: &Graph, node: Node, limit: usize) -> Result<Option<String>> {
        if self.strings.get(self.names[node.index()]).is_none() {
            return Ok(None);
        }
        if let Some(literal) = (SnapshotObjects { file: self, graph }).literal(node) {
            return Ok(Some(literal));
        }
        let name = self.text(node);
        let spelt = |string| {
            let (text, more) = self.flatten(graph, string, limit);
            quoted(&text, limit, more)
        };
        Ok(match self.kinds[node.index()] {
            node::STRING | node::CONCATENATED => Some(spelt(node)),
            node::SLICED => {
                let [parent, _] = self.parts(graph, node);
                parent.map(|parent| format!("part of {}", spelt(parent)))
            }
            node::OBJECT => None,
            node::LITERAL | node::TITLED if !name.is_empty() => {
                Some(name.chars().take(limit).collect())
            }
            _ if name.is_empty() || graph.class(node).name.ends_with(&*name) => None,
            _ => Some(name.chars().take(limit).collect()),
        })
    }

    fn contents(&self, _: &Graph, node: Node, _: usize, _: usize) -> Result<Contents> {
        let caveat = match self.dialect {
            Dialect::Python => return Ok(Contents::default()),
            Dialect::Recorder => "A dump leaves out numbers and booleans.",
            Dialect::V8 => {
                "A snapshot leaves out most numbers, and the properties that hold small integers."
            }
        };
        let caveat = (self.kinds[node.index()] == node::OBJECT).then_some(caveat);
        Ok(Contents { caveat, ..Contents::default() })
    }

    fn objects<'a>(&'a self, graph: &'a Graph) -> Box<dyn ObjectReader + 'a> {
        let objects = SnapshotObjects { file: self, graph };
        if self.dialect == Dialect::Python {
            Box::new(PythonObjects(objects))
        } else {
            Box::new(objects)
        }
    }

    fn threads(&self, _: &Workspace, graph: &Graph, which: WhichThreads) -> Result<Vec<Thread>> {
        match (self.dialect, which) {
            (Dialect::Python, WhichThreads::All) => {
                PythonObjects(SnapshotObjects { file: self, graph }).threads()
            }
            _ => Ok(Vec::new()),
        }
    }

    fn package(&self, class: &Class) -> Package {
        match self.dialect {
            Dialect::V8 => packages::of_javascript(class),
            Dialect::Recorder => packages::of_lua(&class.name),
            Dialect::Python => python::package(&class.name),
        }
    }

    fn strings(&self, workspace: &Workspace, graph: &Graph, to: StringVisitor) -> Result<()> {
        self.each_text(workspace, graph, to)
    }

    /// A small integer is no reference, so its slot looks free. Only an array with no store is
    /// known to be empty.
    fn occupancy(&self, graph: &Graph, node: Node) -> Option<Occupancy> {
        // An array with no store, and a map with the store that it is born with.
        let (slot, bare_array, new_map) =
            (self.slot_bytes, 4 * self.slot_bytes, 23 * self.slot_bytes);
        let edges = || graph.edges.leaving(node);
        let store = edges().map(|edge| edge.1).find(|to| self.kinds[to.index()] == node::ARRAY);
        let bytes = graph.sizes.get(node) + store.map_or(0, |store| graph.sizes.get(store));
        if graph.class(node).name != "Array" {
            let has_entries = graph.edges.rows(store?).len() > 1;
            return (!has_entries && bytes <= new_map)
                .then_some(Occupancy { may_be_fuller: true, ..Occupancy::default() });
        }
        let used = edges().filter(|edge| edge.2.kind() == EdgeKind::Element).count() as u64;
        let slots = bytes.saturating_sub(bare_array + 2 * slot) / slot;
        let is_known = used > 0 || store.is_none() && bytes <= bare_array;
        is_known.then_some(Occupancy { used, slots, slot_bytes: slot, may_be_fuller: used > 0 })
    }

    fn defined_classes(&self, graph: &Graph) -> Result<Vec<String>> {
        let mut names = match self.dialect {
            Dialect::Recorder => lua::metatables(graph, |string| self.text(string).into_owned())?,
            Dialect::V8 => self.constructors(graph)?,
            Dialect::Python => {
                let types = graph.nodes().filter(|&node| graph.class(node).name == "type");
                types.map(|class| self.text(class).into_owned()).collect()
            }
        };
        names.extend(self.left_out_classes.iter().map(|&name| self.name(name).into_owned()));
        names.extend(graph.classes.iter().map(|class| class.name.clone()));
        Ok(names)
    }

    fn sites(&self, nodes: &[Node]) -> Result<Vec<Site>> {
        let Some(traces) = &self.traces else { return Ok(Vec::new()) };
        Ok(traces.sites(&self.edges.input, &self.rows.nodes, nodes)?)
    }

    fn identity(&self, graph: &Graph, node: Node) -> Option<Identity> {
        // What was there before the recording began is only numbered.
        let is_unrecorded = self.dialect == Dialect::Python && self.ids.of(node).is_multiple_of(2);
        if graph.about.is_forked || is_unrecorded {
            return None;
        }
        let nature = (self.kinds[node.index()], self.strings.get(self.names[node.index()]));
        let checksum = rustc_hash::FxBuildHasher.hash_one(nature) as u32;
        Some(Identity { key: self.ids.of(node), checksum })
    }
}
