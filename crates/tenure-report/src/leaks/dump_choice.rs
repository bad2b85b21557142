//! Which of a run's dumps to compare, by when they were taken.

use std::path::{Path, PathBuf};

use tenure_recording::{DumpEvent, files};

use crate::growth::{Growth, Point, STARTED, Verdict, WINDOWS};
use crate::recording::taken_dumps::TakenDump;

/// As shares of the work before the later dump: the best time for a baseline, the last that leaves
/// enough to see, and the first that is taken to be after start-up whatever the sizes say.
const BEST: f64 = 0.55;
const LATEST: f64 = 0.8;
pub(super) const WARM: f64 = 0.4;
/// The least share of the work between two dumps.
const MIN_GAP: f64 = 0.1;
/// A gain at more than this multiple of the late pace is partly something else.
const MAX_PACE: f64 = 1.5;

/// An earlier dump, and the share of the work between it and the last.
pub(super) type Earlier<T> = (T, f64);

pub struct Asked<'a> {
    pub last: &'a Path,
    pub baseline: Option<Earlier<&'a Path>>,
    pub third: Option<Earlier<&'a Path>>,
    /// The baseline is from after start-up. Any other can still show that nothing grew.
    pub(super) is_warm: bool,
}

impl Growth {
    /// Whether a dump was taken too early to have much of what grew.
    pub fn is_before_growth(&self, dump: &str) -> bool {
        // What was let go is missing from the last dump, which tells it from the rest sooner.
        let (warm, started) = (if self.released { 0.0 } else { WARM }, self.recurrence.started);
        let first = warm.max(started + (1.0 - started) / 4.0);
        let is_early = |one: &TakenDump| one.name == dump && one.share < first;
        self.verdict == Verdict::Growing && self.dumps.iter().any(is_early)
    }

    /// Whether what grew had been let go when a dump was taken.
    pub fn is_after_growth(&self, dump: &str) -> bool {
        let is_late = |one: &TakenDump| one.name == dump && self.size_at(one).0 > self.held.0;
        let is_last = files::dump_event(dump) == Some(DumpEvent::Exit);
        self.released && (is_last || self.dumps.iter().any(is_late))
    }

    /// The best dump to compare `later` with, of those that still `exist`, and the share of the work
    /// between the two.
    pub fn baseline(&self, later: &str, exists: impl Fn(&str) -> bool) -> Option<(&str, f64)> {
        let last = self.dumps.iter().find(|one| one.name == later)?;
        let end = last.share.min(1.0);
        // If the late pace accounts for all that the heap has gained since, start-up was over.
        let is_warm = |one: &TakenDump| {
            let (share, bytes) = self.size_at(one);
            self.held.1 - bytes <= MAX_PACE * 3.0 * self.late_bytes as f64 * (1.0 - share)
        };
        let serves = |one: &&TakenDump| {
            let first = self.recurrence.started.max(if is_warm(one) { 0.0 } else { WARM });
            (first..LATEST * end).contains(&one.share) && exists(&one.name)
        };
        // As in the trend test, it is the last quarter or so that shows a cache to be full.
        let ideal = end * if self.verdict == Verdict::Growing { BEST } else { WINDOWS[1] };
        let misfit = |one: &&TakenDump| {
            // A size that rises in steps may have taken none since.
            let is_level = last.live_bytes < one.live_bytes + self.late_bytes / 4;
            (is_level, !is_warm(one), (1000.0 * (one.share - ideal).abs()) as u64)
        };
        let best = self.dumps.iter().filter(serves).min_by_key(misfit)?;
        Some((&best.name, end - best.share))
    }

    /// Which of the `files` could settle a doubt.
    pub fn dumps_to_ask<'a>(&self, files: &'a [PathBuf]) -> Option<Asked<'a>> {
        let file = |name: &str| files.iter().find(|it| it.ends_with(name)).map(PathBuf::as_path);
        let kept = || self.dumps.iter().rev().filter_map(|one| Some((one, file(&one.name)?)));
        let (last, path) = self.doubt.and(kept().next())?;
        let end = Some(last.share.min(1.0)).filter(|&end| end >= 1.0 - MIN_GAP)?;
        // What a shutdown let go would be in neither a dump from start-up nor the last.
        let early = kept().find(|(one, _)| one.share < WARM && !self.has_shut_down);
        let early = early.map(|it| (&*it.0.name, end - it.0.share));
        let warm = self.baseline(&last.name, |name| file(name).is_some());
        let baseline = warm.or(early).and_then(|(name, since)| Some((file(name)?, since)));
        // A pace that holds after start-up is no less even for having begun in it.
        let first = if warm.is_some() { STARTED } else { self.recurrence.started.max(STARTED) };
        let third = kept().filter(|_| self.verdict != Verdict::Growing).find(|(one, _)| {
            (first..end - MIN_GAP).contains(&one.share)
                && baseline.is_some_and(|it| (end - one.share - it.1).abs() >= MIN_GAP)
        });
        let third = third.map(|(one, path)| (path, end - one.share));
        Some(Asked { last: path, baseline, third, is_warm: warm.is_some() || early.is_none() })
    }

    /// The live size that was measured nearest to a dump.
    fn size_at(&self, dump: &TakenDump) -> Point {
        let distance = |point: &Point| (point.0 - dump.share).abs();
        let nearest = self.sizes.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        nearest.copied().unwrap_or_default()
    }
}
