//! The sites whose live bytes keep growing.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tenure_recording::{FrameId, Origin};

use super::live_sizes::Span;
use super::site_sizes::SiteSizes;
use super::trend::Trend;
use crate::recording::CodePosition;
use crate::recording::allocs::SiteTally;
use crate::recording::replay::{Run, SiteId};

const MAX_SITES: usize = 32;
const MAX_FRAMES: usize = 12;

#[derive(Clone, Debug, Serialize, ts_rs::TS)]
pub struct GrowingSite {
    #[serde(flatten)]
    pub position: CodePosition,
    /// The innermost frame in the user's own code, if the site is in a library.
    pub user_frame: Option<CodePosition>,
    /// The class with the most bytes here, and how many of it are live, as far as they are known.
    pub class: Option<String>,
    pub count: Option<u64>,
    /// Its live bytes as late as they are known to have been held, and how much of that is late growth.
    pub held_bytes: u64,
    pub growth_bytes: u64,
    /// The inner end of its heaviest stack, innermost first, without the runtime's own frames.
    pub stack: Vec<CodePosition>,
    /// Its live bytes by class, if they are known.
    #[serde(skip)]
    pub classes: Vec<(String, u64)>,
    /// Most of it went just before the end, as when the function that held it returns.
    #[serde(skip)]
    pub released: bool,
    #[serde(skip)]
    pub survivors: SiteSurvivors,
}

/// A site's objects that are alive at the end, by the sixth of the run in which they were born.
#[derive(Clone, Copy, Debug, Default)]
pub struct SiteSurvivors {
    pub samples: [u64; 6],
    pub bytes: [u64; 6],
    /// Its early objects lasted for a while and have died since, so it is bounded as a cache is.
    pub turns_over: bool,
}

impl SiteSurvivors {
    /// Those that were born in the last third.
    pub fn late_bytes(&self) -> u64 {
        self.bytes[4] + self.bytes[5]
    }
}

#[derive(Clone, Copy)]
pub struct SiteSearch<'a> {
    pub run: &'a Run,
    pub sites: &'a SiteSizes,
    pub all: &'a [SiteTally],
    pub span: Span,
}

impl SiteSearch<'_> {
    /// Where every death is known soon: the sites that rise again and again, in a `heap` that does.
    pub fn by_trend(self, heap: &Trend) -> Vec<GrowingSite> {
        self.largest(|site| {
            let sizes = self.sites.sizes(self.run, site.site, self.span);
            let trend = Trend(&sizes);
            // Growth that the rest of the heap pays for is data changing its form.
            let steady =
                Some(trend.steady_growth()).filter(|&growth| heap.late_rise() >= growth / 2);
            let doubling = (trend.latest() >= heap.latest() / 2).then(|| trend.doubling_growth());
            (steady.max(doubling).unwrap_or(0), trend.latest())
        })
    }

    /// From samples: the sites whose late objects add to their earlier ones, and do not replace them.
    pub fn by_survivors(self) -> Vec<GrowingSite> {
        let survivors = self.survivors();
        let mut found = self.largest(|site| {
            let [start, end] = [4, 6].map(|at| self.sites.at(site.site, self.span.sixth(at)));
            let growth = end.saturating_sub(start);
            let left = survivors.get(&site.site).copied().unwrap_or_default();
            // What was loaded early in the last third has stopped, however large it is.
            let has_stopped = left.samples[4] >= 16 && left.samples[5] < left.samples[4] / 16;
            let adds = growth >= left.late_bytes() / 3 && !left.turns_over && !has_stopped;
            (if adds { growth } else { 0 }, end)
        });
        for site in &mut found {
            let is_here = |id: &SiteId| self.run.catalog.site_position(*id) == site.position;
            let here = survivors.iter().filter(|(id, _)| is_here(id)).map(|(_, &left)| left);
            site.survivors = here.max_by_key(|left| left.bytes).unwrap_or_default();
        }
        found
    }

    pub fn by_size(self) -> Vec<GrowingSite> {
        let survivors = self.survivors();
        let large = self.all.iter().take(MAX_SITES).filter_map(|site| {
            let late = survivors.get(&site.site)?.late_bytes();
            Some(self.describe(site, (late, site.tally.live_bytes)))
        });
        large.collect()
    }

    pub fn survivors(self) -> FxHashMap<SiteId, SiteSurvivors> {
        let mut found = FxHashMap::<_, SiteSurvivors>::default();
        for object in self.run.live() {
            let left = found.entry(self.run.catalog.site(object.stack)).or_default();
            let sixth = (1..6).filter(|&at| self.span.sixth(at) < object.born).count();
            left.samples[sixth] += 1;
            left.bytes[sixth] += object.total_bytes();
        }
        for (&site, left) in &mut found {
            let (died, alive) = (self.sites.outlasted(site), left.samples.iter().sum::<u64>());
            left.turns_over =
                alive >= 8 && died >= (alive / 12).max(4) && left.samples[0] < died / 2;
        }
        found
    }

    /// The late growth of all sites that load code, which ends by itself.
    pub fn loading(self) -> u64 {
        let loading = self.all.iter().filter(|site| self.is_loading(site));
        loading
            .map(|site| Trend(&self.sites.sizes(self.run, site.site, self.span)).late_rise())
            .sum()
    }

    fn is_loading(self, site: &SiteTally) -> bool {
        let (catalog, loaders) = (&self.run.catalog, self.run.capabilities().runtime.loaders);
        let frames = catalog.outwards(site.heaviest).map(|frame| &catalog.frames[frame.index()]);
        frames
            .take_while(|frame| frame.origin == Origin::Runtime)
            .any(|frame| loaders.contains(&&*frame.function))
    }

    /// `measure` gives a site's growth and its size.
    fn largest(self, measure: impl Fn(&SiteTally) -> (u64, u64)) -> Vec<GrowingSite> {
        let measured =
            self.all.iter().filter(|site| !self.is_loading(site)).map(|site| (measure(site), site));
        let mut measured: Vec<_> = measured.filter(|&((growth, _), _)| growth > 0).collect();
        measured.sort_by_key(|&((growth, _), _)| Reverse(growth));
        let least = measured.first().map_or(0, |&((growth, _), _)| growth / 50);
        let large =
            measured.into_iter().take(MAX_SITES).filter(|&((growth, _), _)| growth >= least);
        large.map(|(sizes, site)| self.describe(site, sizes)).collect()
    }

    fn describe(self, site: &SiteTally, (growth_bytes, held_bytes): (u64, u64)) -> GrowingSite {
        let (catalog, released) = (&self.run.catalog, site.tally.live_bytes < held_bytes / 2);
        let live = self.sites.describe(self.run, site);
        // Samples that come without a count come without a class too.
        let is_known = site.tally.is_counted();
        let classes = self.sites.classes(site.site).filter(|_| is_known && !released);
        let is_programs = |frame: &FrameId| catalog.frames[frame.index()].origin != Origin::Runtime;
        let frames = catalog.outwards(site.heaviest).filter(is_programs).take(MAX_FRAMES);
        GrowingSite {
            position: live.row.position,
            user_frame: live.row.user_frame,
            class: is_known.then_some(live.class),
            count: (is_known && !released).then_some(live.class_count),
            held_bytes,
            growth_bytes,
            stack: frames.map(|frame| catalog.position(frame)).collect(),
            classes: classes
                .map(|(class, bytes)| (catalog.classes[class.index()].name.clone(), bytes))
                .collect(),
            released,
            survivors: SiteSurvivors::default(),
        }
    }
}
