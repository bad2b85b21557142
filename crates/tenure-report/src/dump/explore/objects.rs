//! A page of objects: those that one object retains, or those of a class.

use rustc_hash::FxHashMap;
use tenure_heap::{Node, Result, TreeRow};

use super::{Column, Dominators, Explorer, Ranking};
use crate::Selection;
use crate::dump::top::{Among, Row, Scope, Top, TopView};
use crate::dump::{About, Id, Object, admitted};

impl Explorer<'_> {
    pub fn top(self, among: Among, selection: &Selection, ranking: Ranking) -> Result<Top> {
        let (all, graph) = (self.dominators()?, self.graph);
        let admitted = admitted(selection, graph);
        let is_admitted =
            |&row: &TreeRow| selection.filter.is_none() || admitted[all.class_at(row)];
        let is_wanted = |row: &TreeRow| is_admitted(row) && all.is_chosen(*row);
        match among {
            Among::Class(name) => {
                let is_named: Vec<_> = graph.classes.iter().map(|one| one.name == name).collect();
                let members = graph.nodes().filter(|&node| {
                    is_named[graph.class_of[node.index()] as usize] && graph.sizes.get(node) > 0
                });
                let rows = self.rows()?;
                all.page(
                    None,
                    members.map(|node| rows.of(node)).filter(is_wanted),
                    selection,
                    ranking,
                )
            }
            Among::Under(node, TopView::List) => {
                let rows = all.tree.descendants(self.row_of(node)?).filter(is_wanted);
                all.page(None, rows, selection, ranking)
            }
            Among::Under(node, TopView::Children) => {
                let rows = all.branches(self.row_of(node)?).filter(is_admitted);
                all.page(Some(node), rows, selection, ranking)
            }
            Among::Under(node, TopView::Tree) => Scope { all, selection }
                .tree(all.tree.topmost(self.row_of(node)?, |row| is_wanted(&row))),
        }
    }
}

impl Dominators<'_> {
    fn page(
        self,
        parent: Option<Node>,
        rows: impl Iterator<Item = TreeRow>,
        selection: &Selection,
        ranking: Ranking,
    ) -> Result<Top> {
        let Self { graph, tree, .. } = self;
        let name_ranks = if ranking.by == Column::Name { self.name_ranks() } else { Vec::new() };
        let key = |row| {
            let figure = match ranking.by {
                Column::Name => name_ranks[self.class_at(row)],
                Column::Count => !(tree.descendants(row).len() as u64),
                Column::Bytes => !graph.sizes.get(tree.node(row)),
                Column::Retained => !tree.retained(row),
            };
            (ranking.key(figure), !tree.retained(row), row)
        };
        let (keys, count) = ranking.page(selection).pick(rows.map(key));
        let rows: Vec<_> = keys.into_iter().map(|(.., row)| row).collect();
        self.top(parent, &rows, count - rows.len())
    }

    pub(in crate::dump) fn top(
        self,
        parent: Option<Node>,
        rows: &[TreeRow],
        omitted: usize,
    ) -> Result<Top> {
        let about = &self.graph.about;
        let total_bytes = self.tree.retained(TreeRow::ROOT) + about.unattributed_bytes;
        Ok(Top {
            dump: About::from(about),
            total_bytes,
            objects: self.entries(parent, rows)?,
            omitted,
        })
    }

    /// With a `parent`, each has the reference that leads to it from there.
    pub(super) fn entries(self, parent: Option<Node>, rows: &[TreeRow]) -> Result<Vec<Row>> {
        let Self { explorer, graph, tree } = self;
        let nodes = |rows: &[TreeRow]| rows.iter().map(|&row| tree.node(row)).collect::<Vec<_>>();
        let above = tree.dominators(explorer.workspace, rows)?;
        let (dominators, nodes) = (above.iter().zip(Id::of(graph, &nodes(&above))?), nodes(rows));
        let entries = Object::all(graph, &nodes)?.into_iter().zip(rows).zip(dominators);
        let entries = entries.map(|((object, &row), (&above, id))| Row {
            object,
            retained: tree.retained(row),
            retained_count: tree.descendants(row).len() as u64,
            dominator: (above != TreeRow::ROOT).then_some(id),
            edge: None,
            kind: None,
            branch: None,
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
        order.sort_by_key(|&class| &classes[class].name);
        let mut ranks = vec![0; classes.len()];
        order.into_iter().zip(0..).for_each(|(class, rank)| ranks[class] = rank);
        ranks
    }
}
