//! The reports on what only some runtimes put in a dump, and an object's bytes.

use tenure_report::Column;
use tenure_report::dump::explore::Grouping;

use crate::request::ROWS;
use crate::{Answer, Engine, Error, ErrorKind, LoadedDump, Report, Request, Result};

impl Engine {
    pub(super) fn threads(&self, request: &Request) -> Result<Answer> {
        let selection = &request.selection(0);
        self.explore(request, |dump, explorer| {
            let threads = dump.checked(explorer.threads(selection, request.page(selection)))?;
            threads.map(Report::Threads).ok_or_else(|| only_the_jvm(dump, "threads"))
        })
    }

    pub(super) fn runtime(&self, request: &Request) -> Result<Answer> {
        self.explore(request, |dump, explorer| {
            let report = dump.checked(explorer.runtime(&request.selection(0)))?;
            let what = "class loaders, finalizers or system properties";
            let report = report.map(|report| report.into_shown(&dump.graph));
            report.map(Report::Runtime).ok_or_else(|| only_the_jvm(dump, what))
        })
    }

    pub(super) fn groups(&self, request: &Request, by: Grouping, live: bool) -> Result<Answer> {
        if live {
            return Err(request.bad("--live does not go with --by, which counts garbage apart"));
        }
        let (selection, ranking) = (&request.selection(ROWS), request.ranking(Column::Retained)?);
        self.explore(request, |dump, explorer| {
            let groups = dump.checked(explorer.groups(by, selection, ranking))?;
            groups.map(Report::DumpHistogram).ok_or_else(|| only_the_jvm(dump, "class loaders"))
        })
    }

    /// All the bytes of the request's object, or its text as UTF-8.
    pub fn bytes(&self, request: &Request) -> Result<Vec<u8>> {
        let dump = self.load(&request.source)?;
        let (graph, node) = (&dump.graph, dump.node(Some(request.id()?))?);
        let bytes = dump.checked(graph.details.objects(graph).bytes(node, 0..u64::MAX))?;
        let why = format!("the dump has no text or bytes for this {}", graph.class(node).name);
        let bytes = bytes.ok_or_else(|| ErrorKind::Lacking.on("save from", &dump.path, why))?;
        if let Some(limits) = graph.about.rules.string_limits {
            self.reader.notices.give(format!("the text may be cut short. {limits}"));
        }
        Ok(bytes.part)
    }
}

fn only_the_jvm(dump: &LoadedDump, what: &str) -> Error {
    let why = format!("it has no {what}. A JVM's dumps have them");
    ErrorKind::Lacking.on("read", &dump.path, why)
}
