//! What each stack allocated, and how much of that is left.

use std::ops::AddAssign;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tenure_recording::StackId;

use crate::recording::entry;
use crate::recording::replay::{Object, Run, SiteId};

/// An object counts at its last size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ts_rs::TS)]
#[serde(into = "Shown")]
pub struct Tally {
    #[ts(as = "Option<u64>")]
    pub count: u64,
    #[ts(as = "Option<u64>")]
    pub bytes: u64,
    #[ts(as = "Option<u64>")]
    pub live_count: u64,
    #[ts(as = "Option<u64>")]
    pub live_bytes: u64,
    /// Only survivors were seen, so `count` and `bytes` are far too low.
    #[ts(skip)]
    pub lacks_total: bool,
    /// No deaths were seen, so everything counts as live.
    #[ts(skip)]
    pub lacks_live: bool,
}

/// What is not known must not show as a number. A sampling profile has bytes without a count.
#[derive(Serialize)]
pub struct Shown {
    pub count: Option<u64>,
    pub bytes: Option<u64>,
    pub live_count: Option<u64>,
    pub live_bytes: Option<u64>,
}

impl From<Tally> for Shown {
    fn from(tally: Tally) -> Self {
        let (total, live, counted) = (!tally.lacks_total, !tally.lacks_live, tally.is_counted());
        Self {
            count: (total && counted).then_some(tally.count),
            bytes: total.then_some(tally.bytes),
            live_count: (live && counted).then_some(tally.live_count),
            live_bytes: live.then_some(tally.live_bytes),
        }
    }
}

impl AddAssign for Tally {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.live_count = self.live_count.saturating_add(other.live_count);
        self.live_bytes = self.live_bytes.saturating_add(other.live_bytes);
        self.lacks_total |= other.lacks_total;
        self.lacks_live |= other.lacks_live;
    }
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.bytes == 0
    }

    /// Whether the number of objects is known.
    pub fn is_counted(&self) -> bool {
        self.count != 0 || self.bytes == 0
    }

    #[inline]
    fn of(object: &Object, live: bool) -> Self {
        let (count, bytes) = (object.count(), object.total_bytes());
        let (live_count, live_bytes) = if live { (count, bytes) } else { (0, 0) };
        Self { count, bytes, live_count, live_bytes, ..Self::default() }
    }
}

/// Which figure ranks sites and branches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Live,
    Bytes,
    Count,
}

impl Order {
    pub fn figure(self, tally: &Tally) -> u64 {
        match self {
            Self::Live => tally.live_bytes,
            Self::Bytes => tally.bytes,
            Self::Count => tally.count,
        }
    }

    /// Ascending order of this puts the heaviest first.
    pub(crate) fn key(self, tally: &Tally) -> impl Ord + use<> {
        std::cmp::Reverse((self.figure(tally), tally.bytes))
    }
}

/// A site's tally, and the stack that contributes most to it.
pub struct SiteTally {
    pub site: SiteId,
    pub tally: Tally,
    pub heaviest: StackId,
}

#[derive(Default)]
pub struct StackTallies(pub Vec<Tally>);

impl StackTallies {
    #[inline]
    pub fn freed(&mut self, object: &Object) {
        *entry(&mut self.0, object.stack.index()) += Tally::of(object, false);
    }

    /// Adds the survivors, and makes an entry for every stack.
    pub fn finish(&mut self, run: &Run) {
        self.0.resize(run.catalog.stacks.len(), Tally::default());
        run.live().for_each(|object| self.0[object.stack.index()] += Tally::of(&object, true));
        for tally in &mut self.0 {
            (tally.lacks_total, tally.lacks_live) =
                (run.lacks_totals(), run.capabilities().births_only);
        }
    }

    pub fn total(&self) -> Tally {
        let mut total = Tally::default();
        self.0.iter().for_each(|&tally| total += tally);
        total
    }

    /// The stacks that allocated anything.
    pub fn iter(&self) -> impl Iterator<Item = (StackId, Tally)> {
        (0..).map(StackId).zip(self.0.iter().copied()).filter(|(_, tally)| !tally.is_empty())
    }

    /// Heaviest first.
    pub fn by_site(&self, run: &Run, order: Order) -> Vec<SiteTally> {
        let mut sites: Vec<Option<SiteTally>> = Vec::new();
        for (stack, tally) in self.iter() {
            let site = run.catalog.site(stack);
            let nothing = SiteTally { site, tally: Tally::default(), heaviest: stack };
            let sum = entry(&mut sites, site.index()).get_or_insert(nothing);
            sum.tally += tally;
            if order.key(&tally) < order.key(&self.0[sum.heaviest.index()]) {
                sum.heaviest = stack;
            }
        }
        sites.into_iter().flatten().sorted_by_key(|site| order.key(&site.tally)).collect()
    }
}
