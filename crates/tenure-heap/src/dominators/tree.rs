use std::cmp::Reverse;

use itertools::Itertools;

use super::layout::Preorder;
use super::totals::SubtreeTotals;
use crate::{Bits, Column, Graph, List, Node, Result, Workspace, prefetch};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TreeRow(u32);

impl TreeRow {
    pub const ROOT: Self = Self(0);
}

/// The dominator tree in preorder: each node is followed by all that it retains.
pub struct DominatorTree {
    nodes: Column<u32>,
    rows: SubtreeTotals<u8, u32>,
    bytes: SubtreeTotals<u16, u64>,
}

/// Every node's row, for those who ask often.
pub struct RowIndex(Column<u32>);

impl RowIndex {
    #[inline]
    pub fn of(&self, node: Node) -> TreeRow {
        TreeRow(self.0[node.index()])
    }
}

impl DominatorTree {
    pub(super) fn new(workspace: &Workspace, graph: &Graph, tree: Preorder) -> Result<Self> {
        let (rows, bytes) = rayon::join(
            || SubtreeTotals::new(workspace, &tree, |_| 1),
            || SubtreeTotals::new(workspace, &tree, |node| graph.sizes.get(Node(node))),
        );
        Ok(Self { nodes: tree.nodes, rows: rows?, bytes: bytes? })
    }

    /// The row after its last descendant.
    #[inline]
    fn end(&self, row: u32) -> u32 {
        row + self.rows.of(row) as u32
    }

    #[inline]
    pub fn node(&self, row: TreeRow) -> Node {
        Node(self.nodes[row.0 as usize])
    }

    /// For a pass over the rows: asks for the class and size of a later one, which may lie anywhere.
    #[inline(always)]
    pub fn read_ahead(&self, graph: &Graph, row: TreeRow) {
        if let Some(&node) = self.nodes.get(row.0 as usize + 96) {
            prefetch(&graph.class_of, node as usize);
            graph.sizes.prefetch(Node(node));
        }
    }

    /// The bytes that would be freed with the node at `row`.
    #[inline]
    pub fn retained(&self, row: TreeRow) -> u64 {
        self.bytes.of(row.0)
    }

    /// Whether `other` is `row` or lies under it.
    pub(crate) fn holds(&self, row: TreeRow, other: TreeRow) -> bool {
        (row.0..self.end(row.0)).contains(&other.0)
    }

    /// The rows that `row` dominates directly.
    pub fn children(&self, row: TreeRow) -> impl Iterator<Item = TreeRow> {
        let end = self.end(row.0);
        let within = move |child: u32| (child < end).then_some(TreeRow(child));
        std::iter::successors(within(row.0 + 1), move |child| within(self.end(child.0)))
    }

    /// The rows that `row` dominates, directly or not.
    #[inline]
    pub fn descendants(&self, row: TreeRow) -> impl ExactSizeIterator<Item = TreeRow> + use<> {
        (row.0 + 1..self.end(row.0)).map(TreeRow)
    }

    /// The same, after `row` itself.
    #[inline]
    pub(crate) fn subtree(&self, row: TreeRow) -> impl Iterator<Item = TreeRow> + use<> {
        (row.0..self.end(row.0)).map(TreeRow)
    }

    /// The rows under `row` that `wanted` accepts, but for those under another that it does.
    pub fn topmost(
        &self,
        row: TreeRow,
        wanted: impl Fn(TreeRow) -> bool,
    ) -> impl Iterator<Item = TreeRow> {
        let end = self.end(row.0);
        let from = move |start: u32| (start..end).map(TreeRow).find(|&row| wanted(row));
        std::iter::successors(from(row.0 + 1), move |found| from(self.end(found.0)))
    }

    /// Calls `visit` with every row but the root, each after its dominator and with what `visit`
    /// returned for that.
    pub fn descend(
        &self,
        workspace: &Workspace,
        mut visit: impl FnMut(TreeRow, Option<u32>) -> u32,
    ) -> Result<()> {
        let mut above = List::<[u32; 2]>::new(workspace, self.nodes.len())?;
        for row in self.descendants(TreeRow::ROOT) {
            while above.last().is_some_and(|&[end, _]| end <= row.0) {
                above.pop();
            }
            let value = visit(row, above.last().map(|&[_, value]| value));
            above.push([self.end(row.0), value]);
        }
        Ok(())
    }

    /// The `limit` rows among `rows` that retain most, largest first, a holder before what it
    /// holds.
    pub fn largest(&self, rows: impl Iterator<Item = TreeRow>, limit: usize) -> Vec<TreeRow> {
        let ranks = rows.map(|row| (Reverse(self.retained(row)), row));
        ranks.k_smallest(limit).map(|(_, row)| row).collect()
    }

    /// The row of every node, at four bytes each.
    pub fn index(&self, workspace: &Workspace) -> Result<RowIndex> {
        let mut rows = Column::new(workspace, self.nodes.len())?;
        (0..).zip(self.nodes.iter()).for_each(|(row, &node)| rows[node as usize] = row);
        Ok(RowIndex(rows))
    }

    /// The row of each of `nodes`, from one scan of the tree.
    pub fn rows(&self, workspace: &Workspace, nodes: &[Node]) -> Result<Vec<TreeRow>> {
        let wanted = Bits::of(workspace, self.nodes.len(), nodes.iter().copied())?;
        let hits =
            (0..).zip(self.nodes.iter()).filter(|&(_, &node)| wanted.contains(node as usize));
        let found: rustc_hash::FxHashMap<_, _> =
            hits.map(|(at, &node)| (node, TreeRow(at))).collect();
        Ok(nodes.iter().map(|node| found[&node.0]).collect())
    }

    /// The immediate dominator of each of `rows`, from one descent. The root is its own.
    pub fn dominators(&self, workspace: &Workspace, rows: &[TreeRow]) -> Result<Vec<TreeRow>> {
        let mut found = vec![TreeRow::ROOT; rows.len()];
        let mut above = List::<u32>::new(workspace, self.nodes.len())?;
        let mut next = 0;
        for at in (0..rows.len()).sorted_unstable_by_key(|&at| rows[at]) {
            let goal = rows[at].0;
            while above.last().is_some_and(|&row| self.end(row) <= goal) {
                above.pop();
            }
            while next < goal {
                if self.end(next) > goal {
                    above.push(next);
                    next += 1;
                } else {
                    next = self.end(next);
                }
            }
            found[at] = TreeRow(above.last().copied().unwrap_or(0));
        }
        Ok(found)
    }

    /// For each class, what its members retain, counting once a member that another retains.
    pub fn retained_by_class(&self, graph: &Graph) -> Vec<u64> {
        let mut classes = vec![(0, 0); graph.classes.len()];
        for (row, &node) in (0..).zip(self.nodes.iter()) {
            self.read_ahead(graph, TreeRow(row));
            let (retained, counted_until) = &mut classes[graph.class_of[node as usize] as usize];
            if row >= *counted_until && graph.sizes.get(Node(node)) > 0 {
                *retained += self.retained(TreeRow(row));
                *counted_until = self.end(row);
            }
        }
        classes.into_iter().map(|(retained, _)| retained).collect()
    }
}
