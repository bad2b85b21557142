//! Threads: what each retains, and its stack with what each frame holds.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;
use tenure_heap::{Graph, Node, Result, Thread, WhichThreads};

use super::explore::Explorer;
use super::object::Held;
use super::{About, Id};
use crate::recording::CodePosition;
use crate::{Page, Selection};

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Threads {
    pub dump: About,
    /// Of all the threads, filtered or not.
    pub total_count: usize,
    pub states: Vec<StateCount>,
    /// The one that ran out of memory first, and then those that retain most.
    pub threads: Vec<ThreadRow>,
    pub omitted: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct StateCount {
    pub state: &'static str,
    pub count: usize,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct ThreadRow {
    pub id: Id,
    pub class: String,
    /// Null in a report that is made for sharing.
    pub name: Option<String>,
    pub state: Option<&'static str>,
    pub daemon: bool,
    #[serde(rename = "virtual")]
    pub is_virtual: bool,
    /// With what only its frames hold.
    pub retained: u64,
    pub threw_oom: bool,
    /// Innermost first.
    pub frames: Vec<FrameRow>,
    /// What it holds in no frame that the dump names.
    pub other_locals: Vec<Held>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct FrameRow {
    #[serde(flatten)]
    pub position: CodePosition,
    pub native: bool,
    /// The objects in its variables. A dump has neither their names nor the numbers beside them.
    pub locals: Vec<Held>,
}

impl Explorer<'_> {
    /// `None` if the dump has no threads. The filter searches names, states and frames.
    pub fn threads(self, selection: &Selection, page: Page) -> Result<Option<Threads>> {
        let Self { workspace, graph, .. } = self;
        let mut threads = graph.details.threads(workspace, graph, WhichThreads::All)?;
        if threads.is_empty() {
            return Ok(None);
        }
        let counts = threads.iter().filter_map(|thread| thread.state).counts();
        let mut states: Vec<_> =
            counts.into_iter().map(|(state, count)| StateCount { state, count }).collect();
        states.sort_by_key(|one| (Reverse(one.count), one.state));
        let total_count = threads.len();

        threads.retain(|thread| {
            let sites = thread.frames.iter().map(|frame| &frame.site);
            let places =
                sites.flat_map(|site| site.file.as_deref().into_iter().chain([&*site.function]));
            selection.admits(thread.name.as_deref().into_iter().chain(thread.state).chain(places))
        });
        let (tree, rows) = (&self.retention()?.tree, self.rows()?);
        threads.sort_by_key(|it| (!it.threw_oom, Reverse(tree.retained(rows.of(it.node)))));
        let count = threads.len();
        let shown = threads.into_iter().take(page.end()).skip(page.offset).collect();
        let threads = ThreadRow::all(graph, shown, |nodes| self.retained(nodes))?;
        let (dump, omitted) = (About::from(&graph.about), count - threads.len());
        Ok(Some(Threads { dump, total_count, states, threads, omitted }))
    }
}

impl ThreadRow {
    /// `retained` gives the retained size of each node.
    pub(super) fn all(
        graph: &Graph,
        threads: Vec<Thread>,
        retained: impl FnOnce(&[Node]) -> Result<Vec<u64>>,
    ) -> Result<Vec<Self>> {
        if threads.is_empty() {
            return Ok(Vec::new());
        }
        let mut nodes = Vec::new();
        for thread in &threads {
            nodes.push(thread.node);
            nodes.extend(thread.frames.iter().flat_map(|frame| &frame.locals));
            nodes.extend(&thread.other_locals);
        }
        let mut held = Held::all(graph, &nodes, &retained(&nodes)?)?.into_iter();
        let mut take = |count| held.by_ref().take(count).collect::<Vec<_>>();
        let rows = threads.into_iter().map(|thread| {
            let Held { object, retained } = take(1).remove(0);
            let frames = thread.frames.into_iter().map(|frame| FrameRow {
                locals: take(frame.locals.len()),
                position: frame.site.into(),
                native: frame.is_native,
            });
            Self {
                id: object.id,
                class: object.class,
                // Servers put a request's address or user in its thread's name.
                name: thread.name.filter(|_| graph.vocabulary.is_none()),
                state: thread.state,
                daemon: thread.is_daemon,
                is_virtual: thread.is_virtual,
                retained,
                threw_oom: thread.threw_oom,
                frames: frames.collect(),
                other_locals: take(thread.other_locals.len()),
            }
        });
        Ok(rows.collect())
    }
}
