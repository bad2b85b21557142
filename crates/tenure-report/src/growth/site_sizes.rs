//! Each site's live bytes over the work clock.

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{ClassId, StackId};

use super::history::History;
use crate::recording::allocs::{SiteRow, SiteTally};
use crate::recording::entry;
use crate::recording::replay::{Object, Run, SiteId};

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct LiveSite {
    #[serde(flatten)]
    pub row: SiteRow,
    /// The class with the most bytes here, and how many of it are live.
    pub class: String,
    pub class_count: u64,
    /// The site's live bytes at even steps of the program's work, and at the end.
    pub trend: Vec<u64>,
}

#[derive(Default)]
pub(super) struct Site {
    pub history: History<64>,
    /// A majority vote by bytes among the objects that were freed: the class, and its lead.
    freed_class: (ClassId, u64),
}

#[derive(Default)]
pub struct SiteSizes {
    sites: Vec<Site>,
    /// For each class that is live there: its bytes, its count, and which it is.
    live_classes: FxHashMap<SiteId, Vec<(u64, u64, ClassId)>>,
    /// The live bytes from the last half of the work, by stack. A start-up may have used the site too.
    late_stacks: FxHashMap<SiteId, FxHashMap<StackId, u64>>,
}

impl SiteSizes {
    #[inline]
    pub(super) fn site(&mut self, run: &Run, object: &Object) -> &mut Site {
        entry(&mut self.sites, run.catalog.site(object.stack).index())
    }

    #[inline]
    pub(super) fn vote(&mut self, run: &Run, object: &Object) {
        let (site, bytes) = (self.site(run, object), object.total_bytes());
        site.freed_class = match site.freed_class {
            (class, lead) if class == object.class => (class, lead.saturating_add(bytes)),
            (class, lead) if lead >= bytes => (class, lead - bytes),
            (_, lead) => (object.class, bytes - lead),
        };
    }

    pub(super) fn count_survivors(&mut self, run: &Run) {
        let (mut totals, middle) = (FxHashMap::<_, (u64, u64)>::default(), run.work() / 2);
        for object in run.live() {
            let total = totals.entry((run.catalog.site(object.stack), object.class)).or_default();
            *total = (total.0.saturating_add(object.total_bytes()), total.1 + object.count());
            if run.work_at(object.born) > middle {
                let stacks = self.late_stacks.entry(run.catalog.site(object.stack)).or_default();
                *stacks.entry(object.stack).or_default() += object.total_bytes();
            }
        }
        for ((site, class), (bytes, count)) in totals {
            self.live_classes.entry(site).or_default().push((bytes, count, class));
        }
    }

    pub(super) fn late_stack(&self, site: &SiteTally) -> StackId {
        let stacks = self.late_stacks.get(&site.site).into_iter().flatten();
        stacks.max_by_key(|it| (it.1, it.0.0)).map_or(site.heaviest, |it| *it.0)
    }

    pub(super) fn classes(&self, site: SiteId) -> impl Iterator<Item = (ClassId, u64)> {
        self.live_classes.get(&site).into_iter().flatten().map(|&(bytes, _, class)| (class, bytes))
    }

    pub(super) fn history(&self, site: SiteId) -> Option<&History<64>> {
        self.sites.get(site.index()).map(|site| &site.history)
    }

    pub(crate) fn live_around(&self, site: SiteId, work: u64) -> Option<u64> {
        Some(self.history(site)?.live.around(work))
    }

    pub(super) fn freed_class(&self, site: SiteId) -> ClassId {
        self.sites.get(site.index()).map(|site| site.freed_class.0).unwrap_or_default()
    }

    pub fn describe(&self, run: &Run, site: &SiteTally) -> LiveSite {
        let largest = self.live_classes.get(&site.site).and_then(|all| all.iter().copied().max());
        let (_, class_count, class) = largest.unwrap_or((0, 0, self.freed_class(site.site)));
        let live = self.history(site.site).cloned().unwrap_or_default().live;
        LiveSite {
            row: SiteRow::new(run, site),
            class: run.catalog.classes[class.index()].name.clone(),
            class_count,
            trend: live.samples(run.work()).into_iter().map(|(_, bytes)| bytes).collect(),
        }
    }
}
