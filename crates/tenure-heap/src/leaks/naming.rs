//! Names for holders that their paths do not spell out.

use itertools::Itertools;

use crate::{Edge, EdgeKind, Graph, Hop, NameKind, Node, Result, Site};

pub const UNNAMED_THREADS: &str = "running threads";
const MAX_NAME_LENGTH: usize = 200;
const MAX_WRAPPERS: usize = 2;
const MAX_REFERRERS: usize = 100_000;

pub fn local_of(graph: &Graph, frame: Node, is_shown: bool) -> Result<String> {
    let function = graph.follow(frame, graph.about.rules.frames.1)?;
    let name = function.map(|function| name_of(graph, function, is_shown)).transpose()?.flatten();
    Ok(format!("a local of {}", name.as_deref().unwrap_or("a suspended function")))
}

/// `kind` is "listener", say.
pub fn callback_of(graph: &Graph, kind: &str, function: Node, is_shown: bool) -> Result<String> {
    let name = name_of(graph, function, is_shown)?;
    Ok(name.map_or(format!("an anonymous {kind}"), |name| format!("the {kind} {name}")))
}

/// The field by which the program knows an object that a path reaches only by private ones, as it does a pool.
pub fn field_of(graph: &Graph, object: Node) -> Result<Option<String>> {
    let (rules, mut known) = (&graph.about.rules, vec![object]);
    for at in 0..MAX_WRAPPERS {
        let Some(&node) = known.get(at) else { break };
        let mut edges = graph.edges.arriving(node);
        edges.retain(|edge| graph.edges.link(edge.1).kind() == EdgeKind::Field);
        edges.truncate(MAX_REFERRERS);
        for (&(source, _), label) in edges.iter().zip(graph.details.labels(graph, &edges)?) {
            let (class, field) = (&graph.class(source).name, graph.details.spell(label));
            let names = [&**class, &field, &graph.class(node).name];
            if rules.statics.matches(class) {
                return Ok(Some(format!("{}.{field}", graph.statics_name(source)?)));
            } else if !rules.is_private(names) {
                if !rules.wrappers.matches(class) && !graph.class(source).catch_all {
                    let class = class.rsplit(['.', '$']).next().unwrap_or_default();
                    return Ok(Some(format!("{class}.{field}")));
                }
            } else if !field.starts_with("this$") {
                known.push(source);
            }
        }
    }
    Ok(None)
}

/// Such as ` (app.js:12)`, or nothing if the dump does not say.
pub fn defined_at(graph: &Graph, function: Node) -> Result<String> {
    let Some(Site { file: Some(file), line: Some(line), .. }) =
        graph.details.objects(graph).definition(function)?
    else {
        return Ok(String::new());
    };
    let file = graph.shown(NameKind::File, &file);
    Ok(format!(" ({}:{line})", file.rsplit(['/', '\\']).next().unwrap_or_default()))
}

pub fn thread_of(graph: &Graph, thread: Node) -> Result<String> {
    let name = graph.shown_summary(thread, MAX_NAME_LENGTH)?;
    Ok(name.map_or("a thread".into(), |name| format!("the thread {name}")))
}

/// By the commonest of their names, with `*` for its numbers.
pub fn threads_of(graph: &Graph, threads: &[Node]) -> Result<String> {
    let names: Vec<_> = threads.iter().map(|&one| name_of(graph, one, false)).try_collect()?;
    let patterns = names.into_iter().flatten().map(|name| {
        let starred = name.chars().map(|c| if c.is_ascii_digit() { '*' } else { c });
        String::from_iter(starred.dedup_by(|a, b| (*a, *b) == ('*', '*')))
    });
    let commonest = patterns.counts().into_iter().map(|(name, count)| (count, name)).max();
    Ok(commonest
        .map_or(UNNAMED_THREADS.into(), |(_, name)| format!("{UNNAMED_THREADS} named {name}")))
}

pub fn name_of(graph: &Graph, function: Node, is_shown: bool) -> Result<Option<String>> {
    let name = match is_shown {
        true => graph.shown_summary(function, MAX_NAME_LENGTH),
        false => graph.details.summary(graph, function, MAX_NAME_LENGTH),
    };
    Ok(name?.filter(|name| !name.is_empty()))
}

/// The static by which the program reaches an entry among `hops`, as it does a thread local's.
pub fn static_key(graph: &Graph, hops: &[Hop]) -> Result<Option<String>> {
    let rules = &graph.about.rules;
    let (entries, labels) = rules.known_by_key;
    let is_entry = |node| entries.matches(&graph.class(node).name);
    let Some(entry) = hops.iter().find(|hop| is_entry(hop.node)) else { return Ok(None) };
    let mut key = entry.node;
    for label in labels {
        key = graph.follow(key, label)?.unwrap_or(key);
    }
    if key == entry.node {
        return Ok(None);
    }
    let is_static = |edge: &(Node, Edge)| rules.statics.matches(&graph.class(edge.0).name);
    let referrers = graph.edges.arriving(key);
    // The key may be a token inside the object that the program knows.
    let by_owner = || {
        let is_owner =
            |edge: &&(Node, Edge)| graph.edges.link(edge.1).is_strong() && !is_entry(edge.0);
        graph.edges.arriving(referrers.iter().find(is_owner)?.0).into_iter().find(is_static)
    };
    let Some(edge) = referrers.iter().copied().find(is_static).or_else(by_owner) else {
        return Ok(None);
    };
    let field = graph.details.spell(graph.details.labels(graph, &[edge])?[0]);
    Ok(Some(format!("{}.{field}", graph.statics_name(edge.0)?)))
}
