//! What users know of Lua's heaps. Our recorder writes them in V8's format or the JVM's, as it does
//! any other VM's, so the rules extend those of the format's own runtime.

use rustc_hash::FxHashSet;
use tenure_heap::{
    EdgeKind, Graph, Node, Pattern, ReferencePattern as Reference, Result, RuntimeRules,
};

use super::{javascript, jvm};
use crate::Unproven;
use crate::text::is_capitalised;

pub const RECORDINGS: super::Recordings = &[(Pattern("Lua *"), Unproven::All)];

/// The labels that the recorder makes up, which redaction must leave.
pub const KEYS: Pattern =
    Pattern("key|element|[table]|[function]|[userdata]|[thread]|<more>|<bytes>|referent");
/// The classes and frames that the recorder has of its own.
pub const BUILT_IN: Pattern = Pattern(
    "string|table|function|C function|userdata|thread|upvalue|prototype|global state|string table|\
     buffers|main chunk|(anonymous)|(C function)|(outer frames cut)|(root)|(GC roots)|(synthetic)|(string)",
);

pub const RULES: RuntimeRules = RuntimeRules {
    extra_parts: &[Reference("*", "*", "upvalue")],
    // A plain `table` is the globals or a library.
    pool_owners: &[],
    catch_all: Pattern("Object|Array|table|thread|upvalue"),
    dictionaries: Pattern("Object|{*}|*@*"),
    wrappers: Pattern("Listener|Promise|Generator|Timeout|TimersList|function@*|function *"),
    ..javascript::RULES
};

pub const HPROF_RULES: RuntimeRules = RuntimeRules {
    extra_parts: &[Reference("*", "<more>", "*")],
    dictionaries: Pattern("*@*"),
    callbacks: &[],
    threads: RULES.threads,
    strings: (Pattern(""), ""),
    shapes: RULES.shapes,
    brackets: RULES.brackets,
    ..jvm::RULES
};

/// The `__name` of each table that is or could be a metatable, and the names that it is kept under.
pub fn metatables(graph: &Graph, text: impl Fn(Node) -> String) -> Result<Vec<String>> {
    let (mut found, mut tables) = (Vec::new(), FxHashSet::default());
    graph.each_named_edge(graph.nodes(), |source, edge, label| {
        let target = graph.edges.target(edge);
        match (&*graph.details.name(label), graph.edges.link(edge).kind()) {
            ("metatable", EdgeKind::Internal) => _ = tables.insert(target),
            ("__name", _) => found.push(text(target)),
            ("__index", _) => tables.extend([source, target]),
            ("__gc" | "__close" | "__call" | "__tostring", _) => _ = tables.insert(source),
            _ => {}
        }
    })?;
    // The name is one step further out for an upvalue, and for the likes of `Point.mt`.
    for _ in 0..2 {
        let inner = std::mem::take(&mut tables);
        let holds = |&source: &Node| graph.edges.leaving(source).any(|e| inner.contains(&e.1));
        graph.each_named_edge(graph.nodes().filter(holds), |source, edge, label| {
            let (name, kind) = (graph.details.name(label), graph.edges.link(edge).kind());
            if !inner.contains(&graph.edges.target(edge)) || name == "metatable" {
                return;
            }
            if !is_capitalised(name.as_bytes()) {
                tables.insert(source);
            }
            if kind != EdgeKind::Internal && !name.starts_with('_') {
                found.push(name.into_owned());
            }
        })?;
    }
    Ok(found)
}

/// An installed package's file as its modules are named, and any other as it is.
pub fn short_path(path: &str) -> &str {
    let installed = path.split_once("/share/lua/").and_then(|(_, rest)| rest.split_once('/'));
    installed.map_or(path, |(_version, module)| module)
}
