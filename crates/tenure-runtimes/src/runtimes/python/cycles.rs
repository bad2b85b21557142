//! The references that close the cycles among one measurement's garbage.
//!
//! A search from the oldest object takes the references by which the program built a structure. One
//! that leads back to an object on its own path, as a child's to its parent, closes a cycle.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use tenure_recording::{ClosingReference, Garbage};

use super::measurement::Found;
use super::names::Names;
use crate::remote::RemoteRecorder;

const MAX_ROWS: usize = 64;

pub struct GarbageEdge {
    pub source: u32,
    pub target: u32,
    pub label: String,
}

/// By stack and closing reference, the largest first. The `edges` are in order of their sources.
pub fn garbage(
    objects: &[Found],
    edges: Vec<GarbageEdge>,
    names: &mut Names,
    remote: &mut RemoteRecorder,
) -> Vec<Garbage> {
    let mut members: Vec<_> =
        (0..objects.len() as u32).filter(|&at| objects[at as usize].is_garbage()).collect();
    // Where births are sampled, the collector's own order is the nearest to theirs.
    if remote.info.level == tenure_recorder::Level::Exact {
        members.sort_by_key(|&at| objects[at as usize].id);
    }
    let kept_by = closing_edges(&members, &edges);
    let mut totals = FxHashMap::<_, (u64, u64)>::default();
    for (at, object) in
        members.iter().map(|&at| (at, objects[at as usize])).filter(|it| it.1.id != 0)
    {
        let closing = kept_by.get(&at).map(|&edge| &edges[edge]);
        let class = |at: u32| objects[at as usize].class;
        let closing = closing.map(|edge| (class(edge.source), &edge.label, class(edge.target)));
        let (total, weight) =
            (totals.entry((object.stack, closing)).or_default(), u64::from(object.weight));
        *total = (total.0 + weight, total.1 + weight * object.bytes);
    }
    let mut totals = Vec::from_iter(totals);
    totals.sort_unstable_by_key(|&(key, (_, bytes))| (Reverse(bytes), key));
    let rows = totals.into_iter().take(MAX_ROWS).map(|((stack, closing), (count, bytes))| {
        let closed_by = closing.map(|(from, label, to)| {
            if !names.is_attribute_of(label, &names.by_id[from.index()].clone()) {
                remote.recorder.not_code(label);
            }
            ClosingReference { from, label: label.clone(), to }
        });
        Garbage { stack, count, bytes, closed_by }
    });
    rows.collect()
}

/// For each object, the index of an edge that closes a cycle which it is in, or which leads to it.
fn closing_edges(oldest_first: &[u32], edges: &[GarbageEdge]) -> FxHashMap<u32, usize> {
    let leaving = |source: u32| {
        let first = edges.partition_point(|edge| edge.source < source);
        (first..edges.len()).take_while(move |&at| edges[at].source == source)
    };
    let (mut is_on_path, mut closing) = (FxHashMap::default(), Vec::new());
    for &first in oldest_first {
        let mut path = Vec::new();
        let mut next = Some(first).filter(|first| !is_on_path.contains_key(first));
        while next.is_some() || !path.is_empty() {
            if let Some(object) = next.take() {
                is_on_path.insert(object, true);
                path.push((object, leaving(object)));
            }
            let Some((object, rest)) = path.last_mut() else { break };
            match rest.next().map(|at| (at, is_on_path.get(&edges[at].target))) {
                Some((at, None)) => next = Some(edges[at].target),
                Some((at, Some(true))) => closing.push(at),
                Some((_, Some(false))) => {}
                None => {
                    is_on_path.insert(*object, false);
                    path.pop();
                }
            }
        }
    }
    // Each source has its own, and passes it on to whatever has none.
    let mut kept_by: FxHashMap<_, _> =
        closing.iter().rev().map(|&at| (edges[at].source, at)).collect();
    for &closer in &closing {
        let mut pending = vec![edges[closer].source];
        while let Some(source) = pending.pop() {
            for target in leaving(source).map(|at| edges[at].target) {
                kept_by.entry(target).or_insert_with(|| {
                    pending.push(target);
                    closer
                });
            }
        }
    }
    kept_by
}

#[test]
fn the_reference_back_to_the_oldest_closes_the_cycle_and_keeps_what_hangs_from_it() {
    // 0 is a string that was made first, 1 a parent, 2 its list and 3 a child. 4 is a cycle by itself.
    let pairs = [(1, 2, "children"), (2, 3, "[*]"), (3, 0, "name"), (3, 1, "parent"), (4, 4, "me")];
    let edges =
        pairs.map(|(source, target, label)| GarbageEdge { source, target, label: label.into() });
    let kept_by = closing_edges(&[0, 1, 2, 3, 4], &edges);
    let labels = [0, 1, 2, 3, 4].map(|object| &*edges[kept_by[&object]].label);
    assert_eq!(labels, ["parent", "parent", "parent", "parent", "me"]);
}
