//! What is on the heap, by class.

use serde::Serialize;
use tenure_heap::{
    Census, Class, ClassTotal, DominatorTree, Graph, Retention, TreeRow, garbage_note,
};

use super::About;
use super::explore::Grouping;
use crate::words::Coverage;
use crate::{Column, Ranking, Selection};

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "DumpHistogram")]
pub struct Histogram {
    pub dump: About,
    pub coverage: Coverage,
    pub samples: u64,
    /// Of the whole heap, filtered or not.
    pub total_bytes: u64,
    pub total_count: u64,
    /// The part of `total_bytes` that the runtime gives to no object, and so no row has.
    pub unattributed_bytes: u64,
    /// Null unless retained sizes were worked out.
    pub reach: Option<ReachTotals>,
    /// If present, each row is a package or a loader.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub by: Option<Grouping>,
    pub classes: Vec<ClassRow>,
    pub omitted: usize,
}

/// These add up to the whole heap.
#[derive(Clone, Copy, Debug, Serialize, ts_rs::TS)]
pub struct ReachTotals {
    pub strong_bytes: u64,
    pub weak_only_bytes: u64,
    pub unreachable_bytes: u64,
}

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct ClassRow {
    pub name: String,
    /// The library, script and line, or class loader that defines it.
    pub library: Option<String>,
    pub count: u64,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub retained: Option<u64>,
    /// How many classes a package or loader has.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub classes: Option<u64>,
    /// Whether another class in the dump has the same name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_namesake: bool,
}

impl ClassRow {
    pub(crate) fn new(class: &Class, ClassTotal { count, bytes }: ClassTotal) -> Self {
        let (name, library) = (class.name.clone(), class.origin.clone());
        Self { name, library, count, bytes, retained: None, classes: None, has_namesake: false }
    }

    /// Marks the namesakes among rows that are in the order of their names.
    pub(super) fn marked(mut rows: Vec<Self>) -> Vec<Self> {
        for namesakes in rows.chunk_by_mut(|a, b| a.name == b.name).filter(|rows| rows.len() > 1) {
            namesakes.iter_mut().for_each(|class| class.has_namesake = true);
        }
        rows
    }
}

impl Histogram {
    /// Every class, with retained sizes.
    pub(super) fn retained(graph: &Graph, retention: &Retention) -> Self {
        let (by_class, (census, parts)) = rayon::join(
            || retention.tree.retained_by_class(graph),
            || (Census::shown(graph, graph.nodes()), retention.reach.totals(graph)),
        );
        let [strong_bytes, weak_only_bytes, unreachable_bytes] = parts.map(|part| part.bytes);
        let reach = Some(ReachTotals { strong_bytes, weak_only_bytes, unreachable_bytes });
        let mut all = Self { reach, ..Self::new(&census, Some(&by_class)) };
        all.dump.notes.extend(garbage_note(&parts).filter(|_| all.dump.damage.is_none()));
        all
    }

    /// The heap without what is known to be garbage.
    pub fn reachable_bytes(&self) -> u64 {
        self.total_bytes - self.reach.map_or(0, |reach| reach.unreachable_bytes)
    }

    /// The rows that were asked for. `omitted` counts those on other pages.
    pub fn page(&self, selection: &Selection, ranking: Ranking) -> Self {
        let rows = self.classes.iter().enumerate();
        let rows =
            rows.filter(|(_, row)| selection.admits_named(&row.name, row.library.as_deref()));
        let (keys, count) = ranking.page(selection).pick(rows.map(|(at, row)| {
            let (figure, tie) = match ranking.by {
                Column::Name => (at as u64, 0),
                Column::Count => (!row.count, 0),
                Column::Bytes => (!row.bytes, 0),
                Column::Retained => (!row.retained.unwrap_or(0), !row.bytes),
            };
            (ranking.key(figure), tie, at)
        }));
        let classes: Vec<_> = keys.into_iter().map(|(.., at)| self.classes[at].clone()).collect();
        Self { dump: self.dump.clone(), omitted: count - classes.len(), classes, ..*self }
    }

    /// Every class, in the order of their names. `retained` is by class.
    pub fn new(census: &Census, retained: Option<&[u64]>) -> Self {
        let present = census.classes.iter().zip(&census.totals).enumerate();
        let rows =
            present.filter(|(_, row)| row.1.count > 0).map(|(at, (class, total))| ClassRow {
                retained: retained.map(|by_class| by_class[at]),
                ..ClassRow::new(class, *total)
            });
        let mut classes: Vec<_> = rows.collect();
        classes.sort_by(|a, b| (&a.name, &a.library).cmp(&(&b.name, &b.library)));
        Self {
            dump: About::from(&census.about),
            coverage: Coverage::All,
            samples: 1,
            total_bytes: census.total_bytes(),
            total_count: census.totals.iter().map(|total| total.count).sum(),
            unattributed_bytes: census.about.unattributed_bytes,
            reach: None,
            by: None,
            classes: ClassRow::marked(classes),
            omitted: 0,
        }
    }
}

/// The three classes with the most bytes among what the object at `row` retains, besides itself.
pub(super) fn contents(graph: &Graph, tree: &DominatorTree, row: TreeRow) -> Vec<ClassRow> {
    let rows = tree.descendants(row).inspect(|&row| tree.read_ahead(graph, row));
    let census = Census::shown(graph, rows.map(|row| tree.node(row)));
    let selection = Selection { limit: Some(3), filter: None };
    Histogram::new(&census, None).page(&selection, Ranking::default()).classes
}
