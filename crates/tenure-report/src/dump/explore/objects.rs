//! A page of objects: those that one object retains, or those of a class.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_heap::{Node, Result, TreeRow};

use super::{Dominators, Explorer};
use crate::dump::top::Top;
use crate::dump::{Object, admitted};
use crate::words::ReferenceKind;
use crate::{Column, Ranking, Selection};

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Entry {
    #[serde(flatten)]
    pub object: Object,
    pub retained: u64,
    /// How many other objects it retains.
    pub retained_count: u64,
    /// The reference to it from the object above, if there is one, and its kind.
    pub edge: Option<String>,
    pub kind: Option<ReferenceKind>,
    /// Only on the way down to an object: how many of its siblings come before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub rank: Option<usize>,
}

impl Explorer<'_> {
    /// What `node` dominates directly.
    pub fn children(
        self,
        node: Node,
        selection: &Selection,
        ranking: Ranking,
    ) -> Result<Top<Entry>> {
        let all = self.dominators()?;
        let (rows, omitted) = all.page(all.branches(self.row_of(node)?), selection, ranking);
        Ok(all.top(all.entries(Some(node), &rows)?, omitted))
    }

    /// The dominators of `node` from the top, and then itself. A limit keeps the nearest.
    pub fn above(self, node: Node, selection: &Selection, ranking: Ranking) -> Result<Top<Entry>> {
        let (all, goal) = (self.dominators()?, self.row_of(node)?);
        // Rows are in preorder, so the goal is under the last child that does not come after it.
        let next =
            |&row: &TreeRow| all.tree.children(row).take_while(|&child| child <= goal).last();
        let chain: Vec<_> = std::iter::successors(Some(TreeRow::ROOT), next).collect();
        let omitted = selection.limit.map_or(0, |limit| (chain.len() - 1).saturating_sub(limit));
        let (key, mut entries) = (all.order(ranking), Vec::new());
        for pair in chain[omitted..].windows(2) {
            let (parent, row) = (pair[0], pair[1]);
            let rank = Some(all.tree.children(parent).filter(|&it| key(it) < key(row)).count());
            let entry = all.entries(Some(all.tree.node(parent)), &[row])?.remove(0);
            entries.push(Entry { rank, ..entry });
        }
        Ok(all.top(entries, omitted))
    }

    /// The objects of every class with this name.
    pub fn members(
        self,
        class: &str,
        selection: &Selection,
        ranking: Ranking,
    ) -> Result<Top<Entry>> {
        let (all, graph, index) = (self.dominators()?, self.graph, self.rows()?);
        let is_named = crate::dump::named(class, graph);
        let members = graph.nodes().filter(|&node| {
            is_named[graph.class_of[node.index()] as usize]
                && graph.sizes.get(node) > 0
                && self.is_chosen(node)
        });
        let (rows, omitted) = all.page(members.map(|node| index.of(node)), selection, ranking);
        Ok(all.top(all.entries(None, &rows)?, omitted))
    }
}

impl Dominators<'_> {
    /// The `rows` that were asked for, and how many others pass the filter.
    pub(in crate::dump) fn page(
        self,
        rows: impl Iterator<Item = TreeRow>,
        selection: &Selection,
        ranking: Ranking,
    ) -> (Vec<TreeRow>, usize) {
        let (key, admitted) = (self.order(ranking), admitted(selection, self.graph));
        let rows = rows.filter(|&row| selection.filter.is_none() || admitted[self.class_at(row)]);
        let (keys, count) = ranking.page(selection).pick(rows.map(key));
        let omitted = count - keys.len();
        (keys.into_iter().map(|(.., row)| row).collect(), omitted)
    }

    /// What sorts a row.
    fn order(self, ranking: Ranking) -> impl Fn(TreeRow) -> (u64, u64, TreeRow) {
        let Self { graph, tree, .. } = self;
        let name_ranks = if ranking.by == Column::Name { self.name_ranks() } else { Vec::new() };
        move |row| {
            let figure = match ranking.by {
                Column::Name => name_ranks[self.class_at(row)],
                Column::Count => !(tree.descendants(row).len() as u64),
                Column::Bytes => !graph.sizes.get(tree.node(row)),
                Column::Retained => !tree.retained(row),
            };
            (ranking.key(figure), !tree.retained(row), row)
        }
    }

    /// With a `parent`, each has the reference that leads to it from there.
    pub(super) fn entries(self, parent: Option<Node>, rows: &[TreeRow]) -> Result<Vec<Entry>> {
        let Self { graph, tree, .. } = self;
        let nodes: Vec<_> = rows.iter().map(|&row| tree.node(row)).collect();
        let entries =
            Object::all(graph, &nodes)?.into_iter().zip(rows).map(|(object, &row)| Entry {
                object,
                retained: tree.retained(row),
                retained_count: tree.descendants(row).len() as u64,
                edge: None,
                kind: None,
                rank: None,
            });
        let mut entries: Vec<_> = entries.collect();
        // The root's edges are only numbered in some formats.
        let Some(parent) = parent.filter(|&parent| parent != Node::ROOT) else {
            return Ok(entries);
        };

        let mut unnamed: FxHashMap<_, _> = nodes.into_iter().zip(0..).collect();
        let strong = graph.edges.leaving(parent).filter(|(.., link)| link.is_strong());
        let (edges, rows): (Vec<_>, Vec<usize>) = strong
            .filter_map(|(edge, target, _)| Some(((parent, edge), unnamed.remove(&target)?)))
            .unzip();
        let labels = graph.details.labels(graph, &edges)?;
        for (((_, edge), label), row) in edges.into_iter().zip(labels).zip(rows) {
            entries[row].edge = Some(graph.shown_label(label));
            entries[row].kind = Some(graph.edges.link(edge).kind().into());
        }
        Ok(entries)
    }

    /// Where each class comes in the order of names.
    fn name_ranks(self) -> Vec<u64> {
        let classes = &self.graph.classes;
        let mut order: Vec<_> = (0..classes.len()).collect();
        order.sort_by_key(|&class| {
            self.graph.shown(tenure_heap::NameKind::Class, &classes[class].name)
        });
        let mut ranks = vec![0; classes.len()];
        order.into_iter().zip(0..).for_each(|(class, rank)| ranks[class] = rank);
        ranks
    }
}
