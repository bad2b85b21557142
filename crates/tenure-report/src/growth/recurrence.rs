//! Tells a leak from a start-up, by when each site gained what it has kept.
//!
//! A leak repeats itself: its sites gain in every period, up to the end. A site of a start-up gains in one
//! period, and then gives way to others. This needs no measurement of the heap's size.

use itertools::Itertools;
use tenure_recording::Origin::User;

use super::site_search::{MIN_SAMPLES, SiteSearch};
use super::steps::{rises, since};
use super::tolerance::LIBRARY_CACHES;
use super::trend::{ODDS, Point, WINDOWS};

/// A leak may come in steps, each this share of the late work at most.
const MAX_STEP: f64 = 1.0 / 3.0;

/// In bytes over all of the work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recurrence {
    /// The least that recurs, allowing for chance in the samples, and the most that can have leaked.
    pub least: f64,
    pub bytes: f64,
    /// The most at any one site with the user's code on the stack, and at any one in that code.
    pub users_bytes: f64,
    pub own_bytes: f64,
    /// The share of the work by which start-up was over, and what it added in the last half.
    pub started: f64,
    pub late_start_up: f64,
    /// It ended by itself, and whether a tool such as a test runner ran it.
    pub is_job: bool,
    pub has_runner: bool,
    /// What the last half has added, and the part that the tool made between its calls of the user's code.
    pub kept: f64,
    pub notes: f64,
}

impl Recurrence {
    pub fn new(search: SiteSearch, end: f64, is_job: bool) -> Self {
        let search = search.until(end);
        let (run, catalog, span) = (search.run, &search.run.catalog, search.span);
        let has_runner = is_job && run.has_runner();
        // If it was last measured early, a leak may have come and gone in the rest of the job.
        let is_job = has_runner || is_job && end >= WINDOWS[0];
        let mut all = Self { is_job, has_runner, ..Self::default() };
        let has_notes = has_runner && catalog.frames.iter().any(|it| it.origin == User);
        let (mut sum, mut once) = (0.0, Vec::new());
        for site in search.all {
            let rises = rises(&search.sizes(site));
            if rises.is_empty() || search.is_loading(site) {
                once.extend(rises);
                continue;
            }
            let history = &search.sites.of(site).history;
            let middle =
                history.first_birth.map_or(0.0, |it| span.share(it).max(0.0)).midpoint(1.0);
            let (most, likely) = recurring(&rises, middle, search.sample_bytes);
            (all.bytes, sum) = (all.bytes.max(most), sum + likely);
            let (stack, kept) = (search.sites.late_stack(site), since(&rises, 0.5));
            let is_users = |frame| catalog.is_users(frame);
            let most_if = |is_so: bool| if is_so { most } else { 0.0 };
            all.users_bytes = all.users_bytes.max(most_if(catalog.outwards(stack).any(is_users)));
            // A few young samples are a small cache's.
            let is_ageing = history.old.before(span.end) > history.old.before(span.work(0.5));
            let frame = site.site.frame().filter(|_| is_ageing);
            all.own_bytes = all.own_bytes.max(most_if(frame.is_some_and(is_users)));
            all.kept += kept;
            all.notes += if has_notes && run.is_runners(stack) { kept } else { 0.0 };
            once.extend(rises.iter().filter(|it| likely == 0.0 && it.0 <= middle));
        }
        let started = end * end_of_rush(&once, search.sample_bytes);
        all.least = (sum - MIN_SAMPLES / 2.0 * search.sample_bytes).max(0.0);
        Self { bytes: all.bytes.max(sum), late_start_up: since(&once, 0.5), started, ..all }
    }
}

/// The most that can recur at a site, and what likely does, by its `rises` `from` the middle of its own time on.
fn recurring(rises: &[Point], from: f64, sample_bytes: f64) -> (f64, f64) {
    let (late, last) = (since(rises, from), since(rises, from.midpoint(1.0)));
    let times = [from].into_iter().chain(rises.iter().map(|it| it.0.max(from))).chain([1.0]);
    let gap = times.tuple_windows().map(|(a, b)| b - a).fold(0.0, f64::max) / (1.0 - from);
    // Few samples would leave so long a gap, so any others belong to a burst.
    let evenly = if gap > MAX_STEP { late.min(sample_bytes * ODDS.ln() / gap) } else { late };
    (2.0 * evenly, 2.0 * evenly.min(2.0 * last.min(late - last)))
}

/// When the `rises` are furthest ahead of an even pace, or 0 if that is little or could be chance.
fn end_of_rush(rises: &[Point], sample_bytes: f64) -> f64 {
    let all = since(rises, -1.0);
    let lead = |share: f64| (all * (1.0 - share) - since(rises, share), share);
    let leads = rises.iter().map(|it| it.0).sorted_by(f64::total_cmp).dedup().map(lead);
    let least = (all * sample_bytes * ODDS.ln() / 2.0).sqrt().max(LIBRARY_CACHES).max(all / 4.0);
    leads.filter(|it| it.0 > least).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |it| it.1)
}
