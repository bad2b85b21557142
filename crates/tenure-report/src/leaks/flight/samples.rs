//! Old-object samples by holder, or else by site and class, and what their ages say.
//!
//! A leak has survivors from every period of the work. A bounded cache has mostly recent ones, and
//! start-up only early ones.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use tenure_formats::{OldSample, OldSamples};
use tenure_heap::{Accumulation, Node, Result};

use crate::class_names::short_name;
use crate::leaks::Leak;
use crate::leaks::finding::commonest_site;
use crate::leaks::fingerprint::fingerprint;
use crate::recording::memory::Sizes;

/// The share of the work that is start-up, as for sizes.
const STARTED: f64 = 0.2;
const PERIODS: usize = 3;

pub struct Group {
    /// Its count and size are those of the samples themselves.
    pub leak: Leak,
    /// How many were born after start-up.
    pub late: usize,
    /// The share of the work that was done when the first was.
    pub oldest: f64,
    pub ages: Ages,
    /// How many were born after start-up and before the last period.
    settled: usize,
}

/// The JVM's sampler favours early objects, so a leak need not show in every period.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ages {
    /// One period has them all, or the first has none, or the last has most.
    Uneven,
    Lasting,
    /// Every period has some.
    All,
}

pub struct SampleAges<'a> {
    old: &'a OldSamples,
    /// The share of the work that was done at each birth. Those since the last collection have none,
    /// since they are not old.
    births: HashMap<Node, f64>,
}

impl<'a> SampleAges<'a> {
    pub fn new(old: &'a OldSamples, sizes: &[Sizes], warm_up_ms: u64) -> Self {
        let collected = sizes.last().map_or(0, |last| last.time_ms).min(old.time_ms);
        let (start, end) = (work_at(sizes, warm_up_ms), work_at(sizes, collected));
        let share = |ms| (work_at(sizes, ms) - start) / (end - start).max(1.0);
        let aged = old.samples.iter().filter(|sample| sample.born_ms < collected);
        Self { old, births: aged.map(|sample| (sample.node, share(sample.born_ms))).collect() }
    }

    /// How many that were born after start-up have outlived a collection, and are not known to be alive.
    pub fn dead(&self) -> usize {
        let dead = self.old.samples.iter().filter(|sample| !sample.is_live);
        dead.filter(|sample| self.period(sample.node).is_some()).count()
    }

    /// Of the samples that are alive. The likeliest leak is first.
    pub fn groups(&self) -> Result<Vec<Group>> {
        let graph = &self.old.graph;
        let live = self.old.samples.iter().filter(|sample| sample.is_live);
        let mut groups = Vec::new();
        if self.old.has_paths {
            let paths = Vec::from_iter(live.map(|sample| &sample.path[..]));
            for found in Accumulation::of_samples(graph, &paths)? {
                groups.push(self.group(Leak::new(graph, &found)?, &found.samples));
            }
        } else {
            let mut alike = BTreeMap::<_, Vec<_>>::new();
            for &OldSample { node, .. } in live {
                let key = (graph.details.sites(&[node])?.pop(), &*graph.class(node).name);
                alike.entry(key).or_default().push(node);
            }
            for ((site, class), nodes) in alike {
                let function = site.map(|site| site.function).unwrap_or_default();
                let leak = Leak {
                    fingerprint: fingerprint(&[&function, graph.about.rules.stable_name(class)]),
                    class: Some(class.into()),
                    short_class: short_name(class),
                    count: Some(nodes.len() as u64),
                    retained: nodes.iter().map(|&node| graph.sizes.get(node)).sum(),
                    allocated_at: commonest_site(graph, &nodes)?,
                    ..Leak::default()
                };
                groups.push(self.group(leak, &nodes));
            }
        }
        groups.sort_by_key(|it| Reverse((it.ages, it.settled, it.leak.samples)));
        Ok(groups)
    }

    fn group(&self, leak: Leak, nodes: &[Node]) -> Group {
        let mut counts = [0; PERIODS];
        nodes.iter().filter_map(|&node| self.period(node)).for_each(|period| counts[period] += 1);
        let late = counts.iter().sum();
        let births = nodes.iter().filter_map(|node| self.births.get(node));
        Group {
            leak: Leak { samples: Some(nodes.len() as u64), ..leak },
            late,
            oldest: births.fold(1.0, |oldest, &birth| birth.clamp(0.0, oldest)),
            ages: match counts {
                [first, .., last] if first == 0 || first == late || 2 * last > late => Ages::Uneven,
                _ if counts.contains(&0) => Ages::Lasting,
                _ => Ages::All,
            },
            settled: late - counts[PERIODS - 1],
        }
    }

    fn period(&self, node: Node) -> Option<usize> {
        let share = (self.births.get(&node)? - STARTED) / (1.0 - STARTED);
        (share >= 0.0).then_some(((share * PERIODS as f64) as usize).min(PERIODS - 1))
    }
}

fn work_at(sizes: &[Sizes], ms: u64) -> f64 {
    let point = |at: &Sizes| (at.time_ms as f64, at.work_ms as f64);
    let next = sizes.partition_point(|at| at.time_ms < ms);
    let from = next.checked_sub(1).map_or((0.0, 0.0), |at| point(&sizes[at]));
    let to = sizes.get(next).map_or(from, point);
    from.1 + (to.1 - from.1) * (ms as f64 - from.0) / (to.0 - from.0).max(1.0)
}
