//! `objects`. A row's number is its node.

use std::borrow::Cow;
use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use tenure_heap::{Column, NameKind, Node, Reach};

use super::Heap;
use crate::sql::table::{Cell, Key, RowNumbers, Table};
use crate::{LoadedDump, Result};

pub struct Objects<'h, 'a> {
    heap: &'h Heap<'a>,
    /// By the name that is shown, which several may share.
    classes: OnceCell<FxHashMap<Cow<'a, str>, Vec<u32>>>,
}

impl<'h, 'a> Objects<'h, 'a> {
    pub fn new(heap: &'h Heap<'a>) -> Self {
        Self { heap, classes: OnceCell::new() }
    }

    fn of_class(&self, name: &str) -> Result<RowNumbers<'_>> {
        let Heap { dump, graph, .. } = *self.heap;
        let classes = self.classes.get_or_init(|| {
            let mut classes = FxHashMap::<_, Vec<_>>::default();
            for (at, class) in (0..).zip(&graph.classes) {
                classes.entry(graph.shown(NameKind::Class, &class.name)).or_default().push(at);
            }
            classes
        });
        let column = (&graph.class_of[..], graph.classes.len());
        let members = |&class| dump.lookups.nodes_by_class.find(&dump.workspace, column, class);
        let groups: tenure_heap::Result<Vec<_>> =
            classes.get(name).into_iter().flatten().map(members).collect();
        Ok(Box::new(dump.checked(groups)?.into_iter().flatten()))
    }

    fn dominated_by(&self, node: Node) -> tenure_heap::Result<RowNumbers<'_>> {
        let explorer = self.heap.dump.explorer(None);
        let (tree, rows) = (&explorer.retention()?.tree, explorer.rows()?);
        Ok(Box::new(tree.children(rows.of(node)).map(|row| tree.node(row).0.into())))
    }
}

impl Table for Objects<'_, '_> {
    fn all(&self) -> Result<RowNumbers<'_>> {
        Ok(Box::new(self.heap.graph.nodes().map(|node| node.0.into())))
    }

    fn find(&self, column: &str, key: &Key) -> Result<RowNumbers<'_>> {
        let Heap { dump, graph, .. } = *self.heap;
        let rows = match (column, key, self.heap.node(key)?) {
            ("class", Key::Text(name), _) => self.of_class(name)?,
            ("dominator", _, Some(node)) => dump.checked(self.dominated_by(node))?,
            (_, _, node) => Box::new(node.into_iter().map(|node| node.0.into())),
        };
        Ok(Box::new(rows.filter(|&row| !graph.is_left_out(Node(row as u32)))))
    }

    fn cell(&self, row: u64, column: usize) -> Result<Cell<'_>> {
        let (heap @ &Heap { dump, graph, .. }, node) = (self.heap, Node(row as u32));
        Ok(match column {
            0 => heap.id(node)?,
            1 => Cell::Text(graph.shown(NameKind::Class, &graph.class(node).name)),
            2 => (graph.sizes.get(node) + heap.extra_bytes(node)).into(),
            3 => heap.retained(node)?.into(),
            4 if node == Node::ROOT => Cell::Null,
            4 => {
                let all = dump.lookups.dominators.get_or_try_init(|| dominators(dump));
                heap.id(Node(dump.checked(all)?[node.index()]))?
            }
            _ => match dump.checked(dump.explorer(None).retention())?.reach.of(node) {
                Reach::Strong => "strong".into(),
                Reach::WeakOnly => "weak".into(),
                Reach::Unreachable => "unreachable".into(),
            },
        })
    }
}

fn dominators(dump: &LoadedDump) -> tenure_heap::Result<Column<u32>> {
    let tree = &dump.explorer(None).retention()?.tree;
    let mut dominators = Column::new(&dump.workspace, dump.graph.node_count())?;
    tree.descend(&dump.workspace, |row, dominator| {
        dominators[tree.node(row).index()] = dominator.unwrap_or(Node::ROOT.0);
        tree.node(row).0
    })?;
    Ok(dominators)
}
