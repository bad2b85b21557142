//! The objects that retain most, as a list or as the top of the dominator tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_heap::{DominatorTree, Graph, Result, TreeRow, Workspace};

use super::{About, Id, Object, admitted};
use crate::Selection;

/// A limited tree shows no more than this many siblings of one class, which are usually alike.
const MAX_ALIKE: usize = 3;
const MIN_LIST_LENGTH: u64 = 4;

#[derive(Debug, Serialize)]
pub struct Top<'a> {
    pub dump: About,
    pub total_bytes: u64,
    /// Largest first. In a tree, each is followed by those under it.
    pub objects: Vec<Row<'a>>,
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Row<'a> {
    #[serde(flatten)]
    pub object: Object<'a>,
    pub retained: u64,
    /// Null under the root.
    pub dominator: Option<Id>,
    #[serde(flatten)]
    pub branch: Option<Box<Branch>>,
}

/// A row's place in a tree.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Branch {
    pub depth: usize,
    /// If the row stands for a linked list, the number of its links.
    pub links: Option<u64>,
    /// The objects directly under it that have no row, and what they retain.
    pub rest_count: u64,
    pub rest_retained: u64,
}

/// What both forms are made from.
#[derive(Clone, Copy)]
pub struct Scope<'a, 'b> {
    pub workspace: &'b Workspace,
    pub graph: &'a Graph,
    pub tree: &'b DominatorTree,
    /// Only what this retains is shown.
    pub under: TreeRow,
    pub selection: &'b Selection,
}

impl<'a> Scope<'a, '_> {
    pub fn list(self) -> Result<Top<'a>> {
        let (admitted, mut count) = (admitted(self.selection, self.graph), 0);
        let is_admitted =
            |&row: &TreeRow| self.selection.filter.is_none() || admitted[self.class(row)];
        let rows = self.tree.descendants(self.under).filter(is_admitted).inspect(|_| count += 1);
        let rows = self.tree.largest(rows, self.limit());
        self.report(&rows, count - rows.len())
    }

    /// Grows the tree by always adding the largest object that hangs from it. Under a filter, its
    /// tops are the matching objects that no other match retains.
    pub fn tree(self) -> Result<Top<'a>> {
        let (tree, admitted) = (self.tree, admitted(self.selection, self.graph));
        let tops = tree.topmost(self.under, |row| admitted[self.class(row)]);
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
        let mut top = self.report(&order.iter().map(|line| line.0).collect::<Vec<_>>(), omitted)?;
        top.objects
            .iter_mut()
            .zip(order)
            .for_each(|(line, shown)| line.branch = Some(Box::new(shown.1)));
        Ok(top)
    }

    fn offer(
        self,
        candidates: &mut BinaryHeap<(u64, Reverse<TreeRow>, Option<usize>)>,
        siblings: impl Iterator<Item = TreeRow>,
        parent: Option<usize>,
    ) {
        let is_trimmed = self.selection.limit.is_some() && parent.is_some();
        let mut alike = FxHashMap::<_, usize>::default();
        for row in self.tree.largest(siblings, self.limit()) {
            let seen = alike.entry(self.class(row)).or_default();
            *seen += 1;
            if !is_trimmed || *seen <= MAX_ALIKE || self.graph.classes[self.class(row)].catch_all {
                candidates.push((self.tree.retained(row), Reverse(row), parent));
            }
        }
    }

    /// If a linked list begins at `head`, the number of its links and the last of them.
    fn list_from(self, head: TreeRow) -> (Option<u64>, TreeRow) {
        if self.selection.limit.is_none() || self.graph.classes[self.class(head)].catch_all {
            return (None, head);
        }
        let next = |&link: &TreeRow| {
            let mut alike =
                self.tree.children(link).filter(|&child| self.class(child) == self.class(head));
            alike.next().filter(|_| alike.next().is_none())
        };
        match (1..).zip(std::iter::successors(Some(head), next)).last() {
            Some((links @ MIN_LIST_LENGTH.., last)) => (Some(links), last),
            _ => (None, head),
        }
    }

    fn limit(self) -> usize {
        self.selection.limit.unwrap_or(usize::MAX)
    }

    fn class(self, row: TreeRow) -> usize {
        self.graph.class_of[self.tree.node(row).index()] as usize
    }

    fn report(self, rows: &[TreeRow], omitted: usize) -> Result<Top<'a>> {
        let Self { graph, tree, .. } = self;
        let nodes = |rows: &[TreeRow]| rows.iter().map(|&row| tree.node(row)).collect::<Vec<_>>();
        let above = tree.dominators(self.workspace, rows)?;
        let dominators = above.iter().zip(Id::of(graph, &nodes(&above))?);
        let objects = Object::all(graph, &nodes(rows))?.into_iter().zip(rows).zip(dominators);
        let objects = objects.map(|((object, &row), (&above, id))| Row {
            object,
            retained: tree.retained(row),
            dominator: (above != TreeRow::ROOT).then_some(id),
            branch: None,
        });
        let total_bytes = tree.retained(TreeRow::ROOT) + graph.about.unattributed_bytes;
        Ok(Top {
            dump: About::from(&graph.about),
            total_bytes,
            objects: objects.collect(),
            omitted,
        })
    }
}
