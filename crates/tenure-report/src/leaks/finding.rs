//! One leak, as reports show it.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_heap::{Accumulation, Graph, Holder, NameKind, Node, Result, Suspect};

use super::fingerprint::fingerprint;
use crate::Selection;
use crate::class_names::short_name;
use crate::dump::histogram::ClassRow;
use crate::dump::steps::{Step, steps};
use crate::recording::CodePosition;
use crate::words::{ReferenceKind, SiteBasis};

const MAX_CLASSES: usize = 3;

#[derive(Clone, Debug, Default, Serialize, ts_rs::TS)]
pub struct Leak {
    /// The same from run to run.
    pub fingerprint: String,
    /// The class that describes the objects best, and how many of it there are.
    pub class: Option<String>,
    pub count: Option<u64>,
    /// What a sentence calls that class. Null if it would say no more than "object".
    pub short_class: Option<String>,
    /// What would be freed if every holder let go.
    pub retained: u64,
    /// The part of that which lies outside the heap and is in no class's bytes. An estimate.
    pub outside_bytes: u64,
    /// The largest classes among it.
    pub retains: Vec<ClassRow>,
    #[serde(flatten)]
    pub holding: Holding,
    /// Others that keep the same objects. Their references must be cut too.
    pub other_holders: Vec<Holding>,
    /// The well-known way to leak that this is, and a line about it.
    pub suspect: Option<&'static str>,
    pub explanation: Option<&'static str>,
    /// Since the first dump, or over a third of a recording's work.
    pub growth_bytes: Option<u64>,
    pub bytes_per_minute: Option<u64>,
    /// The same, in a unit of time that suits the run.
    pub rate: Option<Rate>,
    /// There was no baseline, so the holder was not seen to grow. It is the one that best fits the heap's growth.
    pub by_fit: bool,
    /// How many of Flight Recorder's old-object samples it is known by. Unless it grows, its count and
    /// size are theirs alone.
    pub samples: Option<u64>,
    /// With three dumps or more: what was born between the first two, and is still there.
    pub survivors: Option<Survivors>,
    pub allocated_at: Option<Allocation>,
    /// The kind of memory outside the heap, if that is all that is known of the leak.
    pub pool: Option<String>,
    /// Which recording it is in, if the folder has several.
    pub recording: Option<String>,
    /// The dump in which it was found, if a shutdown let it go before the one that has the others.
    pub dump: Option<String>,
}

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct Allocation {
    #[serde(flatten)]
    pub position: CodePosition,
    /// The innermost frame in the user's own code, if the site is in a library.
    pub user_frame: Option<CodePosition>,
    /// Without one, the nearest frames that call the site, if the recording shows them.
    pub callers: Vec<CodePosition>,
    pub basis: SiteBasis,
}

#[derive(Clone, Debug, Default, Serialize, ts_rs::TS)]
pub struct Holding {
    /// What the program calls it, such as `bus.listeners`. Null without a dump.
    pub holder: Option<String>,
    /// From the root to one of the objects.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, Serialize, ts_rs::TS)]
pub struct Survivors {
    pub count: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Serialize, ts_rs::TS)]
pub struct Rate {
    pub bytes: u64,
    /// "a second", "a minute" or "an hour".
    pub per: &'static str,
}

impl Rate {
    /// From what a third of the run added. The unit is no longer than the run, if that can be.
    pub(super) fn of(bytes: u64, third_ms: u64) -> Option<Self> {
        let units = [(3_600_000, "an hour"), (60_000, "a minute")];
        let (ms, per) =
            units.into_iter().find(|unit| unit.0 <= 3 * third_ms).unwrap_or((1000, "a second"));
        Some(Self { bytes: bytes.saturating_mul(ms).checked_div(third_ms)?, per })
    }
}

/// The accumulations that are large enough to mention in a heap with this many live bytes.
pub(crate) fn findings(graph: &Graph, found: &[Accumulation], live: u64) -> Result<Vec<Leak>> {
    let large = found.iter().filter(|one| one.retained + one.outside_bytes >= live / 50);
    large.filter(|one| one.field.is_none()).map(|one| Leak::new(graph, one)).collect()
}

impl Leak {
    pub(crate) fn new(graph: &Graph, found: &Accumulation) -> Result<Self> {
        let class = graph.shown(NameKind::Class, &graph.classes[found.class as usize].name);
        let holdings = found.holders.iter().map(|holder| Holding::new(graph, holder));
        let mut other_holders = holdings.collect::<Result<Vec<_>>>()?;
        let holding = other_holders.remove(0);
        let suspect = found.suspect(graph).map(describe);

        let mut classes: Vec<_> = found.classes.iter().collect();
        classes.sort_by_key(|&(&class, total)| (Reverse(total.bytes), class));
        let rows = classes.into_iter().take(MAX_CLASSES).map(|(&class, total)| {
            ClassRow::new(&graph.shown_class(&graph.classes[class as usize]), *total)
        });
        Ok(Self {
            fingerprint: fingerprint_of(graph, found),
            short_class: short_name(&class),
            class: Some(class.into()),
            count: Some(found.count),
            retained: found.retained + found.outside_bytes,
            outside_bytes: found.outside_bytes,
            retains: rows.collect(),
            holding,
            other_holders,
            suspect: suspect.map(|(name, _)| name),
            explanation: suspect.map(|(_, line)| line),
            allocated_at: commonest_site(graph, &found.samples)?,
            ..Self::default()
        })
    }

    /// Every way in which it is held, the plainest first.
    pub fn holdings(&self) -> impl Iterator<Item = &Holding> {
        [&self.holding].into_iter().chain(&self.other_holders).filter(|one| one.holder.is_some())
    }

    pub(super) fn is_in(&self, selection: &Selection) -> bool {
        let steps = self.holdings().flat_map(|holding| &holding.steps);
        let names = steps.flat_map(|step| [&*step.object.class, &step.edge]);
        let holders = self.holdings().filter_map(|holding| holding.holder.as_deref());
        selection.admits(names.chain(holders).chain(self.class.as_deref()))
            || self.allocated_at.as_ref().is_some_and(|site| site.position.is_in(selection))
    }
}

pub(super) fn fingerprint_of(graph: &Graph, found: &Accumulation) -> String {
    fingerprint(&[&identity(graph, &found.holders[0]), stable_class(graph, found)])
}

pub(super) fn stable_class<'a>(graph: &'a Graph, found: &Accumulation) -> &'a str {
    graph.about.rules.stable_name(&graph.classes[found.class as usize].name)
}

pub(super) fn commonest_site(graph: &Graph, samples: &[Node]) -> Result<Option<Allocation>> {
    let mut sites = graph.details.sites(samples)?;
    sites.sort_unstable();
    let commonest = sites.chunk_by(PartialEq::eq).max_by_key(|same| same.len());
    // Where births are sampled, one object among many may have the site of its block's earlier owner.
    let commonest = commonest.filter(|same| same.len() > samples.len() / 32);
    Ok(commonest.map(|same| Allocation {
        position: CodePosition {
            function: graph.shown(NameKind::Function, &same[0].function).into(),
            file: same[0].file.as_deref().map(|file| graph.shown(NameKind::File, file).into()),
            line: same[0].line,
        },
        user_frame: None,
        callers: Vec::new(),
        basis: SiteBasis::Exact,
    }))
}

/// What tells a holder from others in any dump of the same program.
pub(super) fn identity(graph: &Graph, holder: &Holder) -> String {
    let stable = |class| graph.about.rules.stable_name(class);
    let ([owner, label, _], [.., collection]) =
        (holder.path.names(holder.cut), holder.path.names(holder.collection));
    match holder.is_named() {
        true if graph.about.rules.places.iter().any(|it| it.1 == holder.name) => {
            holder.name.clone()
        }
        // A variable becomes a field of the exports, or the reverse, as a program is built.
        true if graph.about.rules.catch_all.matches(owner)
            || graph.about.rules.shapes.0.matches(owner) =>
        {
            holder.name.clone()
        }
        true => format!("{} {}", stable(owner), holder.name),
        // The label of a local ends with the line that its frame has reached.
        false => {
            let place = label.split(['(', '[']).next().unwrap_or_default();
            format!("{} {}", place.trim_matches(|c: char| !c.is_alphabetic()), stable(collection))
        }
    }
}

impl Holding {
    fn new(graph: &Graph, holder: &Holder) -> Result<Self> {
        let (hops, path) = (&holder.path.hops, &holder.path);
        let mut shown = steps(graph, hops, None)?;
        let cut = crate::dump::Id::of(graph, &[hops[holder.cut].node])?[0];
        let at = shown.iter().position(|step| step.object.id == cut).unwrap_or(0);
        // The cut may be a variable whose value is a step further on.
        shown[at..].iter_mut().find(|step| !step.part).into_iter().for_each(|step| step.cut = true);
        // The shortest way to a global leads through whichever built-in function happens to use it.
        let is_global = |step: &Step| graph.about.rules.globals.matches(&step.object.class);
        if let Some(global @ 2..) = shown[..at].iter().position(is_global) {
            let step = &mut shown[global];
            (step.edge, step.kind) = (step.object.class.clone(), ReferenceKind::Field);
            step.entry = None;
            shown.drain(1..global);
        }

        let label = graph.shown_label(hops[holder.cut].label);
        let collection = graph.shown(NameKind::Class, path.names(holder.collection)[2]);
        let name = match holder.is_named() {
            true => holder.shown_name(graph)?,
            false if label.starts_with(char::is_alphabetic) => format!("{collection} ({label})"),
            false if path.is_local(graph, holder.cut) => "a local variable".into(),
            false => collection.into(),
        };
        Ok(Self { holder: Some(name), steps: shown })
    }
}

pub(super) fn describe(suspect: Suspect) -> (&'static str, &'static str) {
    match suspect {
        Suspect::SoftReferences => (
            "soft_references",
            "The JVM frees what these refer to when memory runs short. That is no leak, if the cleared ones are removed.",
        ),
        Suspect::WeakKeys => (
            "weak_keys",
            "An entry goes only when nothing else keeps its key. A value that refers to its own key keeps it for good.",
        ),
        Suspect::Listeners => (
            "listeners",
            "A listener keeps all that it captured until it is removed. Remove each when its work is done.",
        ),
        Suspect::AbortListeners => (
            "listeners",
            "A signal that is never aborted keeps every listener that it is given. Remove each when its work is done, even if it was added with `once`.",
        ),
        Suspect::Threads => (
            "threads",
            "A thread keeps its objects, and a stack outside the heap, until it ends. Shut down each pool that you make, or share one.",
        ),
        Suspect::Finalizers => (
            "finalizers",
            "These are garbage, but wait for the one thread that calls finalize(). Make that faster, or close them without it.",
        ),
        Suspect::PooledBuffer => (
            "pooled_buffer",
            "A small Buffer is a slice of Node's pool, and keeps a whole slab of it. Copy it with Buffer.alloc or allocUnsafeSlow before you store it.",
        ),
        Suspect::Queue => (
            "queue",
            "Work is queued faster than it is taken. Bound the queue, or make the producer wait.",
        ),
        Suspect::Timers => (
            "timers",
            "A timer keeps all that its task captured while it is queued. Clear each when its work is done.",
        ),
        Suspect::ScheduledTasks => (
            "timers",
            "A scheduled task stays queued until it is due, even once it is cancelled. Call setRemoveOnCancelPolicy(true) on the executor, or purge() on a Timer, and cancel each task when its work is done.",
        ),
        Suspect::PendingFuture => (
            "pending_promise",
            "A future that never completes keeps all that depends on it. Complete it, or do not chain the work of each request to it.",
        ),
        Suspect::PendingPromise => (
            "pending_promise",
            "A promise that never settles keeps all that waits on it, even a race that another has won.",
        ),
        Suspect::Tasks => (
            "tasks",
            "A task keeps its coroutine's locals while it waits, and its result for as long as it is held. Cancel what will never finish, and drop each task that is done.",
        ),
        Suspect::Tracebacks => (
            "traceback",
            "An exception keeps its traceback, and that every frame's locals. It grows each time that the same exception is raised. Keep its text instead, or clear __traceback__.",
        ),
        Suspect::FunctionCache => (
            "function_cache",
            "functools.cache and lru_cache keep every argument and result, and on a method that includes self. Give it a maxsize, or keep the cache in the instance.",
        ),
        Suspect::Loggers => (
            "loggers",
            "logging keeps a logger for each name for good. Use fixed names, and pass what differs with a LoggerAdapter.",
        ),
        Suspect::LogHandlers => (
            "log_handlers",
            "A logger keeps every handler and filter that it is given. Add each once, or remove it when its work is done.",
        ),
        Suspect::ExitFunctions => (
            "exit_functions",
            "atexit and weakref.finalize keep each function and its arguments until it is called, and a method keeps its self. Unregister it when its work is done, or pass nothing that refers to the object.",
        ),
        Suspect::ThreadLocal => (
            "thread_local",
            "A thread local lasts as long as its thread, and pools keep threads. Call remove() after each task.",
        ),
        Suspect::ThreadData => (
            "thread_local",
            "A threading.local keeps its attributes as long as their thread lasts, and pools keep threads. Clear them after each task.",
        ),
        Suspect::ContextVariable => (
            "context_variable",
            "A ContextVar keeps its value as long as the task or thread lasts, and each new task inherits it. Call reset() with the token that set() gave.",
        ),
        Suspect::ClassLoader => (
            "class_loader",
            "One object keeps its class, that class's loader, and so every class and static that it loaded.",
        ),
        Suspect::SlicedString => (
            "sliced_string",
            "A substring keeps the whole string that it was cut from. Copy it before you store it.",
        ),
        Suspect::Wrappers => (
            "wrappers",
            "This function is wrapped again and again, and each wrapper keeps its scope and the one before. Wrap it once, or restore it.",
        ),
        Suspect::DetachedDom => (
            "detached_dom",
            "An element that has left the document stays, with its whole tree, while a script refers to it.",
        ),
    }
}
