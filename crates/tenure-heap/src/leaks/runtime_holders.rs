//! What the runtime keeps for the program, in lists whose shape says nothing.

use super::holders::Holder;
use super::naming::threads_of;
use super::stats::ClusterStats;
use crate::accumulation::MIN_MEMBERS;
use crate::paths::Stop;
use crate::{AnnotatedPath, Graph, Node, PathTree, Result, Suspect};

/// A thread is kept by nothing but that it runs, whatever lists the runtime has it in.
pub fn running_threads(
    graph: &Graph,
    tree: &PathTree,
    cluster: &ClusterStats,
) -> Result<Option<Holder>> {
    let threads = Vec::from_iter(cluster.samples.iter().map(|sample| sample.0));
    let is_root = |node: &Node| tree.predecessor(*node) == Some(Node::ROOT);
    if !cluster.is_shared || threads.len() < MIN_MEMBERS || !threads.iter().all(is_root) {
        return Ok(None);
    }
    let path = AnnotatedPath::new(graph, tree.path(graph, threads[threads.len() / 2])?);
    if !graph.about.rules.threads.matches(path.names(0)[1]) {
        return Ok(None);
    }
    Ok(Some(Holder::of_runtime(path, 0, threads_of(graph, &threads)?, Suspect::Threads)))
}

/// Finalizers are in two lists of different orders, so they fall into clusters by chance. `None` unless the
/// members are such, and empty if no objects wait in them.
pub fn queued(
    graph: &Graph,
    tree: &PathTree,
    cluster: &ClusterStats,
    paths: &[Vec<Stop>],
) -> Result<Option<Vec<Holder>>> {
    let place = |class: &str| graph.about.rules.place(["", "", class]);
    let member = cluster.samples.first().and_then(|sample| place(&graph.class(sample.0).name));
    let Some(name) = member else { return Ok(None) };
    let waits = place(&graph.classes[cluster.subject.0 as usize].name).is_none();
    let Some(stops) = paths.iter().filter(|_| waits).min_by_key(|stops| stops.len()) else {
        return Ok(Some(Vec::new()));
    };
    let path = AnnotatedPath::new(graph, tree.along(graph, stops)?);
    let first = (0..path.hops.len()).find(|&at| place(path.names(at)[2]).is_some());
    let holder = first.map(|at| Holder::of_runtime(path, at, name.into(), Suspect::Finalizers));
    Ok(Some(Vec::from_iter(holder)))
}
