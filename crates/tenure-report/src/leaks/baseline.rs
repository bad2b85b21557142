//! A recording's findings: the holders that were seen to grow.

use tenure_heap::{Accumulation, Graph, Result};

use super::dump_choice::{Asked, Earlier};
use super::dumps::{DumpSeries, NO_HOLDER, is_unheld_growth};
use super::finding::describe;
use super::recording::to_compare;
use super::sites::{classes_of, site_of};
use super::{HolderGains, Leak, Leaks};
use crate::growth::{Growth, LIBRARY_CACHES};

impl Leaks {
    /// Has the dumps that were `asked` rule on the verdict, and name the holders. Returns false, and changes
    /// nothing, if they leave the verdict as it is and other dumps must name the holders.
    pub fn settle(
        &mut self,
        growth: &mut Growth,
        asked: &Asked,
        mut pair: HolderGains,
        third: Option<&Earlier<DumpSeries>>,
    ) -> Result<bool> {
        let suspects = growth.settle(&pair, third);
        if let Some(suspects) = &suspects {
            let others = pair.gains.iter_mut().enumerate().filter(|it| !suspects.contains(&it.0));
            others.for_each(|(_, gain)| *gain = 0);
        } else if !asked.is_warm || growth.released {
            return Ok(false);
        }
        *self = Self::of_growth(growth, self.partial);
        self.compare(growth, &pair).map(|()| true)
    }

    /// Lists the holders that grew.
    pub fn compare(&mut self, growth: &Growth, holders: &HolderGains) -> Result<()> {
        let &HolderGains { baseline, since, ref last, graph, ref found, ref gains, .. } = holders;
        let expected = growth.late_bytes as f64 * 3.0 * since;
        let heap_gain =
            baseline.map_or(expected as u64, |it| last.live_bytes.saturating_sub(it.live_bytes));
        self.is_compared = true;
        self.name_owners(growth, graph, found)?;
        self.peak.iter_mut().try_for_each(|peak| peak.consider(graph, found, last.live_bytes))?;
        let mut grown = Vec::new();
        let late = |gain: u64| (gain as f64 / since / 3.0) as u64;
        let all: u64 = gains.iter().sum();
        // It takes less to be listed than to prove the verdict.
        let least = growth.tolerance(0) / 2;
        for (at, &gain) in gains.iter().enumerate().filter(|it| late(*it.1) >= least) {
            let mut leak = Leak::new(graph, &found[at])?.growing(late(gain), growth);
            let rest = |class: Option<&str>| match baseline.zip(class) {
                Some((baseline, class)) => {
                    let class = graph.about.rules.stable_name(class);
                    late(baseline.gain_elsewhere(last, (at, gain), class))
                }
                None => late(all.max(heap_gain) - gain),
            };
            let (traced, is_users) = holders.sampled[at].place.clone().unzip();
            leak.allocated_at =
                traced.or_else(|| site_of(&leak, &classes_of(graph, &found[at]), growth, rest));
            // A batch that the later dump happens to catch gains more than the heap's trend allows.
            let fit = (gain as f64).min((2.0 * expected).powi(2) / gain as f64);
            let sites = growth.sites.iter().filter(|site| leak.is_fed_by(site));
            let weight = weight(&leak, sites.map(|site| site.is_users).chain(is_users).max());
            grown.push((weight * if expected > 0.0 { fit } else { gain as f64 }, leak));
        }
        grown.retain(|(_, leak)| {
            self.leaks.iter().all(|other| other.fingerprint != leak.fingerprint)
        });
        grown.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Without a holder, the sites are all that is known.
        let is_unheld = growth.late_bytes > 0
            && grown.is_empty()
            && self.leaks.iter().all(|leak| leak.holding.holder.is_none());
        self.leaks.retain(|leak| is_unheld || leak.is_unowned(growth));
        self.leaks.splice(..0, grown.into_iter().map(|(_, leak)| leak));
        self.join_pools(growth, graph, found)?;
        let is_outside =
            growth.pools.iter().any(|it| it.owned && it.growth_bytes > growth.late_bytes / 2);
        self.advice = match baseline {
            _ if !is_unheld || is_outside => growth.advice.map(str::to_owned),
            Some(_) => Some(NO_HOLDER.into()),
            None => Some(format!("Its samples show no one holder to grow. {}", to_compare(growth))),
        };
        let left = heap_gain.saturating_sub(all);
        self.take_out(
            holders.accepted,
            is_unheld_growth(left, last.rest_bytes()) && left >= all / 3,
        );
        Ok(())
    }

    /// Adds the holders that grew between a `pair` from before a shutdown, and that the dump `after` it lacks.
    /// `dump` names the later of the pair.
    pub fn add_released(
        &mut self,
        growth: &Growth,
        (mut pair, dump): (HolderGains, &str),
        after: &DumpSeries,
    ) -> Result<()> {
        for ((gain, left), found) in
            pair.gains.iter_mut().zip(after.sizes_of(&pair.last)).zip(&pair.found)
        {
            *gain = if left < found.retained / 2 { *gain } else { 0 };
        }
        let mut earlier = Self::of_growth(growth, self.partial);
        earlier.compare(growth, &pair)?;
        let is_new = |leak: &Leak| self.leaks.iter().all(|it| it.fingerprint != leak.fingerprint);
        earlier.leaks.retain(|leak| leak.holding.holder.is_some() && is_new(leak));
        if !earlier.leaks.is_empty() {
            self.leaks.retain(|leak| leak.holding.holder.is_some() || leak.pool.is_some());
            self.advice.take_if(|advice| Some(&**advice) != growth.advice);
            self.remainder = None;
        }
        let dated = |leak| Leak { dump: Some(dump.into()), ..leak };
        self.leaks.extend(earlier.leaks.into_iter().map(dated));
        self.accepted.extend(earlier.accepted);
        Ok(())
    }

    /// One cause is one finding, so old class loaders get their metaspace, and threads their stacks.
    pub(super) fn join_pools(
        &mut self,
        growth: &Growth,
        graph: &Graph,
        found: &[Accumulation],
    ) -> Result<()> {
        for &(suspect, pool) in graph.about.rules.pool_owners {
            let is_pool = |leak: &Leak| leak.pool.as_deref() == Some(pool) && leak.count.is_none();
            let Some(at) = self.leaks.iter().position(is_pool) else { continue };
            let name = Some(describe(suspect).0);
            // The pool may be all that was seen to grow.
            let owners = found.iter().filter(|one| one.suspect(graph) == Some(suspect));
            let most = owners.filter(|one| one.count > 1).max_by_key(|one| one.retained);
            if let Some(most) = most.filter(|_| self.leaks.iter().all(|leak| leak.suspect != name))
            {
                self.leaks.push(Leak { by_fit: true, ..Leak::new(graph, most)? });
            }
            let Some(owner) = self.leaks.iter().position(|leak| leak.suspect == name) else {
                continue;
            };
            let outside = self.leaks[at].retained;
            let gain = [at, owner].iter().filter_map(|&at| self.leaks[at].growth_bytes).sum();
            let mut leak = self.leaks[owner].clone();
            (leak.retained, leak.outside_bytes) =
                (leak.retained + outside, leak.outside_bytes + outside);
            self.leaks[at.min(owner)] =
                Leak { pool: Some(pool.into()), ..leak.growing(gain, growth) };
            self.leaks.remove(at.max(owner));
        }
        // What no holder explains goes first if it is the most.
        let most = self.leaks.first().and_then(|leak| leak.growth_bytes);
        self.leaks.sort_by_key(|leak| leak.pool.is_none() || leak.growth_bytes < most);
        Ok(())
    }
}

/// How much a holder's gain counts, by whether its rising site `is_users`. Such a site shows that the gain
/// is no single step, but a library's may be filling a cache.
fn weight(leak: &Leak, is_users: Option<bool>) -> f64 {
    match is_users {
        Some(true) => 3.0,
        Some(false) if (leak.retained as f64) < LIBRARY_CACHES => 1.0,
        None if leak.allocated_at.is_none() => 1.0,
        _ => 2.0,
    }
}

#[test]
fn a_library_s_holder_goes_before_a_slower_one_of_the_user_s_only_if_it_is_too_large_for_a_cache() {
    let rank = |retained, gain: f64, is_users| {
        gain * weight(&Leak { retained, ..Leak::default() }, Some(is_users))
    };
    let users = rank(700_000, 300e3, true);
    assert!(rank(700_000, 500e3, false) < users && users < rank(7_000_000, 500e3, false));
}
