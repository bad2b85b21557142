//! Keeps Tenure's copy of the current stack up to date, by sending only the frames that changed.

use crate::cpython::{Frame, Link, Object, Thread, python};
use crate::link::Ring;
use crate::shared::addresses::ByAddress;
use crate::shared::records::{CALL, FRAME, RETURN, head, pair, push_text};

/// A little more than Python allows by default, if each call is by way of C.
const MAX_DEPTH: usize = 2048;
/// Of a deeper stack. With each call every one of them changes its place, and is sent again.
const KEPT_OF_DEEP: usize = 16;
const PLACES: usize = 1024;

pub struct Stacks {
    /// The frames that Tenure has, the outermost first.
    sent: Vec<Link>,
    /// By a hash of a frame's address: where in those it may be.
    places: Box<[u16; PLACES]>,
    /// The frames that it lacks, the innermost first.
    fresh: Vec<Link>,
    numbers: ByAddress<u32>,
    /// The positions in each code object, since another may get its address.
    positions: ByAddress<Vec<u64>>,
    count: u32,
}

impl Default for Stacks {
    fn default() -> Self {
        let (sent, fresh, numbers, positions) = Default::default();
        Self { sent, places: Box::new([0; PLACES]), fresh, numbers, positions, count: 0 }
    }
}

impl Stacks {
    /// C code makes many objects on one stack. Otherwise the innermost frame differs at once.
    #[inline(always)]
    pub fn send_if_changed(&mut self, thread: Thread, ring: &mut Ring) {
        if !thread.has_chain(&self.sent, python().layout) {
            self.send(thread, ring, &mut |_| {});
        }
    }

    /// `on_new_code` is told the address of each code object, which is then owed a [`Stacks::code_died`].
    #[inline(never)]
    pub fn send(&mut self, thread: Thread, ring: &mut Ring, on_new_code: &mut dyn FnMut(usize)) {
        let (layout, mut kept) = (python().layout, self.find_fresh(thread));
        if kept + self.fresh.len() >= MAX_DEPTH {
            (self.fresh, kept) = (thread.chain(layout).take(KEPT_OF_DEEP).collect(), 0);
        }
        if self.fresh.is_empty() && kept < self.sent.len() {
            ring.put([head(RETURN, kept as u64)]);
        }
        self.sent.truncate(kept);
        while let Some(link) = self.fresh.pop() {
            let number = self.numbers.get(&link.position).copied();
            let number = number.unwrap_or_else(|| {
                self.declare(link.position, link.frame(layout), ring, on_new_code)
            });
            ring.put([head(CALL, pair(self.sent.len() as u64, number.into()))]);
            self.places
                .get_mut(hash(link))
                .into_iter()
                .for_each(|place| *place = self.sent.len() as u16);
            self.sent.push(link);
        }
    }

    /// Walks outwards only until the rest is as it was sent, and returns how many frames that is.
    #[inline(always)]
    fn find_fresh(&mut self, thread: Thread) -> usize {
        let (layout, mut unchanged) = (python().layout, &self.sent[..]);
        for link in thread.chain(layout).take(MAX_DEPTH) {
            let place = self.places.get(hash(link)).map_or(0, |&place| place.into());
            if let Some(rest) = unchanged.get(..=place).filter(|it| it.last() == Some(&link)) {
                let Some(at) = link.last_difference(rest, layout) else { return rest.len() };
                unchanged = rest.get(..at).unwrap_or_default();
            }
            self.fresh.push(link);
        }
        0
    }

    #[cold]
    fn declare(
        &mut self,
        position: u64,
        frame: Option<Frame>,
        ring: &mut Ring,
        on_new_code: &mut dyn FnMut(usize),
    ) -> u32 {
        let (code, line) = (frame.and_then(Frame::code), frame.map_or(0, Frame::line));
        let lines = pair(code.map_or(0, Object::first_line).into(), line.into());
        let mut words =
            vec![head(FRAME, lines), code.is_some_and(Object::is_coroutine_code).into()];
        for text in [code.and_then(Object::code_name), code.and_then(Object::code_file)] {
            push_text(&mut words, &text.and_then(Object::text).unwrap_or_default());
        }
        ring.put(words);
        if let Some(code) = code {
            let positions = self.positions.entry(code.address() as u64).or_insert_with(|| {
                on_new_code(code.address());
                Vec::new()
            });
            positions.push(position);
        }
        self.numbers.insert(position, self.count);
        self.count += 1;
        self.count - 1
    }

    pub fn code_died(&mut self, address: usize) {
        for position in self.positions.remove(&(address as u64)).unwrap_or_default() {
            self.numbers.remove(&position);
            // No frame is like that, so the stack is sent again from there.
            self.sent
                .iter_mut()
                .filter(|it| it.position == position)
                .for_each(|it| *it = Link::NONE);
        }
    }

    /// After a time in which code may have died unseen.
    pub fn forget(&mut self) {
        *self = Self { count: self.count, sent: vec![Link::NONE], ..Self::default() };
    }
}

#[inline(always)]
fn hash(link: Link) -> usize {
    (link.address >> 5) % PLACES
}
