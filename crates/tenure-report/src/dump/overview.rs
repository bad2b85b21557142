//! Everything worth knowing about a dump, beginning with where its memory accumulates.

use std::borrow::Borrow;

use serde::Serialize;
use tenure_heap::{CollectionWaste, LeakSearch, PathTree, Result, Retention, WhichThreads};

use super::Object;
use super::collections::{self, CollectionRow};
use super::explore::Explorer;
use super::histogram::{ClassRow, Histogram, contents};
use super::steps::{Step, steps};
use super::threads::ThreadRow;
use crate::leaks::{Leak, Leaks, findings};
use crate::{Ranking, Selection};

const MAX_HOLDERS: usize = 3;

#[derive(Debug, Serialize, ts_rs::TS)]
#[ts(rename = "DumpOverview")]
pub struct Overview {
    /// For the last dump of a folder, the verdict on them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub series: Option<Leaks>,
    /// The thread that threw, if the dump was written because memory ran out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub out_of_memory: Option<ThreadRow>,
    /// Where like objects accumulate, largest first, as in `leaks`.
    pub leaks: Vec<Leak>,
    /// How many of those keep a tenth of what is reachable. If any do, they are the finding.
    pub large_leaks: usize,
    /// The objects in which a tenth of what is reachable accumulates, largest first. None holds another.
    pub holders: Vec<Holder>,
    /// The classes of collection that waste room, worst first.
    pub collections: Vec<CollectionRow>,
    /// Ranked by the objects' own bytes.
    #[serde(flatten)]
    pub histogram: Histogram,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Holder {
    #[serde(flatten)]
    pub object: Object,
    pub retained: u64,
    /// The largest classes among what it retains.
    pub retains: Vec<ClassRow>,
    /// Its path from the roots.
    pub steps: Vec<Step>,
}

impl Explorer<'_> {
    pub fn overview(self, selection: &Selection) -> Result<Overview> {
        match self.index.is_reused {
            true => self.overview_from(self.retention()?, selection),
            false => self.overview_from(Retention::new(self.workspace, self.graph)?, selection),
        }
    }

    fn overview_from(self, held: impl Borrow<Retention>, asked: &Selection) -> Result<Overview> {
        let Self { workspace, graph, .. } = self;
        let retention = held.borrow();
        let (histogram, (found, waste)) = rayon::join(
            || Histogram::retained(graph, retention).page(asked, Ranking::default()),
            || {
                let tree = &retention.tree;
                let rows = retention.accumulation_points(graph).into_iter().take(MAX_HOLDERS);
                let found =
                    rows.map(|at| (tree.node(at), tree.retained(at), contents(graph, tree, at)));
                (found.collect::<Vec<_>>(), CollectionWaste::find(graph, retention))
            },
        );
        let search = LeakSearch::new(workspace, graph, retention, |_| false, false)?;
        let threw = graph.details.threads(workspace, graph, WhichThreads::OutOfMemory)?;
        let mut threw = ThreadRow::all(graph, threw, |nodes| {
            let rows = retention.tree.rows(workspace, nodes)?;
            Ok(rows.into_iter().map(|row| retention.tree.retained(row)).collect())
        })?;
        // The search for paths needs the room.
        drop(held);

        let goals: Vec<_> = found.iter().map(|holder| holder.0).chain(search.goals()).collect();
        let paths = PathTree::as_far_as(workspace, graph, &goals)?;
        let holders = found.into_iter().map(|(node, retained, retains)| {
            let steps = steps(graph, &paths.path(graph, node)?, None)?;
            Ok(Holder { object: Object::one(graph, node)?, retained, retains, steps })
        });
        let mut accumulations = search.accumulations(graph, &paths)?.held;
        accumulations.truncate(MAX_HOLDERS);
        let leaks = findings(graph, &accumulations, histogram.reachable_bytes())?;
        let collections = collections::rows(workspace, graph, &waste, histogram.total_bytes)?;
        Ok(Overview {
            series: None,
            out_of_memory: threw.pop(),
            large_leaks: leaks
                .partition_point(|leak| leak.retained >= histogram.reachable_bytes() / 10),
            leaks,
            holders: holders.collect::<Result<_>>()?,
            collections,
            histogram,
        })
    }
}
