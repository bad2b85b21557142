//! The ways into a few sampled objects, found by scanning the edges and not by reversing them all.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::stats::ClusterStats;
use crate::accumulation::RetainedHeap;
use crate::{Bits, Node, Result, Workspace};

/// A holder may reach its objects through wrappers that another holder shares.
const LEVELS: usize = 3;
/// An object to which more than this many of one class refer is used by them, and owned by none.
const MAX_ALIKE: usize = 4;
const MAX_REFERRERS: usize = 12;

/// An object from which one sample can be reached.
#[derive(Clone, Debug)]
pub struct ReferrerChain {
    pub sample: usize,
    /// From that object to the sample.
    pub nodes: Vec<Node>,
}

/// For each cluster, the approaches to its samples.
pub fn chains(
    workspace: &Workspace,
    heap: RetainedHeap,
    clusters: &[ClusterStats],
) -> Result<Vec<Vec<ReferrerChain>>> {
    let begin =
        |(sample, &(node, _)): (usize, &(Node, _))| ReferrerChain { sample, nodes: vec![node] };
    let mut frontiers: Vec<Vec<_>> = clusters
        .iter()
        .map(|cluster| cluster.samples.iter().enumerate().map(begin).collect())
        .collect();
    let mut found = vec![Vec::new(); clusters.len()];
    for level in 0..LEVELS {
        let referrers = referrers(workspace, heap, frontiers.iter().flatten().map(|a| a.nodes[0]))?;
        for (frontier, found) in frontiers.iter_mut().zip(&mut found) {
            let mut next = Vec::new();
            for chain in frontier.drain(..) {
                let sources = referrers.get(&chain.nodes[0]).map_or(&[][..], Vec::as_slice);
                let fresh = sources.iter().filter(|source| !chain.nodes.contains(source));
                next.extend(fresh.map(|&source| ReferrerChain {
                    nodes: [&[source], &chain.nodes[..]].concat(),
                    ..chain
                }));
                if level == 0 && sources.is_empty() {
                    found.push(chain);
                }
            }
            found.extend(next.iter().cloned());
            // What leads to several samples is a collection, and who refers to that is beside the point.
            let mut masks = FxHashMap::<Node, u32>::default();
            for chain in found.iter() {
                *masks.entry(chain.nodes[0]).or_default() |= 1 << chain.sample;
            }
            let all = masks.values().fold(0, |all, mask| all | mask);
            next.retain(|chain| masks[&chain.nodes[0]].count_ones() == 1 && all.count_ones() > 1);
            *frontier = next;
        }
    }
    Ok(found)
}

fn referrers(
    workspace: &Workspace,
    heap: RetainedHeap,
    targets: impl Iterator<Item = Node>,
) -> Result<FxHashMap<Node, Vec<Node>>> {
    let (graph, edges) = (heap.graph, &heap.graph.edges);
    let wanted = Bits::of(workspace, graph.node_count(), targets)?;
    let hits = edges.arriving_at(&wanted).flat_map_iter(|part| {
        let mut counts = FxHashMap::<Node, usize>::default();
        part.filter_map(move |(edge, target)| {
            let count = counts.entry(target).or_default();
            *count += 1;
            let source =
                (*count <= 256 && edges.link(edge).is_strong()).then(|| edges.source(edge))?;
            let class = graph.class_of[source.index()];
            (target != Node::ROOT && holds(heap, source, target)).then_some((target, class, source))
        })
    });
    let hits = hits.collect::<FxHashSet<_>>().into_iter().sorted_unstable().collect_vec();
    let by_target = hits.chunk_by(|a, b| a.0 == b.0).map(|hits| {
        let owners = hits.chunk_by(|a, b| a.1 == b.1).filter(|alike| alike.len() <= MAX_ALIKE);
        (hits[0].0, owners.flatten().take(MAX_REFERRERS).map(|hit| hit.2).collect())
    });
    Ok(by_target.collect())
}

/// Whether a strong reference between the two counts. What hangs from an omitted edge may well
/// belong to the target, as a class's values do to its loader.
fn holds(heap: RetainedHeap, source: Node, target: Node) -> bool {
    let reach = &heap.retention.reach;
    reach.is_proven(source) || heap.is_held(source) && !reach.is_proven(target)
}
