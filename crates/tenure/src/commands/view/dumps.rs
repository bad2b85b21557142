//! The answers about a heap at one moment.

use std::sync::Arc;

use serde::Serialize;
use tenure_heap::{Bits, Node};
use tenure_report::dump::diff::Diff;
use tenure_report::dump::explore::{Among, Explorer, Index};
use tenure_report::leaks::DumpSeries;

use super::query::{Query, required};
use super::recordings::{MANY_ROWS, OVERVIEW_ROWS};
use super::refusal::{Answer, Refusal};
use super::viewer::Viewer;
use crate::output;
use crate::source::Heap;

const ROWS: usize = 50;
const PATHS: usize = 3;

pub struct Loaded {
    pub heap: Heap,
    index: Index,
}

impl Loaded {
    pub fn explorer<'a>(&'a self, chosen: Option<&'a Bits>) -> Explorer<'a> {
        let Self { heap: Heap { workspace, graph, .. }, index } = self;
        Explorer { workspace, graph, index, chosen }
    }

    /// Without an id, the root.
    fn node(&self, id: Option<&str>) -> Answer<Node> {
        id.map_or(Ok(Node::ROOT), |id| self.heap.node(id).map_err(Refusal::not_found))
    }

    fn json(&self, report: tenure_heap::Result<impl Serialize>) -> Answer<String> {
        crate::progress::hide();
        Ok(output::json(&self.heap.checked(report)?, self.heap.graph.about.damage.is_some()))
    }
}

impl Viewer {
    pub(super) fn loaded(&self, source: usize) -> Answer<Arc<Loaded>> {
        self.dumps.get(source, || {
            let heap = self.catalog.open(self.entry(source)?)?.heap()?;
            Ok(Loaded { index: heap.checked(Index::new(&heap.workspace, &heap.graph))?, heap })
        })
    }

    pub(super) fn dump_report(&self, query: &Query) -> Answer<String> {
        let dump = self.loaded(query.source)?;
        dump.json(dump.explorer(None).overview(&query.selection(OVERVIEW_ROWS)?))
    }

    /// The verdict on this dump and those that were given before it.
    pub(super) fn leaks(&self, query: &Query) -> Answer<String> {
        let dump = self.loaded(query.source)?;
        let earlier = self.catalog.before(query.source);
        let (mut series, count) = (DumpSeries::new(self.catalog.is_order_guessed), earlier.len());
        for (at, entry) in earlier.into_iter().enumerate() {
            let heap = self.catalog.open(entry)?.unshown().heap()?;
            heap.checked(series.add(&heap.workspace, &heap.graph, count - at))?;
        }
        let leaks = dump.heap.checked(series.finish(&dump.heap.workspace, &dump.heap.graph))?;
        let leaks = leaks.select(&query.selection(ROWS)?);
        Ok(output::json(&leaks, leaks.partial))
    }

    pub(super) fn classes(&self, query: &Query) -> Answer<String> {
        let (dump, chosen) = (self.loaded(query.source)?, self.chosen(query)?);
        let (filter, ranking, page) = (query.selection(ROWS)?, query.ranking()?, query.page(ROWS)?);
        dump.json(Ok(dump.explorer(chosen.as_deref()).classes(&filter, ranking, page)))
    }

    pub(super) fn top(&self, query: &Query) -> Answer<String> {
        let (dump, chosen) = (self.loaded(query.source)?, self.chosen(query)?);
        let among = match &query.class {
            Some(class) => Among::Class(class),
            None => Among::ChildrenOf(dump.node(query.id.as_deref())?),
        };
        dump.json(dump.explorer(chosen.as_deref()).objects(
            among,
            query.ranking()?,
            query.page(ROWS)?,
        ))
    }

    pub(super) fn treemap(&self, query: &Query) -> Answer<String> {
        let (dump, chosen) = (self.loaded(query.source)?, self.chosen(query)?);
        dump.json(dump.explorer(chosen.as_deref()).treemap(dump.node(query.id.as_deref())?))
    }

    pub(super) fn inspect(&self, query: &Query) -> Answer<String> {
        let dump = self.loaded(query.source)?;
        let node = dump.node(Some(required(query.id.as_deref(), "id")?))?;
        dump.json(dump.explorer(None).inspect(node, query.page(ROWS)?))
    }

    pub(super) fn path(&self, query: &Query) -> Answer<String> {
        let (dump, chosen) = (self.loaded(query.source)?, self.chosen(query)?);
        let (explorer, selection) = (dump.explorer(chosen.as_deref()), &query.selection(PATHS)?);
        dump.json(match (&query.class, query.id.as_deref()) {
            (Some(class), _) => explorer.paths_to_class(class, selection),
            (None, id) => {
                explorer.paths_to_object(dump.node(Some(required(id, "id")?))?, selection)
            }
        })
    }

    pub(super) fn strings(&self, query: &Query) -> Answer<String> {
        let (selection, dump) = (query.selection(ROWS)?, self.loaded(query.source)?);
        dump.json(dump.explorer(self.chosen(query)?.as_deref()).strings(&selection))
    }

    pub(super) fn diff(&self, query: &Query) -> Answer<String> {
        let (old, selection) = (required(query.old, "old")?, query.selection(MANY_ROWS)?);
        let (old, dump) = (self.population(old, query.source)?, self.loaded(query.source)?);
        let new = dump.heap.checked(dump.explorer(None).population())?;
        let diff = Diff::new(&old, &new, &selection);
        Ok(output::json(&diff, diff.old.damage.is_some() || diff.new.damage.is_some()))
    }
}
