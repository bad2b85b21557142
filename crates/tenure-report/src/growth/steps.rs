//! A size that stands still between steps, as an array does that is copied when it is full, or a pool
//! that takes memory in chunks. No line fits it, but its steps have a rhythm.

use super::trend::{Point, STARTED, Trend, floors, lasting, slope};

/// A standstill has less than this share of the largest rise, and of the pace of the step beside it.
const STILL: f64 = 1.0 / 8.0;
/// The next step is overdue after this multiple of the time in which it was expected.
const OVERDUE: f64 = 1.25;

/// From when a size gained what it has kept since, and how much.
pub fn rises(points: &[Point]) -> Vec<Point> {
    let floor = lasting(points);
    floor.windows(2).map(|it| (it[0].0, it[1].1 - it[0].1)).filter(|it| it.1 > 0.0).collect()
}

pub fn since(rises: &[Point], share: f64) -> f64 {
    rises.iter().filter(|it| it.0 > share).map(|it| it.1).sum()
}

/// When the size stepped up for good from one standstill to the next, and by how much.
fn steps(points: &[Point]) -> Vec<Point> {
    let points = floors(points);
    let floor = lasting(&points);
    let rise = |at: usize| floor.get(at).map_or(0.0, |it| it.1 - floor[at - 1].1);
    let first = points.partition_point(|it| it.0 <= STARTED).max(1);
    let least = STILL * (first..points.len()).map(rise).fold(0.0, f64::max);
    let pace = |at: usize| floor.get(at).map_or(0.0, |&it| slope(floor[at - 1], it));
    let is_level = |at| rise(at) <= least && points[at - 1].1 - floor[at - 1].1 <= 4.0 * least;
    let is_still = |at, step| is_level(at) && pace(at) <= STILL * pace(step);
    let is_step = |&at: &usize| rise(at) > least && is_still(at - 1, at) && is_still(at + 1, at);
    (2..points.len()).filter(is_step).map(|at| (points[at].0, rise(at))).collect()
}

/// After two steps, a leak may be hidden until the next. This is the last, unless the work has doubled since.
pub fn last_step(points: &[Point]) -> f64 {
    let is_recent = |it: &Point| points.last().is_some_and(|end| end.0 < 2.0 * OVERDUE * it.0);
    steps(points).into_iter().skip(1).rfind(is_recent).map_or(0.0, |it| it.1)
}

/// The pace over the last three steps, if the gaps have grown as the steps have and the next is still due.
pub fn rhythm(points: &[Point]) -> Option<Trend> {
    let ([first, second, last], end) = (*steps(points).last_chunk()?, points.last()?.0);
    let (longer, higher) = ((last.0 - second.0) / (second.0 - first.0), last.1 / second.1);
    // Each step makes room for what comes after it.
    let best = (first.1 + second.1) / (last.0 - first.0);
    let is_due = best * (end - last.0) <= OVERDUE * last.1;
    let trend = Trend { low: best / 2.0, best, high: 2.0 * best, ..Trend::default() };
    (is_due && (0.5..2.0).contains(&(longer / higher)) && first.0 < end / 2.0).then_some(trend)
}

/// One step is no trend, as when a table is copied. So the largest `after` then goes, unless the size gained `most`.
pub fn without_step(points: &[Point], after: f64, most: f64) -> Vec<Point> {
    let gain = since(&rises(points), after);
    // Beside an earlier and greater rise, it may not stand out. It takes three points to show one.
    let from = points.partition_point(|it| it.0 < after).min(points.len().saturating_sub(3));
    let all = steps(points).into_iter().chain(steps(&points[from..]));
    let late = all.filter(|it| it.0 > after && it.1.max(gain) < most);
    let (at, rise) = late.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
    points.iter().map(|it| (it.0, if it.0 >= at { it.1 - rise } else { it.1 })).collect()
}
