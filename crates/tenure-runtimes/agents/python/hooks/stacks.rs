//! Keeps Tenure's copy of the current stack up to date, by sending only the frames that changed.

use crate::cpython::{Frame, Object, Thread, python};
use crate::link::Ring;
use crate::shared::addresses::ByAddress;
use crate::shared::records::{CALL, FRAME, RETURN, head, pair, push_text};

/// A little more than Python allows by default.
const MAX_DEPTH: usize = 1024;
/// Of a deeper stack. With each call every one of them changes its place, and is sent again.
const KEPT_OF_DEEP: usize = 16;

#[derive(Default)]
pub struct Stacks {
    /// The positions that Tenure has, the outermost first.
    sent: Vec<u64>,
    /// The innermost first.
    walked: Vec<(u64, Frame)>,
    numbers: ByAddress<u32>,
    /// The positions in each code object, since another may get its address.
    positions: ByAddress<Vec<u64>>,
    count: u32,
}

impl Stacks {
    /// `on_new_code` is told the address of each code object, which is then owed a [`Stacks::code_died`].
    #[inline(always)]
    pub fn send(&mut self, thread: Thread, ring: &mut Ring, mut on_new_code: impl FnMut(usize)) {
        let layout = python().layout;
        let (mut sent, mut depth) = (self.sent.iter().rev(), 0);
        let is_same = |frame: Frame| {
            depth += 1;
            sent.next() == Some(&frame.position(layout))
        };
        if !thread.frames(layout).all(is_same) || depth != self.sent.len() {
            self.send_changes(thread, ring, &mut on_new_code);
        }
    }

    fn send_changes(
        &mut self,
        thread: Thread,
        ring: &mut Ring,
        on_new_code: &mut dyn FnMut(usize),
    ) {
        let (layout, mut walked) = (python().layout, std::mem::take(&mut self.walked));
        walked.clear();
        let frames = thread.frames(layout).take(MAX_DEPTH);
        frames.for_each(|frame| walked.push((frame.position(layout), frame)));
        if walked.len() == MAX_DEPTH {
            walked.truncate(KEPT_OF_DEEP);
        }
        let pairs = walked.iter().rev().zip(&self.sent);
        let common = pairs.take_while(|(now, sent)| now.0 == **sent).count();
        self.sent.truncate(common);
        if common == walked.len() {
            ring.put([head(RETURN, common as u64)]);
        }
        for &(position, frame) in walked.iter().rev().skip(common) {
            let known = self.numbers.get(&position).copied();
            let number = known.unwrap_or_else(|| self.declare(position, frame, ring, on_new_code));
            ring.put([head(CALL, pair(self.sent.len() as u64, number.into()))]);
            self.sent.push(position);
        }
        self.walked = walked;
    }

    #[cold]
    fn declare(
        &mut self,
        position: u64,
        frame: Frame,
        ring: &mut Ring,
        on_new_code: &mut dyn FnMut(usize),
    ) -> u32 {
        let code = frame.code();
        let lines = pair(code.map_or(0, Object::first_line).into(), frame.line().into());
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
