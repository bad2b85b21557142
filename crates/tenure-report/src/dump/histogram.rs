//! What is on the heap, by class.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_heap::{
    Census, Class, ClassTotal, DominatorTree, Graph, Result, Retention, TreeRow, Workspace,
    garbage_note,
};

use super::{About, admits};
use crate::Selection;

#[derive(Debug, Serialize)]
pub struct Histogram {
    pub dump: About,
    pub coverage: &'static str,
    pub samples: u64,
    /// Of the whole heap, filtered or not.
    pub total_bytes: u64,
    pub total_count: u64,
    /// The part of `total_bytes` that the runtime gives to no object, and so no row has.
    pub unattributed_bytes: u64,
    /// Null unless retained sizes were worked out.
    pub reach: Option<ReachTotals>,
    pub classes: Vec<ClassRow>,
    pub omitted: usize,
}

/// These add up to the whole heap.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ReachTotals {
    pub strong_bytes: u64,
    pub weak_only_bytes: u64,
    pub unreachable_bytes: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct ClassRow {
    pub name: String,
    /// The library, script and line, or class loader that defines it.
    pub library: Option<String>,
    pub count: u64,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retained: Option<u64>,
    /// Whether another class in the dump has the same name.
    #[serde(skip)]
    pub has_namesake: bool,
}

impl ClassRow {
    pub(crate) fn new(class: &Class, ClassTotal { count, bytes }: ClassTotal) -> Self {
        let (name, library) = (class.name.clone(), class.origin.clone());
        Self { name, library, count, bytes, retained: None, has_namesake: false }
    }
}

impl Histogram {
    /// Ranked by the objects' own bytes.
    pub fn new(census: &Census, selection: &Selection) -> Self {
        Self::unranked(census, None, selection).ranked(selection, |class| Some(class.bytes))
    }

    /// With retained sizes, and ranked by them.
    pub fn retained(workspace: &Workspace, graph: &Graph, selection: &Selection) -> Result<Self> {
        let all = Self::of_retention(graph, &Retention::new(workspace, graph)?, selection);
        Ok(all.ranked(selection, |class| class.retained))
    }

    pub(super) fn of_retention(
        graph: &Graph,
        retention: &Retention,
        selection: &Selection,
    ) -> Self {
        let (by_class, (census, parts)) = rayon::join(
            || retention.tree.retained_by_class(graph),
            || (Census::shown(graph, graph.nodes()), retention.reach.totals(graph)),
        );
        let [strong_bytes, weak_only_bytes, unreachable_bytes] = parts.map(|part| part.bytes);
        let reach = Some(ReachTotals { strong_bytes, weak_only_bytes, unreachable_bytes });
        let mut all = Self { reach, ..Self::unranked(&census, Some(&by_class), selection) };
        all.dump.notes.extend(garbage_note(&parts));
        all
    }

    /// The heap without what is known to be garbage.
    pub fn reachable_bytes(&self) -> u64 {
        self.total_bytes - self.reach.map_or(0, |reach| reach.unreachable_bytes)
    }

    pub(super) fn ranked(
        mut self,
        selection: &Selection,
        figure: fn(&ClassRow) -> Option<u64>,
    ) -> Self {
        self.classes.sort_by_key(|class| Reverse((figure(class), class.bytes)));
        self.omitted = selection.cut(&mut self.classes);
        self
    }

    /// Every row that passes the filter, in the order of their names.
    pub(super) fn unranked(
        census: &Census,
        retained: Option<&[u64]>,
        selection: &Selection,
    ) -> Self {
        let present = census
            .classes
            .iter()
            .zip(&census.totals)
            .enumerate()
            .filter(|(_, row)| row.1.count > 0);
        let rows =
            present.filter(|(_, row)| admits(selection, row.0)).map(|(at, (class, total))| {
                ClassRow {
                    retained: retained.map(|by_class| by_class[at]),
                    ..ClassRow::new(class, *total)
                }
            });
        let mut classes: Vec<_> = rows.collect();
        classes.sort_by(|a, b| (&a.name, &a.library).cmp(&(&b.name, &b.library)));
        for namesakes in classes.chunk_by_mut(|a, b| a.name == b.name).filter(|rows| rows.len() > 1)
        {
            namesakes.iter_mut().for_each(|class| class.has_namesake = true);
        }
        Self {
            dump: About::from(&census.about),
            coverage: "all",
            samples: 1,
            total_bytes: census.total_bytes(),
            total_count: census.totals.iter().map(|total| total.count).sum(),
            unattributed_bytes: census.about.unattributed_bytes,
            reach: None,
            classes,
            omitted: 0,
        }
    }
}

/// The three classes with the most bytes among what the object at `row` retains, besides itself.
pub(super) fn contents(graph: &Graph, tree: &DominatorTree, row: TreeRow) -> Vec<ClassRow> {
    let census = Census::shown(graph, tree.descendants(row).map(|row| tree.node(row)));
    Histogram::new(&census, &Selection { limit: Some(3), filter: None }).classes
}
