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
    pub freed_class: (ClassId, u64),
    /// The bytes and the count of each class that is live there.
    pub classes: FxHashMap<ClassId, (u64, u64)>,
    /// The live bytes from the last half of the work, by stack. A start-up may have used the site too.
    late_stacks: FxHashMap<StackId, u64>,
}

#[derive(Default)]
pub struct SiteSizes(Vec<Site>);

impl SiteSizes {
    #[inline]
    pub(super) fn site(&mut self, run: &Run, object: &Object) -> &mut Site {
        entry(&mut self.0, run.catalog.site(object.stack).index())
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

    /// Counts the survivors. Each of `all` can be looked up from then on.
    pub(super) fn finish(&mut self, run: &Run, all: &[SiteTally]) {
        all.iter().for_each(|it| _ = entry(&mut self.0, it.site.index()));
        let middle = run.work() / 2;
        for object in run.live() {
            let (site, bytes) = (self.site(run, &object), object.total_bytes());
            let total = site.classes.entry(object.class).or_default();
            *total = (total.0.saturating_add(bytes), total.1 + object.count());
            if run.work_at(object.born) > middle {
                *site.late_stacks.entry(object.stack).or_default() += bytes;
            }
        }
    }

    pub(super) fn of(&self, site: &SiteTally) -> &Site {
        &self.0[site.site.index()]
    }

    pub(super) fn late_stack(&self, site: &SiteTally) -> StackId {
        let stacks = self.of(site).late_stacks.iter();
        stacks.max_by_key(|it| (it.1, it.0.0)).map_or(site.heaviest, |it| *it.0)
    }

    pub(crate) fn live_around(&self, site: SiteId, work: u64) -> Option<u64> {
        Some(self.0.get(site.index())?.history.live.around(work))
    }

    pub fn describe(&self, run: &Run, site: &SiteTally) -> LiveSite {
        let Site { history, freed_class, classes, .. } = self.of(site);
        let largest = classes.iter().map(|(class, total)| (*total, *class)).max();
        let ((_, class_count), class) = largest.unwrap_or(((0, 0), freed_class.0));
        let class = run.catalog.classes[class.index()].name.clone();
        let trend = history.live.samples(run.work()).into_iter().map(|it| it.1).collect();
        LiveSite { row: SiteRow::new(run, site), class, class_count, trend }
    }
}
