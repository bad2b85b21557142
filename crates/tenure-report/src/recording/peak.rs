//! What a program held when it held the most.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use super::CodePosition;
use super::allocs::SiteTally;
use super::memory::MemoryHistory;
use super::replay::Run;
use crate::growth::SiteSizes;

const MAX_ROWS: usize = 5;
/// One part in this many of a peak explains nothing.
const MIN_PARTS: u64 = 50;

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct PeakSize {
    /// The most that any major collection left alive, with what those objects own outside the heap.
    pub bytes: u64,
    pub time_ms: u64,
    /// Where the sampled objects that were alive then had been allocated, largest first.
    pub sites: Vec<PeakSite>,
    pub packages: Vec<PeakPackage>,
}

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct PeakSite {
    #[serde(flatten)]
    pub position: CodePosition,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct PeakPackage {
    pub name: String,
    pub bytes: u64,
}

impl PeakSize {
    pub(crate) fn new(
        run: &Run,
        sites: &SiteSizes,
        all: &[SiteTally],
        memory: &MemoryHistory,
    ) -> Option<Self> {
        let top = memory.live.iter().max_by_key(|point| memory.owned_bytes(point))?;
        let catalog = &run.catalog;
        let sizes =
            all.iter().filter_map(|it| Some((it.site, sites.live_around(it.site, top.work_ms)?)));
        let least = memory.owned_bytes(top) / MIN_PARTS;
        let sizes = Vec::from_iter(sizes.sorted_by_key(|&(site, bytes)| (Reverse(bytes), site)));
        let packages = sizes.iter().map(|&(site, bytes)| (catalog.package(site), bytes));
        let packages = packages.into_grouping_map().sum().into_iter();
        let packages = packages.sorted_by_key(|&(name, bytes)| (Reverse(bytes), name));
        let site = |&(site, bytes): &_| PeakSite { position: catalog.site_position(site), bytes };
        let package = |(name, bytes): (&str, u64)| PeakPackage { name: name.into(), bytes };
        Some(Self {
            bytes: memory.owned_bytes(top),
            time_ms: top.time_ms,
            sites: sizes.iter().filter(|it| it.1 > least).take(MAX_ROWS).map(site).collect(),
            packages: packages.filter(|it| it.1 > least).take(MAX_ROWS).map(package).collect(),
        })
    }
}
