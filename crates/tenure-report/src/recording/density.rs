//! Birth against death: how many objects fall in each cell of a grid.

use serde::Serialize;
use tenure_recording::Event;

use super::lifetimes::{Lifetimes, LifetimesAnalysis};
use super::replay::{Death, Object, Run};
use super::{Analysis, entry};

/// The run takes from half of these to all of them, since a step doubles when they run out.
const STEPS: usize = 256;
/// Rows for each doubling of a lifetime. 64 doublings then fit the same grid.
const ROWS_A_DOUBLING: u32 = 4;

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Mortality {
    #[serde(flatten)]
    pub lifetimes: Lifetimes,
    /// Null without times of death.
    pub density: Option<Density>,
}

/// A cell is a column, a row, a count and bytes. Column `n` has the births from `n` steps on.
/// A bracketed death counts at its later bound.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Density {
    /// Both are on the recording's clock.
    pub step: u64,
    pub end: u64,
    /// Row `n` has the deaths from `n` steps on.
    pub deaths: Vec<[u64; 4]>,
    /// Row `n` has the objects for which 4 × log2(lifetime + 1) rounds down to `n`.
    pub lifetimes: Vec<[u64; 4]>,
    /// What is alive at the end, all in row 0.
    pub alive: Vec<[u64; 4]>,
}

/// Counts and bytes, column after column.
struct Grid(Vec<[u64; 2]>);

impl Default for Grid {
    fn default() -> Self {
        Self(vec![[0; 2]; STEPS * STEPS])
    }
}

impl Grid {
    #[inline]
    fn add(&mut self, column: u64, row: u64, [count, bytes]: [u64; 2]) {
        let cell = &mut self.0[column as usize * STEPS + row as usize];
        *cell = [cell[0].saturating_add(count), cell[1].saturating_add(bytes)];
    }

    fn cells(&self) -> impl Iterator<Item = [u64; 4]> {
        let used = (0..).zip(&self.0).filter(|(_, cell)| cell[0] != 0);
        used.map(|(at, &[count, bytes])| [at / STEPS as u64, at % STEPS as u64, count, bytes])
    }

    /// Merges columns in pairs, and rows in runs of `rows`.
    fn coarsen(&mut self, rows: u64) {
        for [column, row, count, bytes] in std::mem::take(self).cells() {
            self.add(column / 2, row / rows, [count, bytes]);
        }
    }
}

/// The filter keeps the density to the matching sites.
#[derive(Default)]
pub struct MortalityAnalysis {
    lifetimes: LifetimesAnalysis,
    admitted_sites: Vec<Option<bool>>,
    deaths: Grid,
    ages: Grid,
    /// A step is two to this power.
    shift: u32,
}

impl MortalityAnalysis {
    #[inline]
    fn reach(&mut self, time: u64) {
        while time >> self.shift >= STEPS as u64 {
            self.deaths.coarsen(2);
            self.ages.coarsen(1);
            self.shift += 1;
        }
    }

    /// Its count and bytes, if it passes the filter.
    #[inline]
    fn weigh(&mut self, run: &Run, object: &Object) -> Option<[u64; 2]> {
        let (site, selection) = (run.catalog.site(object.stack), &run.options.selection);
        let is_admitted = selection.filter.is_none()
            || *entry(&mut self.admitted_sites, site.index())
                .get_or_insert_with(|| run.catalog.site_position(site).is_in(selection));
        is_admitted.then(|| [object.count().max(1), object.total_bytes()])
    }
}

impl Analysis for MortalityAnalysis {
    type Report = Mortality;
    const NEEDS_CURVE: bool = true;

    fn event(&mut self, _: &Run, event: &Event) {
        // A frame may be described late.
        if let Event::Frame(..) = event {
            self.admitted_sites.clear();
        }
    }

    #[inline]
    fn freed(&mut self, run: &Run, object: &Object, death: Death) {
        self.lifetimes.freed(run, object, death);
        let Some(weight) = self.weigh(run, object) else { return };
        self.reach(death.latest);
        let (column, age) = (object.born >> self.shift, death.latest - object.born);
        let row = ((age as f64 + 1.0).log2() * f64::from(ROWS_A_DOUBLING)) as u64;
        self.deaths.add(column, death.latest >> self.shift, weight);
        self.ages.add(column, row.min(STEPS as u64 - 1), weight);
    }

    fn finish(mut self, run: &Run) -> Mortality {
        self.reach(run.now);
        let mut alive = Grid::default();
        for object in run.live() {
            if let Some(weight) = self.weigh(run, &object) {
                alive.add(object.born >> self.shift, 0, weight);
            }
        }
        let density = run.capabilities().timing.map(|_| Density {
            step: 1 << self.shift,
            end: run.now,
            deaths: self.deaths.cells().collect(),
            lifetimes: self.ages.cells().collect(),
            alive: alive.cells().collect(),
        });
        Mortality { lifetimes: self.lifetimes.finish(run), density }
    }
}
