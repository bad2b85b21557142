//! Many questions about one dump, as the viewer asks them. What is costly is worked out once.

mod classes;
mod objects;
mod treemap;

use std::sync::OnceLock;

pub use objects::{Among, Entry, Objects};
use serde::{Deserialize, Serialize};
use tenure_heap::{
    Bits, Graph, Node, PathTree, Population, Reach, Result, Retention, RowIndex, TreeRow, Workspace,
};
pub use treemap::{Tile, Treemap};

use super::histogram::Histogram;
use super::inspect::Inspection;
use super::overview::Overview;
use super::path::Paths;
use super::references::Known;
use super::strings::StringsReport;
use crate::recording::CodePosition;
use crate::{Page, Selection};

/// The column that ranks rows. Names ascend and figures descend, unless the order is reversed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Column {
    Name,
    Count,
    Bytes,
    #[default]
    Retained,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Ranking {
    pub by: Column,
    pub reversed: bool,
}

#[derive(Debug, Serialize)]
pub struct Inspected<'a> {
    #[serde(flatten)]
    pub inspection: Inspection<'a>,
    /// Null unless the dump says.
    pub allocated_at: Option<CodePosition>,
}

/// What is kept beside a graph.
pub struct Index {
    retention: Retention,
    places: RowIndex,
    /// Every class, in the order of their names.
    classes: OnceLock<Histogram>,
    paths: OnceLock<PathTree>,
}

impl Index {
    pub fn new(workspace: &Workspace, graph: &Graph) -> Result<Self> {
        let retention = Retention::new(workspace, graph)?;
        let places = retention.tree.index(workspace)?;
        Ok(Self { retention, places, classes: OnceLock::new(), paths: OnceLock::new() })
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
    pub fn overview(self, selection: &Selection) -> Result<Overview<'a>> {
        Overview::of(self.workspace, self.graph, &self.index.retention, selection)
    }

    /// The page applies to each of the object's lists.
    pub fn inspect(self, node: Node, page: Page) -> Result<Inspected<'a>> {
        let Index { retention, places, .. } = self.index;
        let known = Known { retention, places, offset: page.offset };
        let selection = Selection { limit: Some(page.limit), filter: None };
        let site = self.graph.details.sites(&[node])?.pop();
        Ok(Inspected {
            inspection: Inspection::of(self.workspace, self.graph, known, node, &selection)?,
            allocated_at: site.map(CodePosition::from),
        })
    }

    pub fn paths_to_object(self, node: Node, selection: &Selection) -> Result<Paths<'a>> {
        Paths::to_object_in(self.workspace, self.graph, self.paths()?, node, selection)
    }

    pub fn paths_to_class(self, class: &'a str, selection: &Selection) -> Result<Paths<'a>> {
        let wanted = |node| self.is_chosen(node);
        Paths::to_class_in(self.workspace, self.graph, self.paths()?, class, wanted, selection)
    }

    pub fn strings(self, selection: &Selection) -> Result<StringsReport> {
        StringsReport::among(self.workspace, self.graph, |node| self.is_chosen(node), selection)
    }

    /// Does now what the first of the later questions would have to wait for.
    pub fn prepare(self) -> Result<()> {
        self.all_classes();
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

    /// The nodes that have an identity, and are not in `old`.
    pub fn choose_new(self, old: &Population) -> Result<Bits> {
        let mut chosen = Bits::new(self.workspace, self.graph.node_count())?;
        for node in self.graph.nodes().filter(|&node| self.is_compared(node)) {
            if self.graph.details.identity(self.graph, node).is_some_and(|it| !old.contains(it)) {
                chosen.insert(node.index());
            }
        }
        Ok(chosen)
    }

    /// This dump's side of a comparison.
    pub fn population(self) -> Result<Population> {
        Population::new(self.workspace, self.graph, |node| self.is_compared(node))
    }

    fn is_compared(self, node: Node) -> bool {
        !self.graph.about.is_live_by_default()
            || self.index.retention.reach.of(node) != Reach::Unreachable
    }

    fn paths(self) -> Result<&'a PathTree> {
        if let Some(paths) = self.index.paths.get() {
            return Ok(paths);
        }
        let paths = PathTree::new(self.workspace, self.graph)?;
        Ok(self.index.paths.get_or_init(|| paths))
    }

    fn is_chosen(self, node: Node) -> bool {
        self.chosen.is_none_or(|chosen| chosen.contains(node.index()))
    }

    fn class_at(self, place: TreeRow) -> usize {
        self.graph.class_of[self.index.retention.tree.node(place).index()] as usize
    }

    /// What hangs from `place`. From the root, that is the chosen objects that no other retains.
    fn branches(self, place: TreeRow) -> impl Iterator<Item = TreeRow> {
        let tree = &self.index.retention.tree;
        tree.topmost(place, move |at| place != TreeRow::ROOT || self.is_chosen(tree.node(at)))
    }
}
