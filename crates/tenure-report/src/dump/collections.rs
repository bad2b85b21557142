//! Empty and mostly empty collections, by class.

use serde::Serialize;
use tenure_heap::{CollectionWaste, Graph, Result, Workspace};

use super::strings::{Owner, common_owners};

/// Finding holders takes scans of the graph, which less than this part of the heap does not earn.
const NOTABLE: u64 = 100;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct CollectionRow {
    pub class: String,
    pub empty: u64,
    /// Under a quarter full.
    pub mostly_empty: u64,
    /// All that the empty ones retain, and the free slots of the others.
    pub wasted_bytes: u64,
    /// Those among them that may instead hold small integers, which V8 omits.
    pub unproven: u64,
    /// Their part of `wasted_bytes`.
    pub unproven_bytes: u64,
    /// Whether the waste, and its unproven part alone, are a hundredth of the heap.
    pub notable: bool,
    pub unproven_notable: bool,
    /// Only for a notable class.
    pub holders: Vec<Owner>,
}

pub(super) fn rows(
    workspace: &Workspace,
    graph: &Graph,
    found: &[CollectionWaste],
    heap_bytes: u64,
) -> Result<Vec<CollectionRow>> {
    let notable = found.iter().take_while(|waste| waste.bytes() >= heap_bytes / NOTABLE);
    let samples: Vec<_> = notable.map(|waste| &*waste.samples).collect();
    let mut holders = common_owners(workspace, graph, &samples)?.into_iter();
    let row = |waste: &CollectionWaste| CollectionRow {
        class: graph.classes[waste.class as usize].name.clone(),
        empty: waste.empty.count,
        mostly_empty: waste.sparse.count,
        wasted_bytes: waste.bytes(),
        unproven: waste.unproven.count,
        unproven_bytes: waste.unproven.bytes,
        notable: waste.bytes() >= heap_bytes / NOTABLE,
        unproven_notable: waste.unproven.bytes >= (heap_bytes / NOTABLE).max(1),
        holders: holders.next().unwrap_or_default(),
    };
    Ok(found.iter().map(row).collect())
}
