//! A window on a ranked list, which is never sorted whole.

use std::cmp::Reverse;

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

    /// The same for rows whose number is known, so that a late page can be picked from the end.
    pub fn pick_counted<T: Ord + Copy>(self, rows: impl ExactSizeIterator<Item = T>) -> Vec<T> {
        if self.offset <= rows.len() / 2 {
            return self.pick(rows).0;
        }
        let end = self.end().min(rows.len());
        let mirrored = Self { offset: rows.len() - end, limit: end.saturating_sub(self.offset) };
        mirrored.pick(rows.map(Reverse)).0.into_iter().rev().map(|row| row.0).collect()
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
                assert_eq!(page.pick_counted(rows.iter().copied()), expected);
                assert_eq!(page.pick(rows.iter().copied()), (expected, rows.len()));
            }
        }
    }
}
