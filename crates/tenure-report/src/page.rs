//! A window on a ranked list, which is never sorted whole.

use std::cmp::Reverse;

use rayon::prelude::*;

/// The rows from `offset` on, and at most `limit` of them.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub offset: usize,
    pub limit: usize,
}

impl Page {
    pub fn end(self) -> usize {
        self.offset.saturating_add(self.limit)
    }

    /// This page of `rows` in ascending order, and how many rows there are. It takes linear time,
    /// and memory in proportion to the page's end.
    pub fn pick<T: Ord + Copy>(self, rows: impl Iterator<Item = T>) -> (Vec<T>, usize) {
        let (end, mut count) = (self.end(), 0);
        let (mut kept, mut too_late) = (Vec::new(), None);
        for row in rows {
            count += 1;
            if too_late.is_none_or(|bound| row < bound) {
                kept.push(row);
            }
            if kept.len() > end.saturating_mul(2).max(1024) {
                too_late = Some(*kept.select_nth_unstable(end).1);
                kept.truncate(end);
            }
        }
        if end < kept.len() {
            kept.select_nth_unstable(end);
            kept.truncate(end);
        }
        if self.offset < kept.len() {
            kept.select_nth_unstable(self.offset);
        }
        let mut page = kept.split_off(self.offset.min(kept.len()));
        page.sort_unstable();
        (page, count)
    }

    /// The same on all cores, for `count` rows that come in parts. A late page is picked from the end.
    pub fn pick_from_parts<T: Ord + Copy + Send>(
        self,
        count: usize,
        parts: impl ParallelIterator<Item = impl Iterator<Item = T> + Send>,
    ) -> Vec<T> {
        if self.offset <= count / 2 {
            return self.pick_early(parts);
        }
        let end = self.end().min(count);
        let mirrored = Self { offset: count - end, limit: end.saturating_sub(self.offset) };
        let rows = mirrored.pick_early(parts.map(|part| part.map(Reverse)));
        rows.into_iter().rev().map(|row| row.0).collect()
    }

    fn pick_early<T: Ord + Copy + Send>(
        self,
        parts: impl ParallelIterator<Item = impl Iterator<Item = T> + Send>,
    ) -> Vec<T> {
        let so_far = Self { offset: 0, limit: self.end() };
        let firsts: Vec<_> = parts.map(|part| so_far.pick(part).0).collect();
        self.pick(firsts.into_iter().flatten()).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_that_slice_of_the_sorted_whole() {
        let scattered: Vec<u64> = (0..5000).map(|n| n * 7919 % 1300).collect();
        for rows in [scattered, (0..5000).rev().collect(), Vec::new()] {
            let mut sorted = rows.clone();
            sorted.sort_unstable();
            for (offset, limit) in
                [(0, 50), (700, 50), (3000, 50), (4990, 50), (6000, 5), (3, usize::MAX)]
            {
                let expected: Vec<_> = sorted.iter().copied().skip(offset).take(limit).collect();
                let page = Page { offset, limit };
                let parts = rows.par_chunks(1700).map(|part| part.iter().copied());
                assert_eq!(page.pick_from_parts(rows.len(), parts), expected);
                assert_eq!(page.pick(rows.iter().copied()), (expected, rows.len()));
            }
        }
    }
}
