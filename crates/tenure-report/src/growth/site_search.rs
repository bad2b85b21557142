//! The sites whose live bytes keep growing.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_recording::{FrameId, Origin, StackId};

use super::history::Span;
use super::late_part;
use super::site_sizes::SiteSizes;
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
    /// It is a container that is copied whenever it is full.
    #[serde(skip)]
    pub doubles: bool,
    #[serde(skip)]
    pub is_users: bool,
}

#[derive(Clone, Copy)]
pub struct SiteSearch<'a> {
    pub run: &'a Run,
    pub sites: &'a SiteSizes,
    pub all: &'a [SiteTally],
    /// All that is judged, and the part of that in which to look.
    pub whole: Span,
    pub span: Span,
    /// What a sample usually stands for, or 0 if every object is seen.
    pub sample_bytes: f64,
}

impl SiteSearch<'_> {
    pub fn until(self, share: f64) -> Self {
        Self { span: Span { end: self.whole.work(share), ..self.whole }, ..self }
    }

    /// The fastest first, in a heap of this size.
    pub fn growing(self, heap_bytes: f64) -> Vec<GrowingSite> {
        let measure = |site: &SiteTally| {
            let (history, points) = (self.sites.history(site.site)?, self.points(site));
            let (error, held) = (self.sample_bytes / 2.0, points.last()?.1);
            let fall = (held - site.tally.live_bytes as f64).max(0.0);
            let (all, old) = (
                Trend::of(&points, error),
                history.ages(self.span, &points, fall, self.sample_bytes),
            );
            // What a sample says of sizes between two collections is a guess, which ages must bear out.
            let trend =
                if self.sample_bytes == 0.0 && all.low > 0.0 { all } else { all.with_age(old) };
            let step = last_doubling(&points)
                .filter(|_| self.sample_bytes == 0.0 && 2.0 * held >= heap_bytes);
            let rate = Some(trend.best).filter(|_| trend.low > 0.0 && old.high > 0.0);
            Some((late_part(rate.or(step)?.min(held * 3.0)), held as u64, step.is_some()))
        };
        let candidates = self
            .all
            .iter()
            .filter(|site| !self.is_loading(site.heaviest) && self.rise(site, 0.25) > 0.0);
        let mut found: Vec<_> =
            candidates.filter_map(|site| Some((measure(site)?, site))).collect();
        found.sort_by_key(|&((growth, ..), _)| Reverse(growth));
        let least = found.first().map_or(0, |&((growth, ..), _)| growth / 50).max(1);
        let large = found.into_iter().take(MAX_SITES).filter(|&((growth, ..), _)| growth >= least);
        large.map(|(sizes, site)| self.describe(site, sizes)).collect()
    }

    /// With what each gained in the last third.
    pub fn by_size(self) -> Vec<GrowingSite> {
        let sizes = |site| (self.rise(site, 2.0 / 3.0) as u64, site.tally.live_bytes, false);
        let large = self.all.iter().take(MAX_SITES).filter(|site| site.tally.live_bytes > 0);
        large.map(|site| self.describe(site, sizes(site))).collect()
    }

    /// The late pace of all sites that load code, which ends by itself.
    pub fn loading(self) -> f64 {
        let loading = self.all.iter().filter(|site| self.is_loading(site.heaviest));
        loading.map(|site| Trend::of(&self.points(site), 0.0).best.max(0.0)).sum()
    }

    /// What it has gained since this share of the work.
    pub fn rise(self, site: &SiteTally, since: f64) -> f64 {
        let points = self.points(site);
        let late = points.iter().filter(|point| point.0 >= since).map(|point| point.1);
        let last = points.last().map_or(0.0, |last| last.1);
        late.reduce(f64::min).map_or(0.0, |least| last - least)
    }

    /// Until any shutdown.
    fn points(self, site: &SiteTally) -> Vec<Point> {
        let history = self.sites.history(site.site);
        let samples = history.map(|it| it.live.samples(self.run.work())).unwrap_or_default();
        before_shutdown(&self.span.points(samples), 0.0).to_vec()
    }

    pub fn is_loading(self, stack: StackId) -> bool {
        let (catalog, loaders) = (&self.run.catalog, self.run.capabilities().runtime.loaders);
        let frames = catalog.outwards(stack).map(|frame| &catalog.frames[frame.index()]);
        frames
            .take_while(|frame| frame.origin == Origin::Runtime)
            .any(|frame| loaders.contains(&&*frame.function))
    }

    fn describe(self, site: &SiteTally, sizes: (u64, u64, bool)) -> GrowingSite {
        let (growth_bytes, held_bytes, doubles) = sizes;
        let (catalog, released) = (&self.run.catalog, site.tally.live_bytes < held_bytes / 2);
        let (live, stack) = (self.sites.describe(self.run, site), self.sites.late_stack(site));
        // Samples that come without a count come without a class too.
        let is_known = site.tally.is_counted();
        let classes = self.sites.classes(site.site).filter(|_| is_known && !released);
        let freed = released.then(|| &catalog.classes[self.sites.freed_class(site.site).index()]);
        let is_programs = |frame: &FrameId| catalog.frames[frame.index()].origin != Origin::Runtime;
        let frames = catalog.outwards(stack).filter(is_programs).take(MAX_FRAMES);
        // A pace rests on the samples of the last half. This is three deviations below their count.
        let samples = held_bytes.min(growth_bytes / 2 * 3) as f64 / self.sample_bytes;
        let surely = (1.0 - 1.5 / samples.sqrt()).max(0.0).powi(2);
        GrowingSite {
            least_growth_bytes: (growth_bytes as f64 * surely) as u64,
            position: live.row.position,
            user_frame: catalog.user_frame(stack),
            class: is_known.then(|| freed.map_or(live.class, |it| it.name.clone())),
            count: (is_known && !released).then_some(live.class_count),
            held_bytes,
            growth_bytes,
            stack: frames.map(|frame| catalog.position(frame)).collect(),
            classes: classes.map(|(at, n)| (catalog.classes[at.index()].name.clone(), n)).collect(),
            doubles,
            is_users: site.site.frame().is_some_and(|frame| catalog.is_users(frame)),
        }
    }
}

/// The pace of a container that doubles as it fills. One that fills evenly doubles at twice the work
/// of its last doubling, so its size may stand still for half of the run, and show no trend.
fn last_doubling(points: &[Point]) -> Option<f64> {
    let steps = points.windows(2).filter(|pair| pair[1].1 >= 1.8 * pair[0].1.max(1.0));
    let [.., _, before, last] = Vec::from_iter(steps)[..] else { return None };
    let (at, cell) = (last[1].0, last[1].0 - last[0].0);
    let is_due = at + cell >= 0.5 && (at - 2.0 * before[1].0).abs() <= 2.0 * cell + at / 8.0;
    (is_due && points.is_sorted_by_key(|point| point.1)).then(|| (last[1].1 - last[0].1) / at)
}
