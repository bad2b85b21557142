//! A page of objects: those that one object dominates, or those of a class.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_heap::{Node, Result, TreeRow};

use super::{Column, Explorer, Ranking};
use crate::Page;
use crate::dump::{About, Object, kind_name};

#[derive(Clone, Copy)]
pub enum Among<'a> {
    ChildrenOf(Node),
    /// Of every class with this name.
    Class(&'a str),
}

#[derive(Debug, Serialize)]
pub struct Objects<'a> {
    pub dump: About,
    pub total_bytes: u64,
    pub objects: Vec<Entry<'a>>,
    /// The rows on other pages.
    pub omitted: usize,
}

#[derive(Debug, Serialize)]
pub struct Entry<'a> {
    #[serde(flatten)]
    pub object: Object<'a>,
    pub retained: u64,
    /// How many other objects it retains.
    pub retained_count: u64,
    /// The reference to it from the object above, if there is one, and its kind.
    pub edge: Option<String>,
    pub kind: Option<&'static str>,
}

impl<'a> Explorer<'a> {
    pub fn objects(self, among: Among, ranking: Ranking, page: Page) -> Result<Objects<'a>> {
        let (graph, tree) = (self.graph, &self.index.retention.tree);
        let name_ranks = if ranking.by == Column::Name { self.name_ranks() } else { Vec::new() };
        let key = |place| {
            let key = match ranking.by {
                Column::Name => name_ranks[self.class_at(place)],
                Column::Count => !(tree.descendants(place).len() as u64),
                Column::Bytes => !graph.sizes.get(tree.node(place)),
                Column::Retained => !tree.retained(place),
            };
            (if ranking.reversed { !key } else { key }, !tree.retained(place), place)
        };
        let ((keys, count), parent) = match among {
            Among::ChildrenOf(node) => {
                (page.pick(self.branches(self.index.places.of(node)).map(key)), Some(node))
            }
            Among::Class(name) => {
                let is_named: Vec<_> = graph.classes.iter().map(|one| one.name == name).collect();
                let members = graph.nodes().filter(|&node| {
                    is_named[graph.class_of[node.index()] as usize]
                        && graph.sizes.get(node) > 0
                        && self.is_chosen(node)
                });
                (page.pick(members.map(|node| key(self.index.places.of(node)))), None)
            }
        };
        let places: Vec<_> = keys.into_iter().map(|(.., place)| place).collect();
        Ok(Objects {
            dump: About::from(&graph.about),
            total_bytes: tree.retained(TreeRow::ROOT) + graph.about.unattributed_bytes,
            objects: self.entries(parent, &places)?,
            omitted: count - places.len(),
        })
    }

    pub(super) fn entries(
        self,
        parent: Option<Node>,
        places: &[TreeRow],
    ) -> Result<Vec<Entry<'a>>> {
        let (graph, tree) = (self.graph, &self.index.retention.tree);
        let nodes: Vec<_> = places.iter().map(|&place| tree.node(place)).collect();
        let entries = Object::all(graph, &nodes)?.into_iter().zip(places);
        let entries = entries.map(|(object, &place)| Entry {
            object,
            retained: tree.retained(place),
            retained_count: tree.descendants(place).len() as u64,
            edge: None,
            kind: None,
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
            entries[row].kind = Some(kind_name(graph.edges.link(edge).kind()));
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
