//! Keeps Tenure's copy of the current stack up to date, by sending only the frames that changed.

use crate::cpython::{Frame, Object, Thread, python};
use crate::link::Ring;
use crate::shared::addresses::ByAddress;
use crate::shared::records::{CALL, FRAME, RETURN, head, pair, push_text};

/// A little more than Python allows by default.
const MAX_DEPTH: usize = 1024;
/// Of a deeper stack. With each call every one of them changes its place, and is sent again.
const KEPT_OF_DEEP: usize = 16;

pub struct Stacks {
    /// The positions that Tenure has, the outermost first.
    sent: Vec<u64>,
    /// The current ones, in the same order, up to its end.
    walked: Box<[u64; MAX_DEPTH]>,
    numbers: ByAddress<u32>,
    /// The positions in each code object, since another may get its address.
    positions: ByAddress<Vec<u64>>,
    count: u32,
}

impl Default for Stacks {
    fn default() -> Self {
        let (numbers, positions) = Default::default();
        Self { sent: Vec::new(), walked: Box::new([0; MAX_DEPTH]), numbers, positions, count: 0 }
    }
}

impl Stacks {
    /// `on_new_code` is told the address of each code object, which is then owed a [`Stacks::code_died`].
    #[inline(always)]
    pub fn send(&mut self, thread: Thread, ring: &mut Ring, mut on_new_code: impl FnMut(usize)) {
        let layout = python().layout;
        let (mut frames, mut sent) = (thread.frames(layout), self.sent.iter().rev());
        // C code makes many objects on one stack. Otherwise the innermost frame differs at once.
        let is_same =
            sent.all(|&it| frames.next().is_some_and(|frame| frame.position(layout) == it));
        if !is_same || frames.next().is_some() {
            self.send_changes(thread, ring, &mut on_new_code);
        }
    }

    #[inline(never)]
    fn send_changes(
        &mut self,
        thread: Thread,
        ring: &mut Ring,
        on_new_code: &mut dyn FnMut(usize),
    ) {
        let (layout, mut depth) = (python().layout, 0);
        for (slot, frame) in self.walked.iter_mut().rev().zip(thread.frames(layout)) {
            (*slot, depth) = (frame.position(layout), depth + 1);
        }
        let depth = if depth == MAX_DEPTH { KEPT_OF_DEEP } else { depth };
        let current = self.walked.get(MAX_DEPTH - depth..).unwrap_or_default();
        let common = current.iter().zip(&self.sent).take_while(|(now, sent)| now == sent).count();
        if common == depth && common < self.sent.len() {
            ring.put([head(RETURN, common as u64)]);
        }
        self.sent.truncate(common);
        for outwards in (0..depth - common).rev() {
            let Some(&position) = self.walked.get(MAX_DEPTH - 1 - outwards) else { break };
            let number = self.numbers.get(&position).copied().unwrap_or_else(|| {
                self.declare(position, thread.frames(layout).nth(outwards), ring, on_new_code)
            });
            ring.put([head(CALL, pair(self.sent.len() as u64, number.into()))]);
            self.sent.push(position);
        }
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
        let mut words = vec![head(FRAME, lines)];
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
            // No frame has this position, so the stack is sent again from there.
            self.sent.iter_mut().filter(|sent| **sent == position).for_each(|sent| *sent = 0);
        }
    }

    /// After a time in which code may have died unseen.
    pub fn forget(&mut self) {
        *self = Self { count: self.count, sent: vec![0], ..Self::default() };
    }
}
