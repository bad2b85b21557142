//! Each site's live bytes over time.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::ClassId;

use super::live_sizes::Span;
use crate::recording::allocs::{SiteRow, SiteTally};
use crate::recording::entry;
use crate::recording::replay::{Object, Run, SiteId};
use crate::recording::series::Series;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct LiveSite {
    #[serde(flatten)]
    pub row: SiteRow,
    /// The class with the most bytes here, and how many of it are live.
    pub class: String,
    pub class_count: u64,
    /// The site's live bytes at evenly spaced times, and at the end.
    pub trend: Vec<u64>,
}

#[derive(Default)]
struct Site {
    live: Series<64>,
    /// A majority vote by bytes among the objects that were freed: the class, and its lead.
    freed_class: (ClassId, u64),
    /// The samples that died after living through a major collection.
    outlasted: u64,
}

#[derive(Default)]
pub struct SiteSizes {
    sites: Vec<Site>,
    /// For each class that is live there: its bytes, its count, and which it is.
    live_classes: FxHashMap<SiteId, Vec<(u64, u64, ClassId)>>,
}

impl SiteSizes {
    #[inline]
    pub fn change(&mut self, run: &Run, object: &Object, time: u64, bytes: i64) {
        entry(&mut self.sites, run.catalog.site(object.stack).index()).live.add(time, bytes);
    }

    #[inline]
    pub fn freed(&mut self, run: &Run, object: &Object, died: u64) {
        let (site, bytes) =
            (entry(&mut self.sites, run.catalog.site(object.stack).index()), object.total_bytes());
        site.live.add(died + 1, -(bytes as i64));
        site.freed_class = match site.freed_class {
            (class, lead) if class == object.class => (class, lead.saturating_add(bytes)),
            (class, lead) if lead >= bytes => (class, lead - bytes),
            (_, lead) => (object.class, bytes - lead),
        };
    }

    pub(super) fn note_outlasted(&mut self, run: &Run, object: &Object) {
        entry(&mut self.sites, run.catalog.site(object.stack).index()).outlasted += 1;
    }

    pub(super) fn outlasted(&self, site: SiteId) -> u64 {
        self.sites.get(site.index()).map_or(0, |site| site.outlasted)
    }

    pub fn count_survivors(&mut self, run: &Run) {
        let mut totals = FxHashMap::<_, (u64, u64)>::default();
        for object in run.live() {
            let total = totals.entry((run.catalog.site(object.stack), object.class)).or_default();
            *total = (total.0.saturating_add(object.total_bytes()), total.1 + object.count());
        }
        for ((site, class), (bytes, count)) in totals {
            self.live_classes.entry(site).or_default().push((bytes, count, class));
        }
    }

    pub(super) fn classes(&self, site: SiteId) -> impl Iterator<Item = (ClassId, u64)> {
        self.live_classes.get(&site).into_iter().flatten().map(|&(bytes, _, class)| (class, bytes))
    }

    pub(super) fn at(&self, site: SiteId, time: u64) -> u64 {
        self.sites.get(site.index()).map_or(0, |site| site.live.at(time))
    }

    pub(super) fn sizes(&self, run: &Run, site: SiteId, span: Span) -> Vec<u64> {
        let live = self.sites.get(site.index()).map(|site| site.live.samples(run.now));
        let all = live.unwrap_or_else(|| Site::default().live.samples(run.now)).into_iter();
        all.filter(|(time, _)| (span.start..=span.end).contains(time)).map(|one| one.1).collect()
    }

    pub fn describe(&self, run: &Run, site: &SiteTally) -> LiveSite {
        let freed = self.sites.get(site.site.index()).map(|site| site.freed_class.0);
        let largest = self.live_classes.get(&site.site).and_then(|all| all.iter().copied().max());
        let (_, class_count, class) = largest.unwrap_or((0, 0, freed.unwrap_or_default()));
        LiveSite {
            row: SiteRow::new(run, site),
            class: run.catalog.classes[class.index()].name.clone(),
            class_count,
            trend: self.sizes(run, site.site, Span { start: 0, end: run.now }),
        }
    }
}
