//! A list whose equal pages are kept once. A loop's objects repeat, so a few bytes of a recording can
//! stand for millions of them, and they must not take much more in memory.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;

pub const PAGE: usize = if cfg!(test) { 4 } else { 512 };
const RECENT: usize = 512;

enum Page<T> {
    Own(Vec<T>),
    Shared(Arc<[T]>),
}

pub struct Pages<T> {
    pages: Vec<Page<T>>,
    len: usize,
}

/// The pages that were filled last, by their hashes. Several lists may have one of these.
pub struct RecentPages<T>(Vec<Option<Arc<[T]>>>);

impl<T> Default for Pages<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0 }
    }
}

impl<T> Default for RecentPages<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + Eq + Hash> Pages<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, at: usize) -> T {
        match &self.pages[at / PAGE] {
            Page::Own(values) => values[at % PAGE],
            Page::Shared(values) => values[at % PAGE],
        }
    }

    #[inline]
    pub fn get_mut(&mut self, at: usize) -> &mut T {
        &mut self.own(at / PAGE)[at % PAGE]
    }

    #[inline]
    pub fn push(&mut self, value: T, RecentPages(recent): &mut RecentPages<T>) {
        let last = self.len / PAGE;
        if self.len.is_multiple_of(PAGE) {
            self.pages.push(Page::Own(Vec::with_capacity(if last > 0 { PAGE } else { 0 })));
        }
        self.len += 1;
        let values = self.own(last);
        values.push(value);
        if values.len() == PAGE {
            recent.resize(RECENT, None);
            match &mut recent[FxBuildHasher.hash_one(&*values) as usize % RECENT] {
                Some(same) if **same == **values => self.pages[last] = Page::Shared(same.clone()),
                other => *other = Some(values[..].into()),
            }
        }
    }

    #[inline]
    fn own(&mut self, page: usize) -> &mut Vec<T> {
        let page = &mut self.pages[page];
        if let Page::Shared(values) = page {
            *page = Page::Own(values.to_vec());
        }
        let Page::Own(values) = page else { unreachable!("it has just been copied") };
        values
    }
}

/// The first place in the range at which `is_before` no longer holds.
#[inline]
pub fn bisect(
    Range { mut start, mut end }: Range<usize>,
    is_before: impl Fn(usize) -> bool,
) -> usize {
    while start < end {
        let middle = start.midpoint(end);
        (start, end) = if is_before(middle) { (middle + 1, end) } else { (start, middle) };
    }
    start
}

#[test]
fn a_pattern_is_kept_once_and_a_change_stays_in_its_place() {
    let (mut list, mut recent) = (Pages::default(), RecentPages::default());
    (0..4000).for_each(|at| list.push(at % 2, &mut recent));
    *list.get_mut(1001) = 7;
    assert_eq!(list.pages.iter().filter(|page| matches!(page, Page::Own(_))).count(), 2);
    assert!((0..4000).all(|at| list.get(at) == if at == 1001 { 7 } else { at % 2 }));
}
