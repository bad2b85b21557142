//! The reports on a dump.

use serde::Serialize;
use tenure_heap::{Retention, TreeRow};
use tenure_report::class_names::{is_short_name, nearest, none_named};
use tenure_report::dump::diff::Diff;
use tenure_report::dump::histogram::Histogram;
use tenure_report::dump::inspect::Inspection;
use tenure_report::dump::overview::Overview;
use tenure_report::dump::path::Paths;
use tenure_report::dump::strings::StringsReport;
use tenure_report::dump::top::Scope;
use tenure_report::leaks::Leaks;

use crate::cli::{self, ROWS};
use crate::error::{Error, Result};
use crate::output;
use crate::source::{Heap, Source, Wanted};
use crate::text::dump as text;

/// Each of these fills about one screen.
const OVERVIEW_ROWS: usize = 6;
const PATHS: usize = 3;
const REFERENCES: usize = 12;

/// `series` is the verdict on the dumps that end with this one, if there are others.
pub fn report(heap: &Heap, series: Option<Leaks>, args: &cli::Report) -> Result<()> {
    let selection = args.selection(OVERVIEW_ROWS);
    let overview = heap.checked(Overview::new(&heap.workspace, &heap.graph, &selection))?;
    let partial = series.as_ref().map_or(heap.graph.about.damage.is_some(), |all| all.partial);
    let overview = Overview { series: series.map(|leaks| leaks.select(&selection)), ..overview };
    output::report(&overview, args.json, partial, |overview| text::overview(overview, &heap.path))
}

pub fn histogram(source: Source, args: &cli::Histogram) -> Result<()> {
    if args.classic {
        return Err(Error::on("read", &source.path)(
            "--classic is for recordings, and this is a dump",
        ));
    }
    let selection = args.report.selection(ROWS);
    let histogram = if args.retained {
        let heap = source.heap()?;
        heap.checked(Histogram::retained(&heap.workspace, &heap.graph, &selection))?
    } else {
        Histogram::new(&source.census(args.live)?, &selection)
    };
    output::report(&histogram, args.report.json, histogram.dump.damage.is_some(), text::histogram)
}

pub fn top(args: &cli::dump::Top) -> Result<()> {
    let heap = load(&args.report)?;
    let (workspace, graph, selection) =
        (&heap.workspace, &heap.graph, &args.report.selection(ROWS));
    let under = args.under.as_deref().map(|id| heap.node(id)).transpose()?;
    let top = Retention::new(workspace, graph).and_then(|Retention { tree, .. }| {
        let under = under.map_or(Ok(TreeRow::ROOT), |node| {
            tree.rows(workspace, &[node]).map(|found| found[0])
        })?;
        let scope = Scope { workspace, graph, tree: &tree, under, selection };
        if args.tree { scope.tree() } else { scope.list() }
    });
    show(&heap, top, &args.report, text::top)
}

pub fn path(args: &cli::dump::Path) -> Result<()> {
    let heap = load(&args.report)?;
    let (workspace, graph) = (&heap.workspace, &heap.graph);
    let selection = args.report.selection(if args.report.json { ROWS } else { PATHS });
    let paths = match (&args.id, &args.class) {
        (Some(id), _) => Paths::to_object(workspace, graph, heap.node(id)?, &selection),
        (_, name) => Paths::to_class(
            workspace,
            graph,
            class_named(&heap, name.as_deref().unwrap_or_default())?,
            &selection,
        ),
    };
    show(&heap, paths, &args.report, text::paths)
}

pub fn inspect(args: &cli::dump::Inspect) -> Result<()> {
    let heap = load(&args.report)?;
    let selection = args.report.selection(if args.report.json { ROWS } else { REFERENCES });
    let inspection =
        Inspection::new(&heap.workspace, &heap.graph, heap.node(&args.id)?, &selection);
    show(&heap, inspection, &args.report, text::inspection)
}

pub fn diff(args: &cli::dump::Diff) -> Result<()> {
    let open = |path| Source::open(path, Wanted::Dump, &args.report.reading);
    // Opening both first finds a wrong name before the long work does.
    let (old, new) = (open(&args.report.source)?, open(&args.new)?);
    // What leaks is common in the later dump, so its shapes of plain objects serve for both.
    let new = new.population(args.live, None)?;
    let old = old.population(args.live, Some(&new.census.classes))?;
    let diff = Diff::new(&old, &new, &args.report.selection(ROWS));
    if diff.old.format != diff.new.format {
        output::notice(
            "the dumps are of different formats, which name and size objects differently",
        );
    }
    output::report(
        &diff,
        args.report.json,
        diff.old.damage.is_some() || diff.new.damage.is_some(),
        text::diff,
    )
}

pub fn strings(args: &cli::Report) -> Result<()> {
    let heap = load(args)?;
    let report = StringsReport::new(&heap.workspace, &heap.graph, &args.selection(ROWS));
    show(&heap, report, args, |report| text::strings(report, args.filter.as_ref()))
}

fn load(args: &cli::Report) -> Result<Heap> {
    Source::open(&args.source, Wanted::Dump, &args.reading)?.heap()
}

fn show<T: Serialize>(
    heap: &Heap,
    report: tenure_heap::Result<T>,
    args: &cli::Report,
    render: impl FnOnce(&T) -> String,
) -> Result<()> {
    output::report(&heap.checked(report)?, args.json, heap.graph.about.damage.is_some(), render)
}

/// The class that the user means: by its whole name, or else without its package or outer class.
fn class_named<'a>(heap: &'a Heap, wanted: &str) -> Result<&'a str> {
    let names = || heap.graph.classes.iter().map(|class| &*class.name);
    let mut short: Vec<_> = names().filter(|name| is_short_name(wanted, name)).collect();
    short.sort_unstable_by_key(|name| (name.len(), *name));
    short.dedup();
    let why = match short[..] {
        [name, ..] if name == wanted || short.len() == 1 => return Ok(name),
        [] => none_named(wanted, &nearest(wanted, names())),
        _ => format!("{wanted} could be {}", short[..short.len().min(4)].join(" or ")),
    };
    Err(Error::on("find the class in", &heap.path)(why))
}
