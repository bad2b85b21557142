//! Points in time, in a fixed amount of memory.

/// Up to `MAX` points, with at most one for each span of time, which doubles as the run goes on.
/// While a span is 0 long, nothing is merged.
#[derive(Default)]
pub struct Thinned<T, const MAX: usize, const FIRST_SPAN: u64> {
    /// Each with its time, in order.
    pub points: Vec<(u64, T)>,
    span: u64,
}

/// Makes a point stand for a later one as well.
type Merge<T> = fn(&mut (u64, T), (u64, T));

impl<T, const MAX: usize, const FIRST_SPAN: u64> Thinned<T, MAX, FIRST_SPAN> {
    pub fn add(&mut self, time: u64, point: T, merge: Merge<T>) {
        self.span = self.span.max(FIRST_SPAN);
        self.append((time.max(self.points.last().map_or(0, |last| last.0)), point), merge);
        while self.points.len() > MAX {
            self.span = (self.span * 2).max(1);
            std::mem::take(&mut self.points).into_iter().for_each(|one| self.append(one, merge));
        }
    }

    fn append(&mut self, point: (u64, T), merge: Merge<T>) {
        match self.points.last_mut() {
            Some(last) if self.span > 0 && last.0 / self.span == point.0 / self.span => {
                merge(last, point)
            }
            _ => self.points.push(point),
        }
    }
}
