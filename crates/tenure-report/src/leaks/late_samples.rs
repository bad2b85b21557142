//! What each holder has gained, from one dump and the sampled objects that the recording locates in it.
//!
//! A large JVM cannot pause for a baseline, but its samples have dates. What a site has gained since
//! start-up is credited to the oldest of its survivors from that time, since what only replaces
//! something else is young. A holder's gain is the credit of the samples in it, scaled to its true size.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use tenure_heap::{Accumulation, Field, Graph, Node, Result};
use tenure_recording::{Origin, StackId};

use super::Allocation;
use super::summary::MAX_CALLERS;
use crate::growth::{Growth, SiteSizes, median, rhythm};
use crate::recording::memory::MemoryHistory;
use crate::recording::replay::{Object, Run, SiteId};
use crate::words::SiteBasis;

/// The shares of the work between which start-up is taken to end.
const STARTED: [f64; 2] = [0.2, 0.7];
/// A later collection may be the last.
const ENDING: f64 = 0.9;
/// A field where so many samples were due does not lack them by chance.
const MIN_EXPECTED: f64 = 8.0;

/// Those that are in the last dump.
#[derive(Debug, Default)]
pub struct LateSamples {
    dump: String,
    /// The share of the work over which gains are measured.
    pub(super) since: f64,
    sample_bytes: f64,
    /// They stand for most of the heap, which those of an attached one may not.
    are_of_all: bool,
    /// The heap rises in steps, and another is due.
    has_rhythm: bool,
    samples: Vec<Sample>,
    places: FxHashMap<StackId, Place>,
}

#[derive(Debug)]
struct Sample {
    address: u64,
    stack: StackId,
    site: SiteId,
    /// The bytes that it stands for.
    weight: f64,
    /// The half of the work after start-up in which it was born, if either.
    half: Option<usize>,
    /// It was born in the middle third of that work, and stands for no older one.
    is_midway: bool,
    /// Its part of what its site gained, in each half of that work.
    credit: [f64; 2],
    /// The bytes that it stands for and that only replaced others, or if it is older, that others replaced.
    replaced: f64,
}

/// Where a sample was allocated, and whether that is in the user's own code.
pub(super) type Place = (Allocation, bool);

impl LateSamples {
    /// `addresses` are by the objects' ids.
    pub fn new(
        run: &Run,
        addresses: &FxHashMap<u64, u64>,
        (sizes, memory): (&SiteSizes, Option<&MemoryHistory>),
        growth: &Growth,
    ) -> Self {
        let Some(dump) = run.about.dumps.last().filter(|_| !addresses.is_empty()) else {
            return Self::default();
        };
        let (catalog, span) = (&run.catalog, growth.span);
        let since = (1.0 - growth.recurrence.started.clamp(STARTED[0], STARTED[1])) * 7.0 / 8.0;
        let born = |it: &Object| run.work_at(it.born);
        let collections = memory.iter().flat_map(|all| &all.live).map(|it| it.work_ms);
        let collections = Vec::from_iter(collections.filter(|&work| span.share(work) < ENDING));
        let moments = [since, since / 2.0].map(|before| {
            let moment = span.work(1.0 - before);
            (moment, nearest(&collections, moment, span.work(since / 7.0) - span.start))
        });

        let midway = span.work(1.0 - since * 2.0 / 3.0)..span.work(1.0 - since / 3.0);

        let (mut samples, mut places) = (Vec::new(), FxHashMap::default());
        for (site, live) in run.live_by_id().into_group_map_by(|it| catalog.site(it.stack)) {
            let sums = live.iter().scan(0.0, |sum, it| {
                *sum += it.total_bytes() as f64;
                Some(*sum)
            });
            let sums = Vec::from_iter([0.0].into_iter().chain(sums));
            let survivors = |work| sums[live.partition_point(|it| born(it) <= work)];
            // Only a collection shows what was alive then and has died since.
            let gone = |&work: &u64| {
                (sizes.live_around(site, work).unwrap_or(0) as f64 - survivors(work)).max(0.0)
            };
            let [first, middle] = moments.each_ref().map(|(moment, near)| {
                // One of them may have come while something was being replaced.
                survivors(*moment) + median(near.iter().map(gone))
            });
            let rises = [middle - first, survivors(u64::MAX) - middle];
            let early = survivors(moments[1].0) - survivors(moments[0].0);
            // Others may have taken the place of what a site has lost, so its older survivors bear their share.
            let loss = rises.map(|rise| (rise / survivors(u64::MAX)).clamp(-1.0, 0.0));
            let mut left =
                Rises::new([0, 1].map(|at| rises[at] - loss[at] * survivors(moments[0].0)), early);
            for object in live {
                let half = moments.iter().rposition(|it| born(&object) > it.0);
                let weight = object.total_bytes() as f64;
                let credit = match half {
                    Some(half) => left.credit(weight, half == 1),
                    None => loss.map(|share| share * weight),
                };
                let Some(&address) = addresses.get(&object.id) else { continue };
                let (stack, gain) = (object.stack, credit[0] + credit[1]);
                let replaced = half.map_or(-gain, |_| weight - gain.max(0.0));
                let is_midway = midway.contains(&born(&object)) && !left.is_replaced;
                samples.push(Sample {
                    address,
                    stack,
                    site,
                    weight,
                    half,
                    is_midway,
                    credit,
                    replaced,
                });
                if half.is_some() {
                    places.entry(stack).or_insert_with(|| place(run, stack));
                }
            }
        }
        let are_of_all = samples.iter().map(|it| it.weight).sum::<f64>() > growth.held.1 / 2.0;
        let (dump, sample_bytes) = (dump.clone(), growth.sample_bytes);
        let has_rhythm = rhythm(&growth.sizes).is_some();
        Self { dump, since, sample_bytes, are_of_all, has_rhythm, samples, places }
    }

    /// What the heap gains over all of the work, at the pace of the second half. An earlier step, as when a
    /// table is loaded, tilts the trend of its sizes but not this.
    pub(super) fn late_pace(&self) -> f64 {
        let gain: f64 = self.samples.iter().map(|it| it.credit[1]).sum();
        if self.has_rhythm { f64::INFINITY } else { 2.0 * gain.max(0.0) / self.since }
    }

    pub fn are_in(&self, dump: &str) -> bool {
        self.dump == dump && self.samples.iter().any(|it| it.half.is_some())
    }

    /// `None` if most are missing, as with a collector whose references are no plain addresses.
    pub(super) fn locate(&self, graph: &Graph) -> Result<Option<Located<'_>>> {
        let addresses = Vec::from_iter(self.samples.iter().map(|it| it.address));
        let nodes = graph.details.find_all(&addresses)?.into_iter().zip(&self.samples);
        let nodes = FxHashMap::from_iter(nodes.filter_map(|(node, it)| Some((node?, it))));
        Ok((2 * nodes.len() > self.samples.len()).then_some(Located { all: self, nodes }))
    }
}

/// What a site gained in each half, and has yet to be credited to its survivors, the oldest first.
struct Rises {
    left: [f64; 2],
    /// A queue or a cache has lost its survivors from the first half, and the later ones stand for them.
    is_replaced: bool,
}

impl Rises {
    /// The first half has `early` bytes of survivors.
    fn new(left: [f64; 2], early: f64) -> Self {
        Self { left, is_replaced: early < left[0].abs() / 2.0 }
    }

    /// A fall counts too, or the chance rises of a cache's many sites would add up.
    fn credit(&mut self, weight: f64, is_of_second_half: bool) -> [f64; 2] {
        let half = usize::from(is_of_second_half && (!self.is_replaced || self.left[0] == 0.0));
        let mut credit = [0.0; 2];
        credit[half] = self.left[half].clamp(-weight, weight);
        self.left[half] -= credit[half];
        credit
    }
}

/// Those of the `times` that are within `reach` of a moment, or else the nearest.
fn nearest(times: &[u64], moment: u64, reach: u64) -> Vec<u64> {
    let reach = times.iter().map(|it| it.abs_diff(moment)).min().unwrap_or(0).max(reach);
    times.iter().copied().filter(|it| it.abs_diff(moment) <= reach).collect()
}

fn place(run: &Run, stack: StackId) -> Place {
    let (catalog, site) = (&run.catalog, run.catalog.site(stack));
    let (position, user_frame) = (catalog.site_position(site), catalog.user_frame(stack));
    let is_users = site.frame().is_some_and(|frame| catalog.is_users(frame));
    let frames = catalog.outwards(stack).skip_while(|&frame| Some(frame) != site.frame()).skip(1);
    let frames = frames.filter(|frame| catalog.frames[frame.index()].origin != Origin::Runtime);
    let callers = frames.take(MAX_CALLERS * usize::from(user_frame.is_none()));
    let callers = callers.map(|frame| catalog.position(frame)).collect();
    (Allocation { position, user_frame, callers, basis: SiteBasis::Exact }, is_users)
}

/// The samples, by their nodes in a dump.
pub(super) struct Located<'a> {
    all: &'a LateSamples,
    nodes: FxHashMap<Node, &'a Sample>,
}

/// What its samples say of one holder.
#[derive(Clone, Default)]
pub(super) struct SampledGain {
    /// Over all of the work, at its pace. It is 0 if that could be chance.
    pub pace: f64,
    /// The same, or 0 if all that is new in it is young. Only this can prove a leak.
    pub lasting_pace: Option<f64>,
    /// The same, however unevenly it came.
    pub mean_pace: f64,
    /// The site that adds most.
    pub place: Option<Place>,
}

impl SampledGain {
    /// Whether the site that adds most is in the user's code.
    pub fn is_users(&self) -> bool {
        self.place.as_ref().is_some_and(|(_, is_users)| *is_users)
    }
}

impl Located<'_> {
    pub fn contains(&self, node: Node) -> bool {
        self.nodes.contains_key(&node)
    }

    /// For accumulations in which the samples are marked.
    pub fn gains(&self, found: &[Accumulation]) -> Vec<SampledGain> {
        found.iter().map(|one| self.of(&one.marked, one.retained + one.outside_bytes)).collect()
    }

    /// The fields that have all that the one `at` this position has gained. If its objects were
    /// multiplying, each field would have its share.
    pub fn grown_fields(&self, fields: &[Field], at: usize) -> Vec<usize> {
        let gain = |at: usize| self.gain(&fields[at].marked);
        let (whole, inner) = (gain(at), fields[at].inner.clone());
        let share = |it: usize| whole * fields[it].bytes as f64 / fields[at].bytes.max(1) as f64;
        let is_still = |it: usize| {
            let is_telling = share(it) >= MIN_EXPECTED * self.all.sample_bytes;
            fields[it].is_named && is_telling && gain(it) < share(it) / 4.0
        };
        let is_uneven = inner.clone().any(is_still);
        let within = |it: usize| match self.grown_fields(fields, it) {
            none if none.is_empty() && is_uneven && gain(it) > share(it) => {
                // A collection's own fields lead on to its table.
                let table = |&outer: &usize| {
                    let is_one = |it: &Field| it.is_named && it.owners == fields[outer].owners;
                    let mut inner = fields[outer].inner.clone().filter(|&it| is_one(&fields[it]));
                    inner.find(|&it| gain(it) > gain(outer) / 4.0 * 3.0)
                };
                Vec::from_iter(std::iter::successors(Some(it), table).last())
            }
            deeper => deeper,
        };
        inner.filter(|&it| gain(it) > 0.0).flat_map(within).collect()
    }

    fn gain(&self, marked: &[Node]) -> f64 {
        self.even_and_whole_gain(marked)[0]
    }

    /// Of the `marked` objects. Each is 0 if it could be chance.
    fn even_and_whole_gain(&self, marked: &[Node]) -> [f64; 2] {
        let samples = || marked.iter().map(|node| self.nodes[node]);
        let [early, late] = [0, 1].map(|half| samples().map(|it| it.credit[half]).sum::<f64>());
        // A step or a batch is all in one half, or else where they meet.
        let outer = samples().filter(|it| !it.is_midway).flat_map(|it| it.credit).sum::<f64>();
        let even = (early + late).min(4.0 * early.min(late).min(outer));
        let gains = [even, early + late];
        // Three deviations of the difference between the samples that came and those that went. If many
        // went, then by chance the gain's own samples came in their place too.
        let replaced: f64 = samples().map(|it| it.replaced).sum();
        let drawn = 2.0 * replaced + (early + late).clamp(0.0, 2.0 * replaced);
        let chance = 3.0 * (drawn * self.all.sample_bytes).sqrt();
        gains.map(|gain| if gain > chance { gain } else { 0.0 })
    }

    /// They are in a holder of this many `bytes`.
    fn of(&self, marked: &[Node], bytes: u64) -> SampledGain {
        let credit = |all: &[&Sample]| all.iter().flat_map(|it| it.credit).sum::<f64>() as i64;
        let samples = || marked.iter().map(|node| self.nodes[node]);
        let in_code = samples().filter(|it| it.half.is_some() && it.site.frame().is_some());
        let sites = in_code.into_group_map_by(|it| it.site);
        let best = sites.into_iter().max_by_key(|(site, all)| (credit(all), *site));
        let best = best.filter(|(_, all)| credit(all) > 0).map(|(_, all)| all);
        let stacks = best.into_iter().flatten().counts_by(|it| it.stack);
        let stack = stacks.into_iter().max_by_key(|&(stack, count)| (count, stack.0));
        let place = stack.map(|(stack, _)| self.all.places[&stack].clone());
        // A few samples tell the share that is new far better than the size. What is more than chance
        // can explain was there before any were taken.
        let (bytes, sampled) = (bytes as f64, samples().map(|it| it.weight).sum::<f64>());
        let is_all = bytes - sampled < 3.0 * (bytes * self.all.sample_bytes).sqrt();
        let scale = if is_all && self.all.are_of_all { bytes / sampled.max(1.0) } else { 1.0 };
        let gains = self.even_and_whole_gain(marked);
        let [pace, mean_pace] = gains.map(|gain| (scale * gain).min(bytes) / self.all.since);
        let has_lasted = samples().any(|it| it.half == Some(0));
        let lasting_pace = Some(if has_lasted { pace } else { 0.0 });
        SampledGain { pace, lasting_pace, mean_pace, place }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW: [[f64; 2]; 2] = [[64e3, 0.0], [0.0, 64e3]];

    fn sample(half: Option<usize>, credit: [f64; 2], replaced: f64) -> Sample {
        let (stack, site) = (StackId::EMPTY, SiteId::default());
        Sample { address: 0, stack, site, weight: 64e3, half, is_midway: false, credit, replaced }
    }

    fn all(are_of_all: bool) -> LateSamples {
        LateSamples { since: 0.75, sample_bytes: 64e3, are_of_all, ..Default::default() }
    }

    fn gain_of(all: LateSamples, samples: &[Sample], bytes: u64) -> SampledGain {
        let marked = Vec::from_iter((0..samples.len() as u32).map(Node));
        let nodes = marked.iter().copied().zip(samples).collect();
        Located { all: &all, nodes }.of(&marked, bytes)
    }

    /// Of a holder of these `bytes`, with samples that are old, only replaced others, or have `credits`.
    fn pace(
        bytes: u64,
        are_of_all: bool,
        [old, replacing]: [usize; 2],
        credits: &[[f64; 2]],
    ) -> f64 {
        let mut samples =
            Vec::from_iter(credits.iter().map(|&credit| sample(Some(1), credit, 0.0)));
        samples.extend((0..old).map(|_| sample(None, [0.0; 2], 0.0)));
        samples.extend((0..replacing).map(|_| sample(Some(1), [0.0; 2], 64e3)));
        let gain = gain_of(all(are_of_all), &samples, bytes);
        assert_eq!(gain.lasting_pace, Some(0.0), "none of these has lasted");
        gain.pace
    }

    #[test]
    fn a_holder_with_too_few_samples_by_chance_gains_its_true_share() {
        let of = |bytes, are_of_all| pace(bytes, are_of_all, [1, 0], &[NEW[0], NEW[1], NEW[1]]);
        assert_eq!(of(640_000, true), 640e3);
        // The rest of these was there before any sample was taken.
        assert_eq!([of(640_000, false), of(6_400_000, true)], [256e3; 2]);
    }

    #[test]
    fn what_is_made_anew_may_get_twice_the_samples_by_chance() {
        let of = |pairs: usize| pace(4_000_000, true, [0, 15], &NEW.repeat(pairs));
        assert!(of(9) == 0.0 && of(20) > 0.0);
    }

    #[test]
    fn a_step_where_the_halves_meet_has_no_pace() {
        let gains = |outer: usize| {
            let of = |at: usize| Sample {
                is_midway: at >= outer,
                ..sample(Some(at % 2), NEW[at % 2], 0.0)
            };
            let gain = gain_of(all(true), &Vec::from_iter((0..12).map(of)), 768_000);
            (gain.pace, gain.mean_pace)
        };
        assert_eq!([0, 8].map(gains), [(0.0, 1024e3), (1024e3, 1024e3)]);
    }

    #[test]
    fn an_early_step_is_no_part_of_the_late_pace_unless_the_heap_steps_in_a_rhythm() {
        let late_pace = |has_rhythm| {
            let samples = [0, 0, 0, 0, 1, 1, 1].map(|half| sample(Some(half), NEW[half], 0.0));
            LateSamples { has_rhythm, samples: samples.into(), ..all(true) }.late_pace()
        };
        assert_eq!([false, true].map(late_pace), [512e3, f64::INFINITY]);
    }

    #[test]
    fn a_cache_that_fell_and_rose_again_has_gained_nothing() {
        for rises in [[-3.0, 3.0], [3.0, -3.0], [2.0, 2.0]] {
            let mut left = Rises::new(rises, 0.0);
            let credits = [(); 8].map(|()| left.credit(1.0, true));
            assert_eq!([0, 1].map(|half| credits.iter().map(|it| it[half]).sum::<f64>()), rises);
        }
    }
}
