//! Each site's live bytes over time, and the one that leaks.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{ClassId, Origin};

use super::growth::Course;
use crate::recording::allocs::{SiteRow, SiteTally};
use crate::recording::replay::{Object, Run, SiteId};
use crate::recording::series::Series;
use crate::recording::{Place, entry};

/// A leak has grown by this much, and by a fiftieth of the heap.
const LEAST_GROWTH: u64 = 16_000;
const FINDING_FRAMES: usize = 12;

/// The site whose live bytes grew most, among those that keep growing.
#[derive(Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub site: LiveSite,
    /// The site's live bytes, and the heap's, as late as they are known to have been held.
    pub held_bytes: u64,
    pub heap_bytes: u64,
    /// How much of that is late growth.
    pub growth_bytes: u64,
    /// Most of it went just before the end, as when the function that held it returns.
    pub released: bool,
    /// The inner end of its heaviest stack, innermost first.
    pub stack: Vec<Place>,
}

#[derive(Debug, Serialize)]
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
}

#[derive(Default)]
pub struct Sites {
    sites: Vec<Site>,
    /// The class with the most live bytes: those bytes, its count, and which it is.
    live_classes: FxHashMap<SiteId, (u64, u64, ClassId)>,
}

impl Sites {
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

    pub fn count_survivors(&mut self, run: &Run) {
        let mut totals = FxHashMap::<_, (u64, u64)>::default();
        for object in run.live() {
            let total = totals.entry((run.catalog.site(object.stack), object.class)).or_default();
            *total = (total.0.saturating_add(object.total_bytes()), total.1 + object.count());
        }
        for ((site, class), (bytes, count)) in totals {
            let best = self.live_classes.entry(site).or_insert((bytes, count, class));
            *best = (bytes, count, class).max(*best);
        }
    }

    /// Up to `until`.
    fn trend(&self, run: &Run, site: SiteId, until: u64) -> Vec<u64> {
        let live = self.sites.get(site.index()).map(|site| site.live.clone()).unwrap_or_default();
        live.samples(run.now)
            .into_iter()
            .filter(|&(time, _)| time <= until)
            .map(|(_, bytes)| bytes)
            .collect()
    }

    pub fn describe(&self, run: &Run, site: &SiteTally) -> LiveSite {
        let freed = self
            .sites
            .get(site.site.index())
            .map_or_else(ClassId::default, |site| site.freed_class.0);
        let (_, class_count, class) =
            self.live_classes.get(&site.site).copied().unwrap_or((0, 0, freed));
        LiveSite {
            row: SiteRow::new(run, site),
            class: run.catalog.classes[class.index()].name.clone(),
            class_count,
            trend: self.trend(run, site.site, run.now),
        }
    }

    /// `heap` is the live size up to `until`, after which deaths are not known.
    pub fn finding(
        &self,
        run: &Run,
        all: &[SiteTally],
        heap: &[u64],
        until: u64,
    ) -> Option<Finding> {
        let heap = Course(heap);
        let growths = all.iter().filter(|site| !is_loading(run, site)).map(|site| {
            let trend = self.trend(run, site.site, until);
            let course = Course(&trend);
            // Growth that the rest of the heap pays for is data changing its form.
            let steady =
                Some(course.steady_growth()).filter(|&growth| heap.late_rise() >= growth / 2);
            let doubling = (course.latest() >= heap.latest() / 2).then(|| course.doubling_growth());
            (steady.max(doubling).unwrap_or(0), course.latest(), site)
        });
        let (growth_bytes, held_bytes, site) =
            growths.min_by_key(|&(growth, ..)| Reverse(growth))?;
        let frames = run.catalog.outwards(site.heaviest).take(FINDING_FRAMES);
        (growth_bytes >= LEAST_GROWTH.max(heap.latest() / 50)).then(|| Finding {
            site: self.describe(run, site),
            held_bytes,
            heap_bytes: heap.latest().max(held_bytes),
            growth_bytes,
            released: site.tally.live_bytes < held_bytes / 2,
            stack: frames.map(|frame| run.catalog.place(frame)).collect(),
        })
    }
}

/// Loading one module after another is growth, but it ends by itself.
fn is_loading(run: &Run, site: &SiteTally) -> bool {
    let frames =
        run.catalog.outwards(site.heaviest).map(|frame| &run.catalog.frames[frame.index()]);
    frames
        .take_while(|frame| frame.origin == Origin::Runtime)
        .any(|frame| frame.function == "require")
}
