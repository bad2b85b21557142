//! Tells a leak from a start-up, by when each site made what it has left alive.
//!
//! A leak repeats itself: its sites leave survivors from every period, up to the end. A site of a start-up
//! leaves them from one period, and then gives way to others. This needs no measurement of the size.

use itertools::Itertools;
use tenure_recording::Origin::User;

use super::site_search::{MIN_SAMPLES, SiteSearch};
use super::tolerance::LIBRARY_CACHES;
use super::trend::{ENDING, ODDS};
use crate::recording::replay::{Object, Run};

/// A leak may come in steps, each this share of the late work at most.
const MAX_STEP: f64 = 1.0 / 3.0;

/// A shutdown may begin at this share of the work, if a long gap hides its start.
const EARLIEST_END: f64 = 0.75;

/// The samples that lived for long, and were let go so late that it may have been in a shutdown.
#[derive(Default)]
pub struct LateDeaths(Vec<(Object, u64)>);

impl LateDeaths {
    /// `by` is the work by which it was dead.
    pub fn add(&mut self, run: &Run, object: &Object, by: u64) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|other| other.1 as f64 >= EARLIEST_END * by as f64);
            self.0.reserve(self.0.len());
        }
        if run.work_at(object.born) as f64 <= ENDING * by as f64 {
            self.0.push((*object, by));
        }
    }
}

/// In bytes over all of the work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recurrence {
    /// The most that can have leaked.
    pub bytes: f64,
    /// The same at any one site, with the user's own code on the stack.
    pub users_bytes: f64,
    /// And at any one in that code.
    own_bytes: f64,
    /// The share of the work by which start-up was over.
    pub started: f64,
    /// What start-up added in the last half of the work.
    late_start_up: f64,
    /// If it is a job that a tool ran.
    pub runner: Option<Runner>,
}

/// What the last half of the work has left alive, and the notes among it: what the tool made between
/// its calls of the user's code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Runner {
    kept: f64,
    notes: f64,
}

impl Runner {
    /// Lists of notes grow with them, so this is their share, within twice their own pace.
    pub fn notes_in(self, slope: f64) -> f64 {
        self.notes * (slope / self.kept.max(1.0)).clamp(0.0, 4.0)
    }
}

/// What made the objects that are left from late in the work.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// Code that had not run before.
    StartUp,
    /// A test runner or the like, which keeps a little for each piece of a job, with none of the user's code.
    Tool,
    Library,
    Program,
}

/// A share of the work, and the bytes and the samples that were born then.
type Birth = (f64, f64, f64);

impl Recurrence {
    /// Of what a `shutdown` let go, the youngest are not known, so the work ends before their births.
    pub fn new(search: SiteSearch, dead: &LateDeaths, shutdown: Option<f64>, is_job: bool) -> Self {
        let end = shutdown.map_or(1.0, |at| ENDING * at);
        let (run, whole) = (search.run, search.until(end).span);
        // With no shutdown, what died late was a burst, and must not pass for a start-up.
        let from = shutdown.map_or(f64::INFINITY, |at| at.min(ENDING));
        let late = dead.0.iter().filter(|it| search.whole.share(it.1) >= from).map(|it| it.0);
        let add = |sum: Birth, &(_, born): &_, it: Object| {
            (whole.share(run.work_at(born)), sum.1 + it.total_bytes() as f64, sum.2 + 1.0)
        };
        let alike = run.live().chain(late).into_grouping_map_by(|it| (it.stack, it.born));
        let alike = alike.fold(Birth::default(), add).into_iter();
        let survivors = alike.filter(|it| (0.0..=1.0).contains(&it.1.0));
        let by_site = survivors.into_group_map_by(|((stack, _), _)| run.catalog.site(*stack));
        let is_users = |stack| run.catalog.outwards(stack).any(|frame| run.catalog.is_users(frame));

        let (mut all, mut sum, mut loaded, mut others) = (Self::default(), 0.0, vec![], vec![]);
        all.runner = (is_job && run.has_runner()).then(Runner::default);
        let has_notes = run.catalog.frames.iter().any(|it| it.origin == User);
        for (site, mut made) in by_site.into_iter().sorted_by_key(|it| it.0) {
            loaded.extend(made.extract_if(.., |it| search.is_loading(it.0.0)).map(|it| it.1));
            for ((stack, _), (_, bytes, _)) in made.iter().filter(|it| it.1.0 > 0.5) {
                let Some(runner) = all.runner.as_mut().filter(|_| has_notes) else { break };
                runner.kept += bytes;
                runner.notes += if run.is_runners(*stack) { *bytes } else { 0.0 };
            }
            let births = Vec::from_iter(made.iter().map(|it| it.1));
            let first = search.sites.history(site).and_then(|history| history.first_birth);
            let middle = first.map_or(0.0, |work| whole.share(work).max(0.0)).midpoint(1.0);
            let (most, likely) = recurring(&births, middle);
            let users = made.iter().filter(|it| it.1.0 > middle && is_users(it.0.0));
            let users = recurring(&Vec::from_iter(users.map(|it| it.1)), middle).0;
            (all.bytes, all.users_bytes) = (all.bytes.max(most), all.users_bytes.max(users));
            sum += likely;
            let is_own = site.frame().is_some_and(|frame| run.catalog.is_users(frame));
            all.own_bytes = all.own_bytes.max(if is_own { most } else { 0.0 });
            let once = births.iter().filter(|it| likely == 0.0 && it.0 > 0.5 && it.0 <= middle);
            all.late_start_up += once.map(|it| it.1).sum::<f64>();
            // A few samples may all be early or late by chance, so they count either way.
            let is_few = births.iter().map(|it| it.2).sum::<f64>() < MIN_SAMPLES;
            others
                .extend(births.into_iter().filter(|it| is_few || likely == 0.0 && it.0 <= middle));
        }
        all.bytes = all.bytes.max(sum);
        all.late_start_up += loaded.iter().filter(|it| it.0 > 0.5).map(|it| it.1).sum::<f64>();
        Self { started: end_of_rush([loaded, others].concat(), end, search.sample_bytes), ..all }
    }

    /// Samples cannot tell less than `least` from nothing.
    pub fn cause(self, least: f64, sample_bytes: f64, is_job: bool) -> Cause {
        let is_seen = self.bytes + self.late_start_up > 0.0;
        let few = MIN_SAMPLES * sample_bytes;
        let slight = if self.runner.is_some() { 2.0 * least } else { least };
        let slight = if is_job { slight } else { slight.max(self.late_start_up / 4.0) };
        match () {
            () if self.bytes < slight && self.late_start_up > least => Cause::StartUp,
            () if self.runner.is_some() && is_seen && self.users_bytes < few / 8.0 => Cause::Tool,
            // Only fine samples show that so little is not the program's own.
            () if self.own_bytes < few / 2.0 && few < LIBRARY_CACHES => Cause::Library,
            () => Cause::Program,
        }
    }
}

/// The most that can recur at a site, and what likely does, by what it made `from` the middle of its own time on.
fn recurring(births: &[Birth], from: f64) -> (f64, f64) {
    let length = 1.0 - from;
    let late =
        births.iter().filter(|it| it.0 > from).map(|it| ((it.0 - from) / length, it.1, it.2));
    let late: Vec<_> = late.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect();
    let (early, last) = late.split_at(late.partition_point(|it| it.0 < 0.5));
    let [early, last] = [early, last].map(|part| part.iter().map(|it| it.1).sum::<f64>());
    let times = [0.0].into_iter().chain(late.iter().map(|it| it.0)).chain([1.0]);
    let gap = times.tuple_windows().map(|(a, b)| b - a).fold(0.0, f64::max);
    // Few samples would leave so long a gap, so any others belong to a burst.
    let count: f64 = late.iter().map(|it| it.2).sum();
    let evenly = if gap > MAX_STEP { ODDS.ln() / gap / count } else { 1.0 };
    let most = 2.0 * (early + last) * evenly.min(1.0);
    (most, most.min(4.0 * early.min(last)))
}

/// When the births are furthest ahead of an even pace, or 0 if that is little or could be chance.
fn end_of_rush(mut births: Vec<Birth>, end: f64, sample_bytes: f64) -> f64 {
    births.sort_by(|a, b| a.0.total_cmp(&b.0));
    let all: f64 = births.iter().map(|it| it.1).sum();
    let leads = births.iter().scan(0.0, |sum, &(share, bytes, _)| {
        *sum += bytes;
        Some((*sum - all * share, share * end))
    });
    let least = (all * sample_bytes * ODDS.ln() / 2.0).sqrt().max(LIBRARY_CACHES).max(all / 4.0);
    leads.filter(|it| it.0 > least).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1)
}
