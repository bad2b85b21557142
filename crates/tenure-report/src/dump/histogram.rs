//! What is on the heap, by class.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_heap::{Census, DominatorTree, Graph, Place, Reachability};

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

impl ReachTotals {
    pub fn new(graph: &Graph, reach: &Reachability) -> Self {
        let [strong_bytes, weak_only_bytes, unreachable_bytes] =
            reach.totals(graph).map(|part| part.bytes);
        Self { strong_bytes, weak_only_bytes, unreachable_bytes }
    }
}

#[derive(Debug, Serialize)]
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

/// Each class's retained size, and the totals by reach.
pub type Retained<'a> = (&'a [u64], ReachTotals);

impl Histogram {
    /// Ranked by retained size if that is given, and else by the objects' own.
    pub fn new(census: &Census, retained: Option<Retained>, selection: &Selection) -> Self {
        let mut histogram = Self::unranked(census, retained, selection);
        histogram.classes.sort_by_key(|class| Reverse((class.retained, class.bytes)));
        histogram.omitted = selection.cut(&mut histogram.classes);
        histogram
    }

    /// Every row that passes the filter, in the order of their names.
    pub(super) fn unranked(
        census: &Census,
        retained: Option<Retained>,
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
                    name: class.name.clone(),
                    library: class.origin.clone(),
                    count: total.count,
                    bytes: total.bytes,
                    retained: retained.map(|(by_class, _)| by_class[at]),
                    has_namesake: false,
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
            reach: retained.map(|(_, reach)| reach),
            classes,
            omitted: 0,
        }
    }
}

/// The classes with the most bytes among what the object at `place` retains, besides itself.
pub(super) fn contents(
    graph: &Graph,
    tree: &DominatorTree,
    place: Place,
    rows: usize,
) -> Vec<ClassRow> {
    let census = Census::of(graph, tree.descendants(place).map(|place| tree.node(place)));
    Histogram::new(&census, None, &Selection { limit: Some(rows), filter: None }).classes
}
