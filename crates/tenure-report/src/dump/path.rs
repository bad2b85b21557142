//! Why an object, or the objects of a class, are still alive.

use serde::Serialize;
use tenure_heap::{Hop, NameKind, Node, Result};

use super::explore::Explorer;
pub use super::steps::Step;
use super::steps::steps;
use super::{About, Object};
use crate::Selection;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Paths {
    pub dump: About,
    /// The object asked about, or else the class.
    pub object: Option<Object>,
    pub class: String,
    /// How many objects were asked about, and how many of those have no path.
    pub count: u64,
    pub unreachable: u64,
    pub paths: Vec<Path>,
    pub omitted: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Path {
    /// The objects that are held this way, and their own bytes. The steps lead to one of them.
    pub count: u64,
    pub bytes: u64,
    /// False if a weak reference is the only way.
    pub strong: bool,
    pub steps: Vec<Step>,
}

impl Explorer<'_> {
    /// The best path to `node`, then the best through each of its other referrers.
    pub fn paths_to_object(self, node: Node, selection: &Selection) -> Result<Paths> {
        let (Self { workspace, graph, .. }, tree) = (self, self.paths()?);
        let holders = tree.holders(workspace, graph, node)?;
        let paths = holders.iter().map(|&holder| {
            let steps = steps(graph, &tree.path_by(graph, holder)?, None)?;
            Ok(Path::new(1, graph.sizes.get(node), steps))
        });
        let class = graph.shown(NameKind::Class, &graph.class(node).name);
        let all = self.select_paths(&class, paths, selection)?;
        let unreachable = u64::from(holders.is_empty() && node != Node::ROOT);
        Ok(Paths { object: Some(Object::one(graph, node)?), count: 1, unreachable, ..all })
    }

    /// One path for each way in which objects of the classes named `class` are held.
    pub fn paths_to_class(self, class: &str, selection: &Selection) -> Result<Paths> {
        let (Self { workspace, graph, .. }, tree) = (self, self.paths()?);
        let is_named = super::named(class, graph);
        let merged = tree.merge(workspace, graph, |node| {
            is_named[graph.class_of[node.index()] as usize] && self.is_chosen(node)
        })?;
        let paths = merged.groups.iter().map(|group| {
            let steps = steps(graph, &tree.path(graph, group.example)?, Some(&merged))?;
            Ok(Path::new(group.total.count, group.total.bytes, steps))
        });
        let unreachable = merged.unreachable.count;
        let count = unreachable + merged.groups.iter().map(|group| group.total.count).sum::<u64>();
        Ok(Paths { count, unreachable, ..self.select_paths(class, paths, selection)? })
    }

    /// The steps of a path from the root that the caller has found.
    pub fn steps(self, hops: &[Hop]) -> Result<Vec<Step>> {
        steps(self.graph, hops, None)
    }

    /// Makes only the paths that it must. A filter keeps those with a matching class or edge.
    fn select_paths(
        self,
        class: &str,
        mut paths: impl ExactSizeIterator<Item = Result<Path>>,
        selection: &Selection,
    ) -> Result<Paths> {
        let wanted = selection.limit.filter(|_| selection.filter.is_none()).unwrap_or(usize::MAX);
        let is_admitted = |path: &Path| {
            selection.admits(path.steps.iter().flat_map(|step| [&*step.object.class, &step.edge]))
        };
        let made =
            paths.by_ref().take(wanted).filter(|path| path.as_ref().map_or(true, is_admitted));
        let mut kept = made.collect::<Result<Vec<_>>>()?;
        let omitted = selection.cut(&mut kept) + paths.len();
        let (dump, class) = (About::from(&self.graph.about), class.into());
        Ok(Paths { dump, object: None, class, count: 0, unreachable: 0, paths: kept, omitted })
    }
}

impl Path {
    fn new(count: u64, bytes: u64, steps: Vec<Step>) -> Self {
        Self { count, bytes, strong: steps.iter().all(|step| !step.weak), steps }
    }
}
