//! A dump's tables and functions.

mod edges;
mod entries;
mod expanded;
mod fields;
mod functions;
mod groups;
mod holders;
mod ids;
mod labels;
mod objects;
mod strings;
mod threads;
mod values;

use std::cell::RefCell;

use edges::Edges;
use expanded::Expanded;
use groups::Groups;
use ids::{IdIndex, Ids};
use labels::Labels;
use objects::Objects;
use once_cell::sync::OnceCell;
use tenure_heap::{Column, Edge, Graph, Label, Node, ObjectReader, Thread};

use super::schema::Schema;
use super::table::{Cell, Key, Table, boxed};
use crate::{LoadedDump, Result};

/// What queries have had to work out about a dump. Each part waits until one needs it.
#[derive(Default)]
pub struct Lookups {
    ids: IdIndex,
    labels: OnceCell<Labels>,
    /// By node.
    dominators: OnceCell<Column<u32>>,
    last_edges: OnceCell<Column<u32>>,
    nodes_by_class: Groups,
    edges_by_target: Groups,
    strings: OnceCell<strings::Copied>,
    threads: OnceCell<Vec<Thread>>,
}

/// One query's view of a dump.
pub struct Heap<'a> {
    dump: &'a LoadedDump,
    graph: &'a Graph,
    ids: RefCell<Ids<'a>>,
    holders: RefCell<holders::Known>,
    notes: RefCell<Vec<&'static str>>,
}

impl<'a> Heap<'a> {
    pub fn new(dump: &'a LoadedDump) -> Self {
        let (holders, notes) = Default::default();
        Self { dump, graph: &dump.graph, ids: Ids::new(dump).into(), holders, notes }
    }

    /// `None` for a table that is not made from the graph.
    pub fn table(&self, schema: &Schema) -> Option<Result<Box<dyn Table + '_>>> {
        Some(match schema.name {
            "objects" => Ok(boxed(Objects::new(self))),
            "edges" => Ok(boxed(Edges::new(self))),
            "entries" => Ok(boxed(Expanded::new(self, entries::Entries))),
            "fields" => Ok(boxed(Expanded::new(self, fields::Fields::default()))),
            "strings" => strings::Strings::new(self).map(boxed),
            "classes" => super::reports::classes_of_dump(self.dump).map(boxed),
            "threads" => self.threads().map(boxed),
            "frames" => self.frames().map(boxed),
            "locals" => self.locals().map(boxed),
            _ => return None,
        })
    }

    /// What the format leaves out of the rows that were read.
    pub fn notes(&self) -> Vec<&'static str> {
        self.notes.take()
    }

    fn note(&self, note: &'static str) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn read<T>(
        &self,
        read: impl FnOnce(&mut dyn ObjectReader) -> tenure_heap::Result<T>,
    ) -> Result<T> {
        self.dump.checked(read(&mut *self.ids.borrow_mut().reader))
    }

    pub fn has(&self, id: i64) -> Result<bool> {
        Ok(self.node(&Key::Integer(id))?.is_some())
    }

    fn id(&self, node: Node) -> Result<Cell<'static>> {
        self.dump.checked(self.ids.borrow_mut().of(node)).map(Cell::from)
    }

    fn node(&self, id: &Key) -> Result<Option<Node>> {
        let &Key::Integer(id) = id else { return Ok(None) };
        let node = self.dump.checked(self.ids.borrow_mut().find(id as u64))?;
        Ok(node.filter(|&node| !self.graph.is_left_out(node)))
    }

    fn label(&self, source: Node, edge: Edge) -> Result<Label> {
        let labels = self.dump.lookups.labels.get_or_try_init(|| Labels::new(self.dump));
        self.dump.checked(labels.and_then(|labels| labels.of(self.graph, source, edge)))
    }

    /// The root takes the bytes that belong to no object, so that sizes add up to the heap.
    fn extra_bytes(&self, node: Node) -> u64 {
        if node == Node::ROOT { self.graph.about.unattributed_bytes } else { 0 }
    }

    fn retained(&self, node: Node) -> Result<u64> {
        let (dump, explorer) = (self.dump, self.dump.explorer(None));
        let (tree, rows) =
            (&dump.checked(explorer.retention())?.tree, dump.checked(explorer.rows())?);
        Ok(tree.retained(rows.of(node)) + self.extra_bytes(node))
    }

    /// Whether the answer is for someone who must not see the program's data.
    fn is_shared(&self) -> bool {
        self.graph.vocabulary.is_some()
    }
}
