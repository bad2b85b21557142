//! The one test of whether a size keeps growing.
//!
//! Temporary objects only ever add to a size. So the test fits a line that runs under all the late
//! points, and the gap that it leaves says how far to trust its slope.

use itertools::Itertools;

/// A share of the work, and the bytes then.
pub type Point = (f64, f64);

/// A slope is ruled out once it is this many times less likely than the best.
pub const ODDS: f64 = 30.0;
/// The long window begins at the point nearest to the first share of the work, and the short one to the
/// second. Each has at least this much before it that the next lacks.
pub const WINDOWS: [f64; 2] = [0.5, 0.72];
const MIN_SPAN: f64 = 0.2;
/// The work before this is start-up, and that after the other may be a shutdown.
pub const STARTED: f64 = 0.2;
const ENDING: f64 = 15.0 / 16.0;
/// Points closer than one part in this many of the work are not independent.
pub const CELLS: f64 = 32.0;

/// A point is left out if its gap is this many times that of two in three.
const BURST: f64 = 5.0;
/// Fewer than these need a second witness.
pub const FEW: usize = 5;
/// So many do not fall on a line by chance.
const MANY: usize = 7;

/// Slopes, in bytes over all of the work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Trend {
    pub low: f64,
    pub best: f64,
    pub high: f64,
    /// What it most likely gained. One dip, or a few steps, can tilt a line under the points but not this.
    pub usual: f64,
    /// How many points it rests on.
    pub points: usize,
    /// The most that the size has fallen since start-up, and from where it was twice in a row.
    pub swing: f64,
    pub relapse: f64,
}

impl Trend {
    /// `points` are in order, and end [`before_shutdown`]. Even a size with no temporary objects is off by `error`.
    pub fn of(points: &[Point], error: f64) -> Self {
        let points = floors(points);
        let end = points.last().map_or(0.0, |last| last.0);
        let points = &points[points.partition_point(|point| point.0 < STARTED * end)..];
        if points.len() < 3 || end < WINDOWS[0] {
            return Self { low: -f64::INFINITY, high: f64::INFINITY, ..Self::default() };
        }
        let (swing, relapse, points) =
            (largest_fall(points), relapse(points), without_dips(points));
        let window = |from: f64, next: f64, least: usize| {
            let distance = |at: &usize| (points[*at].0 - from * end).abs();
            let starts = (0..=points.len().saturating_sub(least))
                .filter(|&at| points[at].0 <= next - MIN_SPAN * end);
            &points[starts.min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)..]
        };
        let late = window(WINDOWS[1], end, 2);
        let half = window(WINDOWS[0], late[0].0, 4);
        let long = Self { usual: usual_pace(half, late), swing, relapse, ..robust(half, error) };
        let short = robust(late, error);
        let high = long.high.min(short.high);
        if short.best >= long.best / 2.0 {
            // With so few points or so long a gap, only the last pair would show that a cache has filled.
            let is_sparse = long.points < FEW || late[0].0 < WINDOWS[0] * end;
            let (before, last) = (points[points.len() - 2], points[points.len() - 1]);
            let has_slowed = slope(before, last) < long.best.max(slope(half[0], before)) / 2.0;
            let most = if is_sparse && has_slowed { 0.0 } else { f64::MAX };
            return Self { low: long.low.min(most), high: high.max(long.best), ..long };
        }
        // It has lost its pace, as a cache does that fills. That may have been in the first gap.
        let has_rest = late.len() > 2 && end - late[1].0 >= MIN_SPAN / 2.0;
        let rest = if has_rest { robust(&late[1..], error) } else { Self { low: 0.0, ..short } };
        let (low, high) = (long.low.min(short.low).min(rest.low), high.min(rest.high));
        let usual = usual_pace(half, &late[usize::from(has_rest)..]);
        Self { low, best: rest.best, high: high.max(rest.best), usual, ..long }
    }

    /// Whether it rises, and surely at half of its best pace.
    pub fn is_clear(self) -> bool {
        self.low > self.best / 2.0
    }

    /// Narrows it by what the objects' `ages` show, which temporary ones do not blur.
    pub fn with_age(self, ages: Self) -> Self {
        let is_sure = |fall: f64| self.is_clear() && fall < self.best / 8.0;
        let is_even = is_sure(self.swing);
        let is_sharper = ages.high - ages.low < self.high - self.low;
        match () {
            // A backlog or a copied buffer leaves nothing old. Batches only rise evenly by chance.
            () if ages.high < self.low && is_sure(self.relapse) && self.points >= MANY => self,
            // Few samples may fall a little short by chance.
            () if ages.high < self.low && is_even => {
                Self { low: ages.low.max(2.0 * ages.best - ages.high), ..self }
            }
            () if ages.high < self.low => Self { usual: self.usual.min(ages.best), ..ages },
            () => {
                let best = if is_sharper { ages.best } else { self.best };
                // Batches can tilt an uneven size, so it shows no more than sharper ages do.
                let most = if is_sharper && !is_even { best } else { f64::MAX };
                // And its swings can hide a rise that they show.
                let high = self.high.max(ages.best.min(4.0 * self.swing)).min(ages.high);
                let [low, usual] = [self.low, self.usual].map(|it| it.min(most));
                let low = low.max(ages.low.min(high));
                Self { low, best: best.max(low).min(high), high, usual, ..self }
            }
        }
    }
}

/// Without a fall at the very end that is unlike any before it, as a program shuts down or goes idle.
pub fn before_shutdown(points: &[Point], error: f64) -> &[Point] {
    let first = points.partition_point(|point| point.0 < ENDING).saturating_sub(1);
    let highest = (first..points.len()).max_by(|&a, &b| points[a].1.total_cmp(&points[b].1));
    let Some((at, &(end, left))) = highest.zip(points.last()) else { return points };
    // What a shutdown lets go came at a pace. A point that rose much faster than that caught a burst.
    let base = points.iter().find(|it| it.0 >= STARTED).map_or(left, |it| it.1.min(left));
    let (before, peak) = (points[at.saturating_sub(1)], points[at]);
    let by_pace = (before.1 - base) * (peak.0 - before.0).max(1.0 - ENDING) / before.0;
    let is_burst = before.0 > WINDOWS[0] && peak.0 < end && peak.1 - before.1 > 4.0 * by_pace;
    let top = if is_burst { before } else { peak };
    // After a long gap, a size that is about where it was has stopped growing.
    let unseen = (top.1 - points[0].1) * (ENDING * end - top.0) / 8.0;
    let usual = relapse(&points[..=at]).max(error).max(unseen);
    let is_held = |it: &Point| top.1 - it.1 <= 2.0 * usual && !(is_burst && *it == peak);
    &points[..=points.iter().rposition(is_held).unwrap_or(at)]
}

/// Theil and Sen's slope. `late` must keep it, and counts for less if it is short.
fn usual_pace(points: &[Point], late: &[Point]) -> f64 {
    let span = late[late.len() - 1].0 - late[0].0;
    median(slopes(points)).min(median(slopes(late)) * (span / (1.0 - WINDOWS[1])).min(1.0))
}

/// The upper one, or 0 of none.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut sorted = values.sorted_by(f64::total_cmp);
    sorted.nth(sorted.len() / 2).unwrap_or(0.0)
}

fn slopes(points: &[Point]) -> impl Iterator<Item = f64> {
    points.iter().tuple_combinations().map(|(from, to)| slope(*from, *to))
}

/// How far a size ever is below an earlier one, after start-up.
fn largest_fall(points: &[Point]) -> f64 {
    let late = points.iter().zip(lasting(points)).filter(|it| it.0.0 >= STARTED);
    late.map(|(point, least)| point.1 - least.1).fold(0.0, f64::max)
}

/// The same without the bursts that only one point caught.
fn relapse(points: &[Point]) -> f64 {
    largest_fall(&Vec::from_iter(points.windows(2).map(|it| (it[1].0, it[0].1.min(it[1].1)))))
}

/// A size that otherwise never falls may dip for a moment, while something is loaded anew.
fn without_dips(points: &[Point]) -> Vec<Point> {
    let is_dip = |at| points.windows(3).any(|it| it[1] == at && at.1 < it[0].1.min(it[2].1));
    let rest = Vec::from_iter(points.iter().copied().filter(|&it| !is_dip(it)));
    let is_level = rest.len() >= MANY && BURST * largest_fall(&rest) < largest_fall(points);
    if is_level { rest } else { points.into() }
}

/// At each point, the least that the size is from then on.
pub fn lasting(points: &[Point]) -> Vec<Point> {
    let mut floor = points.to_vec();
    (1..floor.len()).rev().for_each(|at| floor[at - 1].1 = floor[at - 1].1.min(floor[at].1));
    floor
}

/// The lowest point of each cell. They are counted from the end, so that the last point has its own.
pub fn floors(points: &[Point]) -> Vec<Point> {
    let end = points.last().map_or(0.0, |last| last.0);
    let cell = |point: &Point| ((end - point.0) * CELLS).round() as i64;
    let cells = points.chunk_by(|a, b| cell(a) == cell(b));
    cells.filter_map(|cell| cell.iter().rev().copied().min_by(|a, b| a.1.total_cmp(&b.1))).collect()
}

pub fn slope(from: Point, to: Point) -> f64 {
    (to.1 - from.1) / (to.0 - from.0)
}

/// A burst says nothing of how well the other points line up.
fn robust(points: &[Point], error: f64) -> Trend {
    let best = fit(points, error).best;
    let height = |point: &Point| point.1 - best * point.0;
    let heights = Vec::from_iter(points.iter().map(height).sorted_by(f64::total_cmp));
    let highest = heights[0] + BURST * (heights[heights.len() * 2 / 3] - heights[0] + error);
    fit(&Vec::from_iter(points.iter().copied().filter(|it| height(it) <= highest)), error)
}

/// With gaps of an unknown size, a line's likelihood falls as a power of its mean gap.
fn fit(points: &[Point], error: f64) -> Trend {
    let count = points.len() as f64;
    let mean = points.iter().fold((0.0, 0.0), |at, it| (at.0 + it.0 / count, at.1 + it.1 / count));
    let gap = |slope: f64| {
        let below = points.iter().map(|point| mean.1 + slope * (point.0 - mean.0) - point.1);
        below.fold(0.0, f64::max)
    };
    let best = slopes(points).min_by(|a, b| gap(*a).total_cmp(&gap(*b))).unwrap_or(0.0);
    let widest = (gap(best) + error) * ODDS.powf(1.0 / (count - 1.0).max(2.0)) - error;
    let limit = |point: &Point| slope((mean.0, mean.1 - widest), *point);
    let (earlier, later) = points.split_at(points.partition_point(|point| point.0 < mean.0));
    let low = earlier.iter().map(limit).fold(f64::NEG_INFINITY, f64::max);
    let high = later.iter().map(limit).fold(f64::INFINITY, f64::min);
    // A fall could hide a rise as large.
    Trend { low, best, high: high.max(-best), points: points.len(), ..Trend::default() }
}
