//! `fields`: each field that has a text, a number or a boolean, whether boxed or not.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tenure_heap::{EdgeKind, Label, NameKind, Node, Value};

use super::Heap;
use super::expanded::Expansion;
use crate::Result;
use crate::sql::table::Cell;

#[derive(Default)]
pub struct Fields {
    /// By class, the names of the fields that are no references.
    primitives: RefCell<FxHashMap<u32, Rc<[String]>>>,
}

impl Fields {
    fn primitives(&self, heap: &Heap, node: Node) -> Result<Rc<[String]>> {
        let (graph, class) = (heap.graph, heap.graph.class_of[node.index()]);
        if let Some(names) = self.primitives.borrow().get(&class) {
            return Ok(Rc::clone(names));
        }
        let values = heap.dump.checked(graph.details.contents(graph, node, 0, 0))?.values;
        let names = values.into_iter().filter(|it| it.1 != "null").map(|it| it.0);
        let names: Rc<[_]> = names.unique().collect();
        // The objects that stand for classes are of one class, and each has statics of its own.
        if !graph.about.rules.statics.matches(&graph.class(node).name) {
            self.primitives.borrow_mut().insert(class, Rc::clone(&names));
        }
        Ok(names)
    }
}

impl Expansion for Fields {
    type Row = (String, Value);

    fn rows(&self, heap: &Heap, node: Node, places: Range<u32>) -> Result<Vec<Self::Row>> {
        let (graph, mut rows) = (heap.graph, Vec::new());
        for name in self.primitives(heap, node)?.iter() {
            rows.extend(heap.own_field(node, name)?.map(|it| (name.clone(), it)));
        }
        for (edge, target, link) in graph.edges.leaving(node) {
            if matches!(link.kind(), EdgeKind::Field | EdgeKind::Variable)
                && let Label::Name(name) = heap.label(node, edge)?
            {
                rows.push((
                    graph.details.name(name).into(),
                    heap.unboxed(Value::of_target(target))?,
                ));
            }
        }
        rows.retain(|row| !matches!(row.1, Value::Object(_) | Value::Null | Value::Missing));
        rows.truncate(places.end as usize);
        rows.drain(..rows.len().min(places.start as usize));
        Ok(rows)
    }

    fn cell(heap: &Heap, (name, value): &Self::Row, column: usize) -> Result<Cell<'static>> {
        Ok(match column {
            1 => heap.graph.shown(NameKind::Key, name).into_owned().into(),
            _ => heap.spelt(value.clone(), name),
        })
    }
}
