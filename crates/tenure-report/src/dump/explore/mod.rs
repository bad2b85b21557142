//! Questions about one dump. What is costly is worked out when it is first needed, and once.

mod classes;
mod groups;
mod objects;
mod treemap;

pub use groups::Grouping;
pub use objects::Entry;
use once_cell::sync::OnceCell;
use tenure_heap::{
    Bits, DominatorTree, Graph, Node, PathTree, Population, Result, Retention, RowIndex, TreeRow,
    Workspace,
};
pub use treemap::{Tile, Treemap};

use super::histogram::Histogram;

/// What is kept beside a graph.
#[derive(Default)]
pub struct Index {
    /// Whether more questions may come. If not, an answer frees what it can as it goes.
    pub(super) is_reused: bool,
    retention: OnceCell<Retention>,
    rows: OnceCell<RowIndex>,
    /// Every class, in the order of their names.
    classes: OnceCell<Histogram>,
    paths: OnceCell<PathTree>,
}

impl Index {
    pub fn new(is_reused: bool) -> Self {
        Self { is_reused, ..Self::default() }
    }
}

#[derive(Clone, Copy)]
pub struct Explorer<'a> {
    pub workspace: &'a Workspace,
    pub graph: &'a Graph,
    pub index: &'a Index,
    /// If present, lists show only these nodes, and what they retain.
    pub chosen: Option<&'a Bits>,
}

impl<'a> Explorer<'a> {
    /// Does now what the first of the later questions would have to wait for.
    pub fn prepare(self) -> Result<()> {
        self.rows()?;
        self.all_classes()?;
        self.paths().map(drop)
    }

    /// The nodes whose ids `wanted` accepts.
    pub fn choose(self, wanted: impl Fn(u64) -> bool) -> Result<Bits> {
        const BATCH: usize = 1 << 16;
        let mut chosen = Bits::new(self.workspace, self.graph.node_count())?;
        for first in (0..self.graph.node_count()).step_by(BATCH) {
            let rows = first..self.graph.node_count().min(first + BATCH);
            let nodes: Vec<_> = rows.clone().map(|row| Node(row as u32)).collect();
            for (row, id) in rows.zip(self.graph.details.ids(&nodes)?) {
                if wanted(id) {
                    chosen.insert(row);
                }
            }
        }
        Ok(chosen)
    }

    /// The nodes that are `compared`, have an identity, and are not in `old`.
    pub fn choose_new(self, old: &Population, compared: impl Fn(Node) -> bool) -> Result<Bits> {
        let mut chosen = Bits::new(self.workspace, self.graph.node_count())?;
        for node in self.graph.nodes().filter(|&node| compared(node)) {
            if self.graph.details.identity(self.graph, node).is_some_and(|it| !old.contains(it)) {
                chosen.insert(node.index());
            }
        }
        Ok(chosen)
    }

    pub fn retention(self) -> Result<&'a Retention> {
        self.index.retention.get_or_try_init(|| Retention::new(self.workspace, self.graph))
    }

    pub fn rows(self) -> Result<&'a RowIndex> {
        self.index.rows.get_or_try_init(|| self.retention()?.tree.index(self.workspace))
    }

    pub fn paths(self) -> Result<&'a PathTree> {
        self.index.paths.get_or_try_init(|| PathTree::new(self.workspace, self.graph))
    }

    pub(super) fn is_chosen(self, node: Node) -> bool {
        self.chosen.is_none_or(|chosen| chosen.contains(node.index()))
    }

    pub(super) fn dominators(self) -> Result<Dominators<'a>> {
        Ok(Dominators { explorer: self, graph: self.graph, tree: &self.retention()?.tree })
    }

    pub(super) fn retained(self, nodes: &[Node]) -> Result<Vec<u64>> {
        let (tree, rows) = (&self.retention()?.tree, self.rows()?);
        Ok(nodes.iter().map(|&node| tree.retained(rows.of(node))).collect())
    }

    /// Its row in the dominator tree. One scan costs less than an index that is used once.
    pub(super) fn row_of(self, node: Node) -> Result<TreeRow> {
        Ok(match node {
            Node::ROOT => TreeRow::ROOT,
            _ if self.index.is_reused => self.rows()?.of(node),
            _ => self.retention()?.tree.rows(self.workspace, &[node])?[0],
        })
    }
}

/// An explorer whose dominator tree has been worked out.
#[derive(Clone, Copy)]
pub(super) struct Dominators<'a> {
    pub explorer: Explorer<'a>,
    pub graph: &'a Graph,
    pub tree: &'a DominatorTree,
}

impl Dominators<'_> {
    pub fn class_at(self, row: TreeRow) -> usize {
        self.graph.class_of[self.tree.node(row).index()] as usize
    }

    pub fn is_chosen(self, row: TreeRow) -> bool {
        self.explorer.chosen.is_none() || self.explorer.is_chosen(self.tree.node(row))
    }

    /// The chosen objects under `row` that no other retains. If all are chosen, those are its children.
    fn branches(self, row: TreeRow) -> impl Iterator<Item = TreeRow> {
        self.tree.topmost(row, move |at| self.is_chosen(at))
    }
}
