//! `threads`, `frames` and `locals`.

use tenure_heap::{Thread, WhichThreads};
use tenure_report::dump::WITHHELD;

use super::Heap;
use crate::Result;
use crate::sql::listed::Listed;
use crate::sql::schema::{FRAMES, LOCALS, THREADS};
use crate::sql::table::Cell;

impl Heap<'_> {
    fn all_threads(&self) -> Result<&[Thread]> {
        let (dump, graph) = (self.dump, self.graph);
        let read = || graph.details.threads(&dump.workspace, graph, WhichThreads::All);
        Ok(dump.checked(dump.lookups.threads.get_or_try_init(read))?)
    }

    pub(super) fn threads(&self) -> Result<Listed> {
        let mut rows = Vec::new();
        for thread in self.all_threads()? {
            // Servers name their threads after the request.
            let name = if self.is_shared() { Some(WITHHELD.into()) } else { thread.name.clone() };
            let retained = self.retained(thread.node)?.into();
            let row = [self.id(thread.node)?, name.into(), thread.state.into(), retained];
            let flags = [thread.is_daemon, thread.is_virtual, thread.threw_oom].map(Cell::Boolean);
            rows.push(row.into_iter().chain(flags).collect());
        }
        Ok(Listed::new(&THREADS, rows.into_iter()))
    }

    pub(super) fn frames(&self) -> Result<Listed> {
        let mut rows = Vec::new();
        for thread in self.all_threads()? {
            let id = self.id(thread.node)?;
            rows.extend((0_u32..).zip(&thread.frames).map(|(depth, frame)| {
                let site = frame.site.clone();
                vec![
                    id.clone(),
                    depth.into(),
                    site.function.into(),
                    site.file.into(),
                    site.line.into(),
                ]
            }));
        }
        Ok(Listed::new(&FRAMES, rows.into_iter()))
    }

    pub(super) fn locals(&self) -> Result<Listed> {
        let mut rows = Vec::new();
        for thread in self.all_threads()? {
            let frames = (0_u32..).map(Some).zip(thread.frames.iter().map(|frame| &frame.locals));
            for (depth, locals) in frames.chain([(None, &thread.other_locals)]) {
                for &local in locals {
                    rows.push(vec![self.id(thread.node)?, depth.into(), self.id(local)?]);
                }
            }
        }
        Ok(Listed::new(&LOCALS, rows.into_iter()))
    }
}
