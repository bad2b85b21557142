//! Whether a heap keeps growing, and as far as a recording can tell, from where.
//!
//! The live size must still rise through the last third of the run. A VM that reports every death
//! gives that size at every moment, for each site (`dense`). A watched process gives it only after
//! a few major collections (`sparse`). Finding what holds the growth is left to `leaks`.

mod ages;
mod censuses;
mod dense;
mod live_sizes;
mod patterns;
mod pools;
mod site_search;
mod site_sizes;
mod sparse;
mod trend;

pub use ages::Ages;
use censuses::Censuses;
use live_sizes::{Span, Turnover};
pub use pools::GrowingPool;
use serde::Serialize;
pub use site_search::GrowingSite;
use site_search::SiteSearch;
pub use site_sizes::{LiveSite, SiteSizes};
use tenure_recording::Event;

use crate::recording::allocs::SiteTally;
use crate::recording::lifetimes::Curve;
use crate::recording::memory::MemoryHistory;
use crate::recording::replay::{Death, Object, Run};

/// A death may be noticed this long after the collection that caused it.
const DELAY_MS: u64 = 30;

const ALL_WARM_UP: &str =
    "The warm-up takes the whole run. Shorten it, or run the program for longer.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The live size does not keep rising, however large it is.
    Steady,
    /// There is too little evidence.
    #[default]
    Inconclusive,
    /// The live size still rises at the end.
    Growing,
}

#[derive(Debug, Default)]
pub struct Growth {
    pub verdict: Verdict,
    pub advice: Option<&'static str>,
    /// At the start of the last third, if that is known, and at the end.
    pub live_bytes: Vec<u64>,
    /// What the heap and its objects gained in the last third, and how long that was.
    pub late_bytes: u64,
    pub late_ms: u64,
    /// What grew went just before the end, as when the function that held it returns.
    pub released: bool,
    /// The fastest first.
    pub sites: Vec<GrowingSite>,
    pub pools: Vec<GrowingPool>,
    /// The sites with the most live bytes, growing or not. `growth_bytes` is what was born late.
    pub large_sites: Vec<GrowingSite>,
    /// About how many bytes of each class have leaked, if censuses tell.
    pub classes: Option<Vec<(String, u64)>>,
    /// How the runtime's class names are normalised.
    pub rules: tenure_heap::RuntimeRules,
    pub tolerance: Tolerance,
    pub ages: Ages,
}

/// How much a heap may gain in the last third and still be steady.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tolerance {
    bytes: u64,
    per_mille: u64,
}

impl Tolerance {
    pub fn of(self, live_bytes: u64) -> u64 {
        self.bytes.max(live_bytes.saturating_mul(self.per_mille) / 1000)
    }
}

impl Growth {
    /// Whether a moment since which the heap has gained this much can be compared with the end. It
    /// is well before that, and after start-up: the late pace accounts for about all of the gain.
    pub fn is_comparable(&self, gain: u64) -> bool {
        (self.late_bytes / 2..=self.late_bytes.saturating_mul(7) / 2).contains(&gain)
    }

    fn inconclusive(advice: &'static str, live_bytes: Option<u64>) -> Self {
        let live_bytes = live_bytes.into_iter().collect();
        Self { verdict: Verdict::Inconclusive, advice: Some(advice), live_bytes, ..Self::default() }
    }
}

/// What is gathered for the verdict as a recording goes by.
#[derive(Default)]
pub struct GrowthDetector {
    pub sites: SiteSizes,
    censuses: Censuses,
    turnover: Turnover,
    /// The times of the last few measurements of a watched heap, the latest first.
    measured_ms: [u64; 4],
    /// When the warm-up ended, on the recording's clock.
    warm_at: Option<u64>,
    /// About how long a VM spent writing dumps, which its own clock includes.
    dumping_ms: u64,
}

impl GrowthDetector {
    pub fn event(&mut self, run: &Run, event: &Event) {
        match event {
            Event::Census(changes) => {
                self.censuses.add(run.census_ms(run.about.duration_ms), changes)
            }
            Event::Dump { ms, .. } => self.dumping_ms += ms.saturating_sub(run.about.duration_ms),
            Event::Memory(memory) if memory.collected => {
                self.measured_ms.rotate_right(1);
                self.measured_ms[0] = memory.ms;
            }
            _ if run.about.duration_ms >= run.options.warm_up_ms => {
                _ = self.warm_at.get_or_insert(run.now)
            }
            _ => {}
        }
    }

    #[inline]
    pub fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        if !run.capabilities().watched {
            return self.sites.freed(run, object, death.latest);
        }
        let noticed = death.latest.saturating_sub(DELAY_MS).max(object.born);
        let lasted = run.lacks_totals()
            || self.measured_ms.iter().any(|ms| (object.born..noticed).contains(ms));
        // What no measurement found alive may have been garbage from the start.
        self.sites.freed(run, object, if lasted { noticed } else { object.born });
        if lasted {
            self.lasted(object);
            self.sites.note_outlasted(run, object);
            self.turnover.died_bytes.add(noticed, object.total_bytes() as i64);
        }
    }

    fn lasted(&mut self, object: &Object) {
        self.turnover.born_samples.add(object.born, 1);
        self.turnover.born_bytes.add(object.born, object.total_bytes() as i64);
    }

    pub fn judge(
        &mut self,
        run: &Run,
        all: &[SiteTally],
        curve: &Curve,
        memory: Option<&MemoryHistory>,
    ) -> Growth {
        self.sites.count_survivors(run);
        let (warm_up_ms, end_ms) = (run.options.warm_up_ms, run.about.duration_ms);
        if warm_up_ms > 0 && warm_up_ms >= end_ms {
            return Growth::inconclusive(ALL_WARM_UP, None);
        }
        let source = run.capabilities();
        let has_deaths = source.births && !source.births_only;
        if has_deaths && !source.watched {
            let span = Span { start: self.warm_at.unwrap_or(0), end: run.deaths_known_until() };
            let late_ms = (end_ms - warm_up_ms).saturating_sub(self.dumping_ms) / 3;
            let search = SiteSearch { run, sites: &self.sites, all, span };
            let growth = Growth { late_ms, ..dense::judge(search, curve) };
            let sizes =
                curve.points.iter().filter_map(|point| Some((point.time, point.live_bytes?)));
            return self.with_ages(growth, search, &Vec::from_iter(sizes));
        }

        run.live().for_each(|object| self.lasted(object));
        let points = match memory {
            Some(memory) => pools::live_sizes(memory),
            None => self.censuses.totals.clone(),
        };
        let span = Span { start: warm_up_ms, end: end_ms };
        let search = SiteSearch { run, sites: &self.sites, all, span };
        let mut growth =
            sparse::judge(search, points.clone(), memory, has_deaths.then_some(&self.turnover));
        let classes = self.censuses.grown(end_ms, growth.late_bytes).filter(|_| !growth.released);
        let names = run.catalog.classes.iter().map(|class| class.name.clone());
        growth.classes =
            classes.map(|bytes| names.zip(bytes).filter(|class| class.1 > 0).collect());
        self.with_ages(growth, search, &points)
    }

    fn with_ages(&self, growth: Growth, search: SiteSearch, points: &[(u64, u64)]) -> Growth {
        if growth.late_bytes == 0 {
            return growth;
        }
        Growth { ages: Ages::new(search, points, &self.censuses, &growth), ..growth }
    }
}
