//! Threads and their frames. Asking for a frame's object would allocate one.

use std::num::NonZeroUsize;

use super::{Layout, Object, python, read};

const INTERPRETER: usize = 16;
/// Owners from this one on mark a call from C, and run no code.
const FIRST_SHIM_OWNER: u8 = 3;
/// In 3.14 a reference on a stack has this bit if it is borrowed, and both if it is an integer.
const BORROWED: usize = 1;
const TAGS: usize = 3;
/// How many slots are in use or, in 3.14, where they end.
const STACK_TOP: usize = 64;

/// A `PyThreadState`, while this thread has the lock of its interpreter.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Thread(NonZeroUsize);

/// A frame whose code is alive.
#[derive(Clone, Copy)]
pub struct Frame(usize);

/// A frame of any kind as it was seen, and the instruction that it had reached.
#[derive(Clone, Copy, PartialEq)]
pub struct Link {
    pub address: usize,
    pub position: u64,
}

impl Thread {
    #[inline(always)]
    pub fn interpreter(self) -> usize {
        // SAFETY: Every version has it there.
        unsafe { read(self.0.get() + INTERPRETER) }
    }

    /// What `threading.get_ident` gives there.
    pub fn id(self) -> u64 {
        // SAFETY: The layout is this version's.
        unsafe { read(self.0.get() + python().layout.thread_id) }
    }

    /// This one's interpreter's, the newest first.
    pub fn all(self) -> impl Iterator<Item = Self> {
        let api = &python().api;
        // SAFETY: It is an interpreter.
        let first = unsafe { (api.first_thread)(self.interpreter()) };
        std::iter::successors(first, |&thread| (api.next_thread)(thread))
    }

    /// Those that run code, the innermost first.
    pub fn frames(self, layout: &Layout) -> impl Iterator<Item = Frame> {
        self.chain(layout).filter_map(|link| link.frame(layout))
    }

    /// The innermost first.
    #[inline(always)]
    pub fn chain(self, layout: &Layout) -> impl Iterator<Item = Link> {
        let (mut next, previous) = (self.innermost(layout), layout.frame.previous);
        std::iter::from_fn(move || {
            let frame = Some(Frame(next)).filter(|it| it.0 != 0)?;
            // SAFETY: The layout is this version's. A frame leaves the chain before it is cleared.
            next = unsafe { read(frame.0 + previous) };
            Some(Link { address: frame.0, position: frame.position(layout) })
        })
    }

    /// Whether [`Thread::chain`] would give these, the last first.
    #[inline(always)]
    pub fn has_chain(self, links: &[Link], layout: &Layout) -> bool {
        last_difference(self.innermost(layout), links, layout).is_none()
    }

    #[inline(always)]
    fn innermost(self, layout: &Layout) -> usize {
        // SAFETY: The layout is this version's.
        unsafe {
            let first: usize = read(self.0.get() + layout.top_frame.0);
            layout.top_frame.1.filter(|_| first != 0).map_or(first, |offset| read(first + offset))
        }
    }
}

impl Link {
    /// In no chain.
    pub const NONE: Self = Self { address: usize::MAX, position: 0 };

    /// For one that is in its thread's chain now: the last of `links` that is not as the chain has it, from
    /// this one outwards.
    #[inline(always)]
    pub fn last_difference(self, links: &[Link], layout: &Layout) -> Option<usize> {
        last_difference(self.address, links, layout)
    }

    /// For one that is in its thread's chain now. `None` if it only marks a call from C.
    pub fn frame(self, layout: &Layout) -> Option<Frame> {
        let owner = layout.frame.owner;
        // SAFETY: The layout is this version's.
        (owner == 0 || unsafe { read::<u8>(self.address + owner) } < FIRST_SHIM_OWNER)
            .then_some(Frame(self.address))
    }
}

/// It is faster than a walk, since no read waits for the one before. In 3.10, whose positions are not
/// pointers, everything differs.
#[inline(always)]
fn last_difference(mut next: usize, links: &[Link], layout: &Layout) -> Option<usize> {
    let (previous, instruction) = (layout.frame.previous, layout.frame.instruction);
    for (at, link) in links.iter().enumerate().rev() {
        let mut frame = link.address;
        // SAFETY: The assembly is empty. It only keeps the compiler from reading by way of `next`, which it
        // knows to be equal. The frame is read once it has been found in the chain.
        unsafe {
            std::arch::asm!("/* {} */", inout(reg) frame, options(pure, nomem, nostack, preserves_flags));
            if next != link.address || read::<u64>(frame + instruction) != link.position {
                return Some(at);
            }
            next = read(frame + previous);
        }
    }
    (next != 0).then_some(0)
}

impl Frame {
    /// That of a frame object, a generator or a coroutine. `holds` says whether the collector is shown
    /// an address, which is the only sign that every version gives of a frame that is not cleared.
    pub fn of(object: Object, holds: impl Fn(usize) -> bool) -> Option<Self> {
        const OWN_FRAME: usize = 24;
        let (python, class) = (python(), object.class());
        let (api, layout) = (&python.api, python.layout);
        let is_generator =
            [api.generator_type, api.coroutine_type, api.async_generator_type].contains(&class);
        // SAFETY: It is of that class. In 3.10, a generator holds a frame object.
        let frame = unsafe {
            match (class == api.frame_type, is_generator, python.minor) {
                (true, _, 10) => object.address(),
                (true, _, _) => object.field(OWN_FRAME),
                (_, true, 11..) => object.address() + layout.generator_frame,
                _ => 0,
            }
        };
        // SAFETY: The frame's memory is there, whatever is left in it.
        let code = (frame != 0).then(|| unsafe { read::<usize>(frame + layout.frame.code) })?;
        holds(code & !TAGS).then_some(Self(frame))
    }

    /// It may be `None` or something else in a frame that runs no Python code.
    pub fn code(self) -> Option<Object> {
        // SAFETY: The layout is this version's.
        let code =
            unsafe { Object::at(read::<usize>(self.0 + python().layout.frame.code) & !TAGS) };
        code.filter(|code| code.is(python().api.code_type))
    }

    /// Stands for one instruction of one function, for as long as that lives.
    #[inline(always)]
    fn position(self, layout: &Layout) -> u64 {
        // SAFETY: The layout is this version's.
        unsafe {
            match layout.code.instructions {
                0 => {
                    let number = u64::from(read::<u32>(self.0 + layout.frame.instruction));
                    (read::<u64>(self.0 + layout.frame.code) >> 4) ^ (number << 44)
                }
                _ => read(self.0 + layout.frame.instruction),
            }
        }
    }

    /// Zero if the instruction has none.
    pub fn line(self) -> u32 {
        let (layout, Some(code)) = (python().layout, self.code()) else { return 0 };
        // SAFETY: The layout is this version's. An offset out of range only gives no line.
        unsafe {
            let offset = match layout.code.instructions {
                0 => read::<i32>(self.0 + layout.frame.instruction).saturating_mul(2),
                first => self.position(layout).wrapping_sub((code.address() + first) as u64) as i32,
            };
            (python().api.line_at)(code, offset).max(0) as u32
        }
    }

    /// Each variable's name, and the address of its value.
    pub fn variables(self) -> impl Iterator<Item = (Object, usize)> {
        let names = self.code().into_iter().flat_map(Object::variable_names);
        names.enumerate().filter_map(move |(at, name)| Some((name, self.slot(at)?.0)))
    }

    /// What the variables and the stack of a running frame hold, and whether each reference is counted.
    pub fn values(self) -> impl Iterator<Item = (Object, bool)> {
        let variables = self.code().map_or(0, |code| code.variable_names().count());
        let first = self.0 + python().layout.frame.locals;
        // SAFETY: The layout is this version's. Before 3.14, the top is -1 in a frame that is being
        // run, and in 3.14 it is null.
        let top = unsafe {
            match python().minor {
                10 => 0,
                11..=13 => read::<i32>(self.0 + STACK_TOP).max(0) as usize,
                _ => read::<usize>(self.0 + STACK_TOP).saturating_sub(first) / 8,
            }
        };
        let slots = (0..variables.max(top)).filter_map(move |at| self.slot(at));
        // SAFETY: A slot that is in use holds an object.
        slots
            .filter_map(|(address, is_counted)| Some((unsafe { Object::at(address) }?, is_counted)))
    }

    fn slot(self, at: usize) -> Option<(usize, bool)> {
        // SAFETY: The callers stay within the frame.
        let word: usize = unsafe { read(self.0 + python().layout.frame.locals + 8 * at) };
        (word & TAGS != TAGS && word & !TAGS != 0).then_some((word & !TAGS, word & BORROWED == 0))
    }
}

/// Code objects.
impl Object {
    fn code_field(self, offset: usize) -> Option<Object> {
        // SAFETY: The callers pass offsets of this version's objects.
        self.is(python().api.code_type).then(|| unsafe { self.field(offset) })?
    }

    pub fn code_name(self) -> Option<Object> {
        self.code_field(python().layout.code.name)
    }

    pub fn code_file(self) -> Option<Object> {
        self.code_field(python().layout.code.file)
    }

    pub fn first_line(self) -> u32 {
        let offset = python().layout.code.first_line;
        // SAFETY: It is of that class.
        if self.is(python().api.code_type) { unsafe { self.field(offset) } } else { 0 }
    }

    /// Whether it is that of an `async def` with no `yield`.
    pub fn is_coroutine_code(self) -> bool {
        const COROUTINE: u32 = 0x80;
        let offset = python().layout.code.flags;
        // SAFETY: It is of that class.
        self.is(python().api.code_type) && unsafe { self.field::<u32>(offset) } & COROUTINE != 0
    }

    /// Its constants, and the globals and attributes that it names.
    pub fn constants_and_names(self) -> impl Iterator<Item = Object> {
        let code = &python().layout.code;
        let tuples =
            [code.constants, code.names].into_iter().filter_map(move |at| self.code_field(at));
        tuples.flat_map(|tuple| tuple.items().iter().flatten().copied())
    }

    /// In the order of a frame's slots, so those that it shares with outer functions are the last.
    pub fn variable_names(self) -> impl Iterator<Item = Object> {
        const CELLS_AND_FREE: [usize; 2] = [88, 80];
        let more = CELLS_AND_FREE.into_iter().filter(|_| python().minor == 10);
        let tuples = [python().layout.code.variables].into_iter().chain(more);
        let tuples = tuples.filter_map(move |at| self.code_field(at));
        tuples.flat_map(|tuple| tuple.items().iter().flatten().copied())
    }
}
