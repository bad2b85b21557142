//! The objects that retain most, as a list or as the top of the dominator tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tenure_heap::{Node, Result, TreeRow, links};

use super::explore::{Dominators, Explorer};
use super::{About, Id, Object, admitted};
use crate::{Ranking, Selection};

/// A limited tree shows no more than this many siblings of one class, which are usually alike.
const MAX_ALIKE: usize = 3;
const MIN_LIST_LENGTH: u64 = 4;

/// Which of the objects that another retains are shown.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TopView {
    List,
    /// Those that it dominates directly.
    #[default]
    Children,
    Tree,
    /// Those that retain it, in place of any that it does.
    Above,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Top<R = Row> {
    pub dump: About,
    pub total_bytes: u64,
    /// Largest first. In a tree, each is followed by those under it.
    pub objects: Vec<R>,
    pub omitted: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "TopRow")]
pub struct Row {
    #[serde(flatten)]
    pub object: Object,
    pub retained: u64,
    /// Null under the root.
    pub dominator: Option<Id>,
    #[serde(flatten)]
    #[ts(skip)] // `ts-rs` cannot flatten an `Option`, and the page does not read it.
    pub branch: Option<Box<Branch>>,
}

/// A row's place in a tree.
#[derive(Clone, Copy, Debug, Default, Serialize, ts_rs::TS)]
pub struct Branch {
    pub depth: usize,
    /// If the row stands for a linked list, the number of its links.
    pub links: Option<u64>,
    /// The objects directly under it that have no row, and what they retain.
    pub rest_count: u64,
    pub rest_retained: u64,
}

impl Explorer<'_> {
    /// All that `node` retains.
    pub fn list(self, node: Node, selection: &Selection, ranking: Ranking) -> Result<Top> {
        let all = self.dominators()?;
        let rows = all.tree.descendants(self.row_of(node)?).filter(|&row| all.is_chosen(row));
        let (rows, omitted) = all.page(rows, selection, ranking);
        Ok(all.top(all.with_dominators(&rows)?, omitted))
    }

    pub fn tree(self, node: Node, selection: &Selection) -> Result<Top> {
        Scope { all: self.dominators()?, selection }.tree(self.row_of(node)?)
    }
}

impl Dominators<'_> {
    pub fn top<R>(self, objects: Vec<R>, omitted: usize) -> Top<R> {
        let total_bytes = self.tree.retained(TreeRow::ROOT) + self.graph.about.unattributed_bytes;
        Top { dump: About::from(&self.graph.about), total_bytes, objects, omitted }
    }

    fn with_dominators(self, rows: &[TreeRow]) -> Result<Vec<Row>> {
        let Self { explorer, graph, tree } = self;
        let nodes = |rows: &[TreeRow]| rows.iter().map(|&row| tree.node(row)).collect::<Vec<_>>();
        let above = tree.dominators(explorer.workspace, rows)?;
        let dominators = above.iter().zip(Id::of(graph, &nodes(&above))?);
        let objects = Object::all(graph, &nodes(rows))?.into_iter().zip(rows).zip(dominators);
        let objects = objects.map(|((object, &row), (&above, id))| Row {
            object,
            retained: tree.retained(row),
            dominator: (above != TreeRow::ROOT).then_some(id),
            branch: None,
        });
        Ok(objects.collect())
    }
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    all: Dominators<'a>,
    selection: &'a Selection,
}

impl Scope<'_> {
    /// Grows the tree by always adding the largest object that hangs from it. Under a filter, its
    /// tops are the matching objects that no other match retains.
    fn tree(self, under: TreeRow) -> Result<Top> {
        let (all, tree) = (self.all, self.all.tree);
        let admitted = admitted(self.selection, all.graph);
        let tops = tree.topmost(under, |row| admitted[all.class_at(row)] && all.is_chosen(row));
        let (mut candidates, mut top_count) = (BinaryHeap::new(), 0);
        self.offer(&mut candidates, tops.inspect(|_| top_count += 1), None);

        let mut shown: Vec<(TreeRow, Branch, Vec<usize>)> = Vec::new();
        let mut roots = Vec::new();
        while shown.len() < self.limit()
            && let Some((retained, Reverse(row), parent)) = candidates.pop()
        {
            let (line, mut branch) = (shown.len(), Branch::default());
            match parent {
                None => roots.push(line),
                Some(parent) => {
                    let (_, above, children) = &mut shown[parent];
                    children.push(line);
                    (above.rest_count, above.rest_retained) =
                        (above.rest_count - 1, above.rest_retained - retained);
                    branch.depth = above.depth + 1;
                }
            }
            let (links, last) = self.list_from(row);
            branch.links = links;
            // What hangs from the links is left out, unless the bulk hangs from the last.
            if tree.retained(last) >= retained / 2 {
                let children = tree.children(last).inspect(|&child| {
                    branch.rest_count += 1;
                    branch.rest_retained += tree.retained(child);
                });
                self.offer(&mut candidates, children, Some(line));
            }
            shown.push((row, branch, Vec::new()));
        }

        let omitted = top_count - roots.len();
        let (mut order, mut pending) = (Vec::new(), roots);
        pending.reverse();
        while let Some(line) = pending.pop() {
            order.push(&shown[line]);
            pending.extend(shown[line].2.iter().rev());
        }
        let mut rows = all.with_dominators(&Vec::from_iter(order.iter().map(|line| line.0)))?;
        rows.iter_mut().zip(order).for_each(|(row, line)| row.branch = Some(Box::new(line.1)));
        Ok(all.top(rows, omitted))
    }

    fn offer(
        self,
        candidates: &mut BinaryHeap<(u64, Reverse<TreeRow>, Option<usize>)>,
        siblings: impl Iterator<Item = TreeRow>,
        parent: Option<usize>,
    ) {
        let is_trimmed = self.selection.limit.is_some() && parent.is_some();
        let mut alike = FxHashMap::<_, usize>::default();
        for row in self.all.tree.largest(siblings, self.limit()) {
            let class = self.all.class_at(row);
            let seen = alike.entry(class).or_default();
            *seen += 1;
            if !is_trimmed || *seen <= MAX_ALIKE || self.all.graph.classes[class].catch_all {
                candidates.push((self.all.tree.retained(row), Reverse(row), parent));
            }
        }
    }

    /// If a linked list begins at `head`, the number of its links and the last of them.
    fn list_from(self, head: TreeRow) -> (Option<u64>, TreeRow) {
        let class = self.all.class_at(head);
        if self.selection.limit.is_none() || self.all.graph.classes[class].catch_all {
            return (None, head);
        }
        // A row hides what hangs from its links, so it stands only for a plain list.
        let is_link = |&row: &TreeRow| self.all.class_at(row) == class;
        let next = |&link: &TreeRow| {
            let mut alike = self.all.tree.children(link).filter(is_link);
            alike.next().filter(|_| alike.next().is_none())
        };
        match (1..).zip(links(std::iter::successors(Some(head), next), 1, is_link)).last() {
            Some((links @ MIN_LIST_LENGTH.., last)) => (Some(links), last),
            _ => (None, head),
        }
    }

    fn limit(self) -> usize {
        self.selection.limit.unwrap_or(usize::MAX)
    }
}
