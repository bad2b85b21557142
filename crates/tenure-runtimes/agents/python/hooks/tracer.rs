//! Every birth and death, from the interpreter's reference tracer.
//!
//! There is one slot for a tracer, and whoever comes last takes it. `tracemalloc`'s is a part of the
//! interpreter and can be called at any time, so we take the slot back and pass its calls on. Any
//! other tool keeps the slot until it leaves it empty.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::allocators;
use crate::agent::{self, Agent};
use crate::cpython::{Object, Thread, Tracer, Type, flags, library_of, python};
use crate::link::Ring;
use crate::shared::addresses::ByAddress;
use crate::shared::records::{BIRTH, EVICTED, LAST_SIZE, head, pair};

const CREATE: c_int = 0;
const DESTROY: c_int = 1;

/// `tracemalloc`'s tracer, while it runs.
static NEXT: AtomicUsize = AtomicUsize::new(0);

/// The numbers by which Tenure knows classes.
#[derive(Default)]
pub struct Classes {
    numbers: ByAddress<u32>,
    /// Some of those, by their addresses' middle bits.
    recent: [(usize, u32); 32],
    vacant: Vec<u32>,
    /// Whether we have had the slot, and the tracer that has it now if that is another's.
    has_hooked: bool,
    rival: usize,
}

impl Classes {
    #[inline(always)]
    fn number(&mut self, class: Type, ring: &mut Ring) -> u32 {
        let address = class.object().address();
        match self.recent.get(self.place(address)) {
            Some(&(known, number)) if known == address => number,
            _ => self.look_up(class, ring),
        }
    }

    #[inline(always)]
    fn place(&self, address: usize) -> usize {
        ((address >> 5) ^ (address >> 10)) % self.recent.len()
    }

    #[inline(never)]
    fn look_up(&mut self, class: Type, ring: &mut Ring) -> u32 {
        let (address, place) = (class.object().address(), self.place(class.object().address()));
        let known = self.numbers.get(&(address as u64)).copied();
        let number = known.unwrap_or_else(|| self.declare(class, ring));
        self.recent.get_mut(place).into_iter().for_each(|slot| *slot = (address, number));
        number
    }

    #[cold]
    fn died(&mut self, class: Object) {
        self.recent = Default::default();
        self.vacant.extend(self.numbers.remove(&(class.address() as u64)));
    }

    #[cold]
    fn declare(&mut self, class: Type, ring: &mut Ring) -> u32 {
        let (number, mut words) = (self.vacant.pop().unwrap_or(self.numbers.len() as u32), vec![]);
        self.numbers.insert(class.object().address() as u64, number);
        class.describe(number, &mut words);
        ring.put(words);
        number
    }
}

fn current(_: Thread) -> (usize, bool) {
    let mut data = null_mut();
    // SAFETY: We have the lock.
    let tracer = python().api.get_tracer.and_then(|get| unsafe { get(&mut data) });
    (tracer.map_or(0, |tracer| tracer as usize), !data.is_null())
}

fn set(_: Thread, tracer: usize) {
    if let Some(set) = python().api.set_tracer {
        // SAFETY: We have the lock, and it is zero or a tracer that needs no data.
        unsafe { set(std::mem::transmute::<usize, Option<Tracer>>(tracer), 0) };
    }
}

/// Takes the slot if it is not ours, and may be. It is called again and again. With `is_prompt`, no object
/// has come or gone since the slot was last looked at.
pub fn hook(thread: Thread, agent: &mut Agent, is_prompt: bool) {
    let (ours, (theirs, has_data)) = (trace as *const () as usize, current(thread));
    if theirs == ours && agent.classes.has_hooked && agent.classes.rival == 0
        || theirs != 0 && theirs == agent.classes.rival
    {
        return;
    }
    let is_interpreters = || library_of(theirs) == library_of(python().api.lock as usize);
    if theirs != 0 && theirs != ours && (has_data || !is_interpreters()) {
        agent.classes.rival = theirs;
        return agent.ring.put([head(EVICTED, 0)]);
    }
    if theirs != ours {
        NEXT.store(theirs, Relaxed);
        set(thread, ours);
    }
    if agent.classes.rival != 0 || agent.classes.has_hooked && !is_prompt {
        agent.ring.put([head(EVICTED, 1)]);
    }
    agent.stacks.forget();
    agent.classes = Classes { has_hooked: true, ..Classes::default() };
}

pub fn unhook(thread: Thread) {
    if current(thread).0 == trace as *const () as usize {
        set(thread, NEXT.load(Relaxed));
    }
}

extern "C" fn trace(object: Option<Object>, event: c_int, _: *mut c_void) -> c_int {
    // SAFETY: It is zero, or a tracer.
    let next = unsafe { std::mem::transmute::<usize, Option<Tracer>>(NEXT.load(Relaxed)) };
    next.map_or_else(|| record(object, event), |next| record_and_pass_on(object, event, next))
}

#[cold]
fn record_and_pass_on(object: Option<Object>, event: c_int, next: Tracer) -> c_int {
    record(object, event);
    next(object, event, null_mut())
}

#[inline(always)]
fn record(object: Option<Object>, event: c_int) -> c_int {
    match (object, event) {
        (Some(object), CREATE) => on_birth(object),
        (Some(object), DESTROY) => on_death(object),
        _ => {}
    }
    0
}

/// Apart, so that a death does not save all the registers that a birth needs.
#[inline(never)]
fn on_birth(object: Object) {
    agent::with(|agent, thread| born(agent, thread, object));
}

#[inline(never)]
fn on_death(object: Object) {
    agent::with(|agent, thread| died(agent, thread, object));
}

#[inline(always)]
fn born(agent: &mut Agent, thread: Thread, object: Object) {
    agent.follow_collector(thread);
    agent.stacks.send_if_changed(thread, &mut agent.ring);
    let class = object.class();
    let number = agent.classes.number(class, &mut agent.ring);
    // It is not filled in yet, so only the allocator knows its length. One from a free list has none,
    // or is a tuple, which keeps its own.
    let bytes =
        allocators::size_if_latest(object.address() - class.header_size()).unwrap_or_else(|| {
            let items = if class == python().api.tuple_type { object.items().len() } else { 1 };
            class.header_size() + class.basic_size() + items * class.item_size()
        });
    agent.ring.put([head(BIRTH, object.address() as u64), pair(number.into(), bytes as u64)]);
}

#[inline(always)]
fn died(agent: &mut Agent, thread: Thread, object: Object) {
    agent.follow_collector(thread);
    if !object.class().has(flags::STRING | flags::INTEGER | flags::TUPLE | flags::BYTES) {
        before_death(agent, object);
    }
    agent.put_death(thread, object.address());
}

#[inline(never)]
fn before_death(agent: &mut Agent, object: Object) {
    if let Some(bytes) = size_with_storage(object) {
        agent.ring.put([head(LAST_SIZE, bytes as u64)]);
    } else if object.is(python().api.code_type) {
        agent.stacks.code_died(object.address());
    } else if object.class().has(flags::TYPE) {
        agent.classes.died(object);
    }
}

/// For the built-in containers, which are born empty. Most die before any measurement.
#[inline(always)]
fn size_with_storage(object: Object) -> Option<usize> {
    const LIST_CAPACITY: usize = 32;
    const BYTEARRAY_CAPACITY: usize = 24;
    const SET_MASK: usize = 32;
    const SMALL_SET: usize = 8;
    let (api, class) = (&python().api, object.class());
    // SAFETY: It is of that very class, and its deallocation has not begun.
    let storage = unsafe {
        if class == api.dict_type {
            ((api.dict_bytes)(object) as usize).saturating_sub(class.basic_size())
        } else if class == api.list_type {
            8 * object.field::<isize>(LIST_CAPACITY).max(0) as usize
        } else if class == api.set_type || class == api.frozenset_type {
            let slots = object.field::<usize>(SET_MASK) + 1;
            if slots > SMALL_SET { 16 * slots } else { 0 }
        } else if class == api.bytearray_type {
            object.field(BYTEARRAY_CAPACITY)
        } else {
            0
        }
    };
    (storage != 0).then(|| class.header_size() + class.basic_size() + storage)
}
