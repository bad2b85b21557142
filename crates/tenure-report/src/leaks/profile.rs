//! Tells which of a dump's accumulations are the growth that a recording saw.
//!
//! The largest need not be: a program may hold a large steady structure beside a small leak. So the
//! recording says how many bytes have leaked, and of which classes if it knows, and the
//! accumulations that best account for those are chosen.

use rustc_hash::FxHashMap;
use tenure_heap::{Accumulation, Graph, RuntimeRules};

use crate::growth::{GrowingSite, Growth};

/// Something that grows at a steady pace is three times its last third. This allows for a pace
/// that slows, and still sets aside what its site made once and for all.
const MAX_THIRDS: u64 = 4;

/// How much of `held` belongs to growth that added `late` in the last third.
pub fn leaked(held: u64, late: u64) -> u64 {
    held.min(late.saturating_mul(MAX_THIRDS))
}

/// Bytes, and those of them whose class is known.
#[derive(Default)]
pub struct SizeProfile {
    bytes: f64,
    classes: FxHashMap<String, f64>,
    /// Where samples have no class, a constructor's name still tells one: whether each function's
    /// live bytes grow.
    constructors: FxHashMap<String, bool>,
    /// An earlier dump had as many.
    is_unchanged: bool,
    /// It is one table, which grows only when it is copied.
    is_lone: bool,
}

impl SizeProfile {
    pub fn of(graph: &Graph, found: &Accumulation, earlier_bytes: u64) -> Self {
        let bytes = found.retained + found.outside_bytes;
        let is_unchanged = bytes <= earlier_bytes + earlier_bytes / 100;
        let is_lone = found.classes.values().map(|total| total.count).sum::<u64>() == 1;
        let mut profile = Self { bytes: bytes as f64, is_unchanged, is_lone, ..Self::default() };
        for (&class, total) in &found.classes {
            let name = &graph.classes[class as usize].name;
            profile.add(graph.about.rules.common_name(name), total.bytes as f64);
        }
        profile
    }

    /// What has leaked by the end of the run.
    pub fn expected(growth: &Growth, rules: &RuntimeRules) -> Self {
        let steady = growth.large_sites.iter().filter(|site| site.held_bytes >= growth.late_bytes);
        let sites =
            steady.map(|site| (site, false)).chain(growth.sites.iter().map(|site| (site, true)));
        let classless = sites.filter(|(site, _)| site.class.is_none());
        let constructors =
            classless.map(|(site, grows)| (site.position.function.clone(), grows)).collect();
        let mut profile = Self { constructors, ..Self::default() };
        let leaked = |held, late| leaked(held, late) as f64;
        let counted = growth.class_gains.as_ref();
        for site in &growth.sites {
            let bytes = leaked(site.held_bytes, site.growth_bytes);
            profile.bytes += bytes;
            // The classes of a site that is mostly steady say little about its growth.
            let tells = counted.is_none() && bytes >= site.held_bytes as f64 / 2.0;
            for (class, part) in site.classes.iter().filter(|_| tells) {
                profile.add(
                    rules.common_name(class),
                    *part as f64 * bytes / site.held_bytes.max(1) as f64,
                );
            }
        }
        let all_gains = counted.map_or(0, |gains| gains.values().sum()).max(1);
        let scale = leaked(u64::MAX, growth.late_bytes) / all_gains as f64;
        for (class, &gain) in counted.into_iter().flatten().filter(|class| *class.1 > 0) {
            profile.add(rules.common_name(class), gain as f64 * scale);
        }
        let owned = growth.pools.iter().filter(|pool| pool.owned);
        profile.bytes += owned.map(|pool| leaked(pool.held_bytes, pool.growth_bytes)).sum::<f64>();
        // Samples may be too few to add up to it. Where they are many, and not of chosen classes,
        // the rest is a slow start-up.
        let is_sure = |site: &GrowingSite| site.least_growth_bytes > site.growth_bytes / 3;
        let sampled: u64 = growth.large_sites.iter().map(|site| site.held_bytes).sum();
        let are_of_all = growth.live_bytes.is_some_and(|live| sampled > live / 4);
        let has_many = counted.is_none() && are_of_all && growth.sites.first().is_some_and(is_sure);
        if profile.bytes < 1.5 * growth.late_bytes as f64 && !has_many {
            profile.bytes = 3.0 * growth.late_bytes as f64;
        }
        // Where only chosen classes were traced, they are a clue and not the whole.
        if profile.classes.values().sum::<f64>() < profile.bytes / 4.0 {
            profile.constructors.extend(profile.classes.drain().map(|(class, _)| (class, true)));
        }
        profile
    }

    fn add(&mut self, class: &str, bytes: f64) {
        *self.classes.entry(class.to_owned()).or_default() += bytes;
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

    /// More than 1 if its objects come from a constructor that grows, and less if it seems steady.
    fn likelihood(&self, other: &Self) -> f64 {
        let classes = other.classes.iter().filter(|class| *class.1 >= other.bytes / 500.0);
        match classes.filter_map(|(class, _)| self.constructors.get(class)).max() {
            _ if other.is_unchanged => 0.1,
            Some(true) => 2.0,
            Some(false) => 0.5,
            None if other.is_lone => 0.5,
            None => 1.0,
        }
    }

    fn score(&self, other: &Self) -> f64 {
        let (bytes, share) = self.overlap(other);
        bytes * share * self.likelihood(other)
    }

    pub fn explain(mut self, found: Vec<Self>) -> Explanation {
        let (whole, mut left): (_, Vec<_>) = (self.bytes, found.into_iter().enumerate().collect());
        let scores: Vec<_> = left.iter().map(|(_, one)| self.score(one)).collect();
        let mut chosen: Vec<(usize, f64)> = Vec::new();
        while let Some(at) = (0..left.len())
            .max_by(|&a, &b| self.score(&left[a].1).total_cmp(&self.score(&left[b].1)))
        {
            let (bytes, share) = self.overlap(&left[at].1);
            // The best guess is better than none, but each further one must be nearly all leak.
            // Without classes, anything small fits what an estimate has left over.
            let (least_bytes, least_share) = match (chosen.is_empty(), self.classes.is_empty()) {
                (true, _) => (0.15, 0.05),
                (false, true) => (0.2, 0.6),
                (false, false) => (0.08, 0.6),
            };
            if bytes < whole * least_bytes || share < least_share {
                break;
            }
            let (position, one) = left.remove(at);
            if one.is_unchanged && !chosen.is_empty() {
                continue;
            }
            chosen.push((position, bytes));
            self.bytes -= bytes;
            for (class, taken) in &one.classes {
                self.classes
                    .entry(class.clone())
                    .and_modify(|left| *left = (*left - taken).max(0.0));
            }
        }
        let rival = chosen.first().and_then(|&(best, _)| {
            let others = scores.iter().enumerate().filter(|&(at, _)| at != best);
            others.map(|(at, score)| (at, score / scores[best])).max_by(|a, b| a.1.total_cmp(&b.1))
        });
        Explanation { chosen, rival }
    }
}

pub struct Explanation {
    /// The positions of the accumulations that account for the growth, and how many bytes each does.
    pub chosen: Vec<(usize, f64)>,
    /// The next best to the first of them, and how well it fits in comparison.
    pub rival: Option<(usize, f64)>,
}

#[test]
fn many_objects_fit_a_growth_better_than_one_table_of_about_their_size() {
    let profile = |bytes, is_lone| SizeProfile { bytes, is_lone, ..SizeProfile::default() };
    let best = |found| profile(1.9e6, false).explain(found).chosen[0].0;
    assert_eq!(best(vec![profile(1.8e6, true), profile(1.5e6, false)]), 1);
    assert_eq!(best(vec![profile(1.8e6, true), profile(0.4e6, false)]), 0);
}
