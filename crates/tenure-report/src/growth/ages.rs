//! What a recording can say about how old the parts of its last heap are.

use rustc_hash::FxHashMap;

use super::Growth;
use super::censuses::Censuses;
use super::site_search::{SiteSearch, SiteSurvivors};
use crate::recording::CodePosition;

/// The facts by which a part of a growing heap can be judged alone.
#[derive(Debug, Default)]
pub struct Ages {
    /// What the heap is known to have held early in the run, besides what keeps growing.
    pub settled_bytes: u64,
    /// The sites that gained anything in the last third.
    pub sites: Vec<CodePosition>,
    /// What each class gained since a census near the start of the last third, if there was one.
    pub classes: Option<FxHashMap<String, u64>>,
}

impl Ages {
    /// `points` are times and live sizes.
    pub(super) fn new(
        search: SiteSearch,
        points: &[(u64, u64)],
        censuses: &Censuses,
        growth: &Growth,
    ) -> Self {
        let SiteSearch { run, sites, all, span } = search;
        let size = |site, sixth| sites.at(site, span.sixth(sixth));
        let busy = all.iter().map(|site| site.site).filter(|&site| size(site, 6) > size(site, 4));
        let classes = censuses.gains(growth.late_bytes);
        let classes = classes.filter(|&(gain, _)| growth.is_comparable(gain) && !growth.released);
        Self {
            settled_bytes: settled(search, points, growth),
            sites: busy.map(|site| run.catalog.site_position(site)).collect(),
            classes: classes.map(|(_, gains)| {
                let mut by_name = FxHashMap::<String, u64>::default();
                for (class, gain) in run.catalog.classes.iter().zip(gains) {
                    *by_name.entry(class.name.clone()).or_default() += gain;
                }
                by_name
            }),
        }
    }
}

/// The most that any measurement in the first third leaves, less what had leaked by then.
fn settled(search: SiteSearch, points: &[(u64, u64)], growth: &Growth) -> u64 {
    let (span, samples) = (search.span, leaked_samples(search, growth));
    // What was there at one measurement and gone by a later one was a temporary.
    let mut lasting = points[..points.len().saturating_sub(growth.released.into())].to_vec();
    (1..lasting.len())
        .rev()
        .for_each(|at| lasting[at - 1].1 = lasting[at - 1].1.min(lasting[at].1));

    // At the fastest pace that was kept up later, from the very start.
    let by_pace = |(time, size): (u64, u64)| {
        let later = lasting.iter().filter(|later| later.0 > time + span.end / 6);
        let paces = later.map(|later| (later.1 - size) as f64 / (later.0 - time) as f64);
        paces.reduce(f64::max).map_or(f64::MAX, |pace| pace * time as f64)
    };
    // Samples know when a leak began. A standard deviation keeps chance from making it look settled.
    let by_samples = |time: u64| {
        let born = samples.as_ref()?.iter().filter(|one| one.0 <= time).map(|one| one.1 as f64);
        Some(born.clone().sum::<f64>() + born.map(|bytes| bytes * bytes).sum::<f64>().sqrt())
    };
    let early = lasting.iter().filter(|point| point.0 <= span.sixth(2));
    let left = early.map(|&(time, size)| {
        size.saturating_sub(by_pace((time, size)).min(by_samples(time).unwrap_or(f64::MAX)) as u64)
    });
    left.max().unwrap_or(0)
}

/// The births and bytes of the live samples at the sites that still add some, if they show the growth.
fn leaked_samples(search: SiteSearch, growth: &Growth) -> Option<Vec<(u64, u64)>> {
    let run = search.run;
    if !run.capabilities().watched || growth.pools.iter().any(|pool| pool.owned) {
        return None;
    }
    let mut busy = search.survivors();
    busy.retain(|_, left| left.late_bytes() >= left.bytes.iter().sum::<u64>() / 10);
    let late: u64 = busy.values().map(SiteSurvivors::late_bytes).sum();
    let leaked = run.live().filter(|object| busy.contains_key(&run.catalog.site(object.stack)));
    (late >= growth.late_bytes / 2)
        .then(|| leaked.map(|one| (one.born, one.total_bytes())).collect())
}
