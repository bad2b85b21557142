//! The sites whose live bytes keep growing.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;
use tenure_recording::{ClassId, FrameId, Origin};

use super::history::Span;
use super::late_part;
use super::site_sizes::{Site, SiteSizes};
use super::steps::{rhythm, rises, since};
use super::trend::{Point, Trend, before_shutdown};
use crate::recording::CodePosition;
use crate::recording::allocs::SiteTally;
use crate::recording::replay::Run;

/// Fewer may fall anywhere by chance.
pub const MIN_SAMPLES: f64 = 16.0;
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
    /// The least that it can be, if it is estimated from samples.
    #[serde(skip)]
    pub least_growth_bytes: u64,
    /// The inner end of its heaviest late stack, innermost first, without the runtime's own frames.
    pub stack: Vec<CodePosition>,
    /// Its live bytes by class, if they are known.
    #[serde(skip)]
    pub classes: Vec<(String, u64)>,
    #[serde(skip)]
    pub is_users: bool,
}

#[derive(Clone, Copy)]
pub struct SiteSearch<'a> {
    pub run: &'a Run,
    pub sites: &'a SiteSizes,
    pub all: &'a [SiteTally],
    pub span: Span,
    /// What a sample usually stands for, or 0 if every object is seen.
    pub sample_bytes: f64,
}

impl<'a> SiteSearch<'a> {
    pub fn until(self, share: f64) -> Self {
        Self { span: Span { end: self.span.work(share), ..self.span }, ..self }
    }

    /// The fastest first.
    pub fn growing(self) -> Vec<GrowingSite> {
        let measure = |site: &'a SiteTally| {
            let (history, points) = (&self.sites.of(site).history, self.points(site));
            let (all, held) = (Trend::of(&points, self.sample_bytes / 2.0), points.last()?.1);
            let old = history.ages(self.span, &points, self.sample_bytes);
            // What a sample says of sizes between two collections is a guess, which ages must bear out.
            let is_exact = self.sample_bytes == 0.0;
            let trend = if is_exact && all.low > 0.0 { all } else { all.with_age(old) };
            let trend = Some(trend).filter(|it| it.low > 0.0 && old.high > 0.0);
            let pace = trend.or_else(|| rhythm(&points).filter(|_| is_exact))?.best;
            Some(((late_part(pace.min(held * 3.0)), held as u64), trend.is_some(), site))
        };
        let rising = |it: &&SiteTally| !self.is_loading(it) && self.has_risen(it, 0.25);
        let found = self.all.iter().filter(rising).filter_map(measure);
        let found = Vec::from_iter(found.sorted_by_key(|it| Reverse(it.0.0)).take(MAX_SITES));
        // A table that is copied beside a greater leak most likely holds that.
        let least = |is_even: bool| (found[0].0.0 / if is_even { 50 } else { 1 }).max(1);
        let large = found.iter().filter(|it| it.0.0 >= least(it.1));
        large.map(|&(sizes, _, site)| self.describe(site, sizes)).collect()
    }

    pub fn by_size(self) -> impl Iterator<Item = GrowingSite> {
        let large = self.all.iter().take(MAX_SITES).filter(|site| site.tally.live_bytes > 0);
        large.map(move |it| self.describe(it, (0, it.tally.live_bytes)))
    }

    /// Whether it has gained anything for good after this share of the work.
    pub fn has_risen(self, site: &SiteTally, share: f64) -> bool {
        since(&rises(&self.points(site)), share) > 0.0
    }

    pub fn points(self, site: &SiteTally) -> Vec<Point> {
        before_shutdown(&self.sizes(site), 0.0).to_vec()
    }

    pub fn sizes(self, site: &SiteTally) -> Vec<Point> {
        self.span.points(self.sites.of(site).history.live.samples(self.run.work()))
    }

    pub fn is_loading(self, site: &SiteTally) -> bool {
        let (catalog, loaders) = (&self.run.catalog, self.run.capabilities().runtime.loaders);
        let frames = catalog.outwards(self.sites.late_stack(site));
        let frames = frames.map(|frame| &catalog.frames[frame.index()]);
        frames
            .take_while(|it| it.origin == Origin::Runtime)
            .any(|it| loaders.contains(&&*it.function))
    }

    fn describe(self, site: &SiteTally, (growth_bytes, held_bytes): (u64, u64)) -> GrowingSite {
        let (catalog, released) = (&self.run.catalog, site.tally.live_bytes < held_bytes / 2);
        let (live, stack) = (self.sites.describe(self.run, site), self.sites.late_stack(site));
        // Samples that come without a count come without a class too.
        let is_known = site.tally.is_counted();
        let Site { classes, freed_class, .. } = self.sites.of(site);
        let classes = classes.iter().filter(|_| is_known && !released);
        let name = |class: &ClassId| catalog.classes[class.index()].name.clone();
        let is_programs = |frame: &FrameId| catalog.frames[frame.index()].origin != Origin::Runtime;
        let frames = catalog.outwards(stack).filter(is_programs).take(MAX_FRAMES);
        // A pace rests on the samples of the last half. This is three deviations below their count.
        let samples = held_bytes.min(growth_bytes / 2 * 3) as f64 / self.sample_bytes;
        let surely = (1.0 - 1.5 / samples.sqrt()).max(0.0).powi(2);
        GrowingSite {
            least_growth_bytes: (growth_bytes as f64 * surely) as u64,
            position: live.row.position,
            user_frame: catalog.user_frame(stack),
            class: is_known.then(|| if released { name(&freed_class.0) } else { live.class }),
            count: (is_known && !released).then_some(live.class_count),
            held_bytes,
            growth_bytes,
            stack: frames.map(|frame| catalog.position(frame)).collect(),
            classes: classes.map(|(class, total)| (name(class), total.0)).collect(),
            is_users: site.site.frame().is_some_and(|frame| catalog.is_users(frame)),
        }
    }
}
