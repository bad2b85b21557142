//! The cycle collector's state, which is only ever read.
//!
//! Its place in the interpreter moves even between patch releases. But a new object is put last in
//! the youngest generation's list, so it leads there.

use super::{Object, Thread, python, read};

/// The links in front of an object. The previous one's low bits are flags.
const LINKS: usize = 16;
const FLAGS: usize = 3;
const GENERATIONS: usize = 3;
/// A generation's list, threshold and count. Its statistics take as much.
const GENERATION_BYTES: usize = 24;
/// Before the youngest generation.
const IS_ON: usize = 12;

#[derive(Clone, Copy)]
pub struct Collector {
    youngest: usize,
    frozen: usize,
}

impl Collector {
    /// `None` if it is not laid out as expected.
    pub fn find(_: Thread) -> Option<Self> {
        let api = &python().api;
        // SAFETY: We have the lock, and a new list is tracked. All that is read lies in the interpreter's state.
        unsafe {
            let list = (api.new_list)(0)?;
            let youngest: usize = read(list.address() - LINKS);
            (api.release)(Some(list));
            let found = Self { youngest, frozen: youngest + python().layout.frozen_generation };
            let is_list = |head: usize| {
                let next: usize = read(head);
                next > 1 << 16 && next & 7 == 0 && read::<usize>(next + 8) & !FLAGS == head
            };
            let is_sound = read::<i32>(youngest - IS_ON) == (api.is_collector_on)()
                && matches!(read::<i32>(found.running_flag()), 0 | 1)
                && found.lists().all(is_list);
            is_sound.then_some(found)
        }
    }

    fn lists(self) -> impl Iterator<Item = usize> {
        (0..GENERATIONS).map(move |at| self.youngest + at * GENERATION_BYTES).chain([self.frozen])
    }

    #[inline(always)]
    fn running_flag(self) -> usize {
        self.frozen + (1 + GENERATIONS) * GENERATION_BYTES
    }

    #[inline(always)]
    pub fn is_running(self) -> bool {
        // SAFETY: `find` has checked the layout.
        unsafe { read::<i32>(self.running_flag()) != 0 }
    }

    /// Whether it starts by itself.
    pub fn is_on(self) -> bool {
        // SAFETY: As above. The threshold follows the list.
        unsafe {
            read::<i32>(self.youngest - IS_ON) != 0 && read::<i32>(self.youngest + LINKS) != 0
        }
    }

    /// How many minor collections there have been, and how many of the whole heap.
    pub fn collections(self) -> [u64; 2] {
        // SAFETY: As above. Each generation's statistics begin with its count.
        let of = |at: usize| unsafe { read::<u64>(self.frozen + (1 + at) * GENERATION_BYTES) };
        [of(0) + of(1), of(2)]
    }

    /// All that it tracks. While it runs, some are in lists of its own.
    pub fn objects(self) -> impl Iterator<Item = Object> {
        // SAFETY: Each list is a ring of links, each in front of an object.
        let next = |links: &usize| Some(unsafe { read::<usize>(*links) } & !FLAGS);
        let ring =
            move |head| std::iter::successors(next(&head), next).take_while(move |&at| at != head);
        // SAFETY: As above.
        self.lists().flat_map(ring).filter_map(|links| unsafe { Object::at(links + LINKS) })
    }
}
