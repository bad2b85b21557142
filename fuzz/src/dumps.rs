use std::sync::LazyLock;

use tenure_formats::{Dump, History, Options, Result, Stream};
use tenure_heap::{Graph, Node, Population, Workspace};
use tenure_recording::Consumer;
use tenure_report::dump::diff::Diff;
use tenure_report::dump::explore::{Explorer, Grouping, Index};
use tenure_report::leaks::DumpSeries;
use tenure_report::profile::Profile;
use tenure_report::{Page, Ranking, Selection};

use crate::{Events, report, saved, show};

pub static WORKSPACE: LazyLock<Workspace> = LazyLock::new(|| Workspace::new(None));

/// Puts a file through all that a command could do with it.
pub fn dump(bytes: &[u8]) {
    let file = saved(bytes);
    let open = || Dump::open(&WORKSPACE, Stream::open(file.path())?);
    let Ok(dump) = open() else { return };
    if dump.has_stacks() {
        for history in [History::Stacks, History::Intervals] {
            report(&DumpHistory(&open, history), bytes.len());
        }
    }
    if let Ok(graph) = dump.graph(&WORKSPACE, Options::default()) {
        let _ = analyse(&graph, bytes.len());
    }
    let _ = open().and_then(|dump| dump.census(&WORKSPACE, Options::default()));
    let copy = &mut std::io::sink();
    let _ = open().and_then(|dump| dump.redact(&WORKSPACE, Options::default(), false, copy));
}

fn analyse(graph: &Graph, choice: usize) -> tenure_heap::Result<()> {
    let (workspace, selection) = (&*WORKSPACE, &Selection::default());
    let dump = Explorer { workspace, graph, index: &Index::new(true), chosen: None };
    show(&dump.overview(selection)?);
    show(&dump.classes(selection, Ranking::default())?);
    show(&dump.strings(selection)?);
    show(&dump.tree(Node::ROOT, selection)?);
    show(&dump.threads(selection, Page { offset: 0, limit: usize::MAX })?);
    show(&dump.runtime(selection)?);
    for by in [Grouping::Package, Grouping::Loader] {
        show(&dump.groups(by, selection, Ranking::default())?);
    }
    if let Some(node) = graph.nodes().nth(choice % graph.node_count().max(1)) {
        show(&dump.inspect(node, selection, 0)?);
        show(&dump.paths_to_object(node, selection)?);
        show(&dump.paths_to_class(&graph.class(node).name, selection)?);
    }
    let old = Population::new(workspace, graph, |node| node.index() % 3 != choice % 3)?;
    show(&Diff::new(&old, &Population::new(workspace, graph, |_| true)?, selection));
    show(&DumpSeries::default().finish(workspace, graph)?);
    Profile::of_dump(workspace, graph).map(drop)
}

struct DumpHistory<'a>(&'a dyn Fn() -> Result<Dump>, History);

impl Events for DumpHistory<'_> {
    fn feed(&self, consumer: &mut impl Consumer) -> Option<Option<String>> {
        self.0().and_then(|dump| dump.replay(&WORKSPACE, self.1, consumer)).ok()
    }
}
