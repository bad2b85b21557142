//! Tells which of a dump's accumulations are the growth that a recording saw.
//!
//! The largest need not be: a program may hold a large steady structure beside a small leak. So the
//! recording says how many bytes have leaked, and of which classes if it knows, and the
//! accumulations that best account for those are chosen.

use rustc_hash::FxHashMap;
use tenure_heap::{Accumulation, Graph};

use crate::recording::verdict::Growth;

/// Something that grows at a steady pace is three times its last third. This allows for a pace
/// that slows, and still sets aside what its site made once and for all.
const MOST_THIRDS: u64 = 4;

/// Bytes, and those of them whose class is known.
#[derive(Default)]
pub struct Profile {
    bytes: f64,
    classes: FxHashMap<String, f64>,
}

impl Profile {
    pub fn of(graph: &Graph, found: &Accumulation) -> Self {
        let mut profile =
            Self { bytes: (found.retained + found.outside_bytes) as f64, ..Self::default() };
        for (&class, total) in &found.classes {
            profile.add(&graph.classes[class as usize].name, total.bytes as f64);
        }
        profile
    }

    /// What has leaked by the end of the run.
    pub fn expected(growth: &Growth) -> Self {
        let mut profile = Self::default();
        let leaked = |held: u64, late: u64| held.min(late.saturating_mul(MOST_THIRDS)) as f64;
        for site in &growth.sites {
            let bytes = leaked(site.held_bytes, site.growth_bytes);
            profile.bytes += bytes;
            for (class, part) in site.classes.iter().filter(|_| growth.classes.is_none()) {
                profile.add(class, *part as f64 * bytes / site.held_bytes.max(1) as f64);
            }
        }
        growth
            .classes
            .iter()
            .flatten()
            .for_each(|(class, bytes)| profile.add(class, *bytes as f64));
        let owned = growth.pools.iter().filter(|pool| pool.owned);
        profile.bytes += owned.map(|pool| leaked(pool.held_bytes, pool.growth_bytes)).sum::<f64>();
        // Samples may be too few to add up to it.
        if profile.bytes < 1.5 * growth.late_bytes as f64 {
            profile.bytes = 3.0 * growth.late_bytes as f64;
        }
        profile
    }

    fn add(&mut self, class: &str, bytes: f64) {
        // Which shapes of plain objects get a name differs from dump to dump.
        let name = if class.starts_with('{') { "Object" } else { class.trim_matches(['(', ')']) };
        *self.classes.entry(name.to_owned()).or_default() += bytes;
    }

    /// How many of these bytes `other` could be, and what share of it that is.
    fn overlap(&self, other: &Self) -> (f64, f64) {
        let by_size = self.bytes.min(other.bytes) / other.bytes.max(1.0);
        let common = |(class, bytes): (&String, &f64)| {
            bytes.min(self.classes.get(class).copied().unwrap_or(0.0))
        };
        let by_class = other.classes.iter().map(common).sum::<f64>()
            / other.classes.values().sum::<f64>().max(1.0);
        let share =
            if self.classes.is_empty() { by_size } else { by_size.min(0.1 * by_size + by_class) };
        (share * other.bytes, share)
    }

    /// The positions of those among `found` that account for these bytes, and how many each does.
    pub fn explain(mut self, found: Vec<Self>) -> Vec<(usize, f64)> {
        let (whole, mut left): (_, Vec<_>) = (self.bytes, found.into_iter().enumerate().collect());
        let mut chosen: Vec<(usize, f64)> = Vec::new();
        loop {
            let fits = left.iter().map(|(_, one)| self.overlap(one)).enumerate();
            let score = |&(_, (bytes, share)): &(usize, (f64, f64))| bytes * share;
            let Some((at, (bytes, share))) = fits.max_by(|a, b| score(a).total_cmp(&score(b)))
            else {
                break;
            };
            // The best guess is better than none, but each further one must be nearly all leak.
            let (least_bytes, least_share) =
                if chosen.is_empty() { (0.15, 0.05) } else { (0.08, 0.6) };
            if bytes < whole * least_bytes || share < least_share {
                break;
            }
            let (position, one) = left.remove(at);
            chosen.push((position, bytes));
            self.bytes -= bytes;
            for (class, taken) in &one.classes {
                self.classes
                    .entry(class.clone())
                    .and_modify(|left| *left = (*left - taken).max(0.0));
            }
        }
        chosen
    }
}
