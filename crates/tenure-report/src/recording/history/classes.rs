//! The heap by class over time: from censuses, or where those are few from the objects' lives.

use std::cmp::Reverse;

use serde::Serialize;
use tenure_recording::ClassTotal;

use super::clock::WallClock;
use crate::Selection;
use crate::recording::class_totals::ClassTotals;
use crate::recording::entry;
use crate::recording::replay::{Object, Run};
use crate::recording::series::Series;
use crate::words::SizeBasis;

/// More bands than this cannot be told apart by colour.
const MAX_BANDS: usize = 7;
/// A band that never reaches this part of the widest would be thinner than a pixel.
const MAX_BAND_RATIO: u64 = 200;
/// Fewer than this make no curve.
const MIN_CENSUSES: usize = 8;

/// Each list of bytes has a figure for each time.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct ByClass {
    pub basis: SizeBasis,
    pub times_ms: Vec<f64>,
    /// Those with the highest peaks, ranked by their last figure.
    pub classes: Vec<Band>,
    pub other_bytes: Vec<u64>,
}

#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Band {
    pub name: String,
    pub library: Option<String>,
    pub bytes: Vec<u64>,
}

#[derive(Default)]
pub struct Classes {
    totals: ClassTotals,
    lives: Vec<Option<Series<256>>>,
}

impl Classes {
    pub fn census(&mut self, run: &Run, changes: &[ClassTotal]) {
        self.totals.census(run.census_ms(WallClock::now(run)), changes);
    }

    /// Only at the end of its life is an object's class final.
    #[inline]
    pub fn lived(&mut self, object: &Object, died: Option<u64>) {
        let series = entry(&mut self.lives, object.class.index()).get_or_insert_default();
        let bytes = object.total_bytes() as i64;
        series.add(object.born, bytes);
        died.into_iter().for_each(|died| series.add(died + 1, -bytes));
    }

    pub fn finish(mut self, run: &Run, clock: &WallClock) -> ByClass {
        run.live().for_each(|object| self.lived(&object, None));
        let (censuses, counted) = self.totals.finish(run, &Selection::default());
        // Samples that come without a class all have the same one.
        let has_lives = run.capabilities().timing.is_some()
            && WallClock::can_tell(run)
            && self.lives.iter().flatten().count() > 1;
        let (basis, mut times, mut classes);
        if has_lives && censuses.len() < MIN_CENSUSES {
            (basis, times, classes) = (SizeBasis::Objects, Vec::new(), Vec::new());
            for (class, series) in run.catalog.classes.iter().zip(self.lives) {
                let Some(series) = series else { continue };
                let bytes;
                (times, bytes) = series.samples(run.now).into_iter().unzip();
                let (name, library) = (class.name.clone(), class.library.clone());
                classes.push(Band { name, library, bytes });
            }
        } else {
            let bands = counted.into_iter();
            let bands =
                bands.map(|one| Band { name: one.name, library: one.library, bytes: one.bytes });
            (basis, classes) = (SizeBasis::Censuses, bands.collect());
            times = censuses.iter().map(|census| census.end_ms).collect();
        }

        classes.sort_by_cached_key(|class| Reverse(class.bytes.iter().copied().max()));
        let peaks: Vec<_> = classes.iter().filter_map(|class| class.bytes.iter().max()).collect();
        let visible = peaks.iter().take_while(|&&&peak| peak >= peaks[0] / MAX_BAND_RATIO).count();
        let others = classes.split_off(visible.min(MAX_BANDS));
        // What lasts is drawn at the bottom, where garbage cannot shake it.
        classes.sort_by_key(|class| Reverse(class.bytes.last().copied()));
        let sum = |at| others.iter().fold(0u64, |sum, class| sum.saturating_add(class.bytes[at]));
        ByClass {
            basis,
            other_bytes: (0..times.len()).map(sum).collect(),
            times_ms: times.into_iter().map(|time| clock.ms(run, time)).collect(),
            classes,
        }
    }
}
