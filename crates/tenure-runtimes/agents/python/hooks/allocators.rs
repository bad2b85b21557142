//! Stands in front of the interpreter's allocators for objects and for their storage.
//!
//! With a tracer, it only notes each block's size. Without one, it samples blocks as a Poisson
//! process over bytes, and reports when those are freed. Other interpreters may call it at any time,
//! so the quick paths use atomics, in which a lost update does no harm.

use std::cell::UnsafeCell;
use std::hash::{BuildHasher, RandomState};
use std::mem::MaybeUninit;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU8, AtomicUsize};

use super::tracer;
use crate::agent::{self, Agent};
use crate::cpython::{Allocator, Thread, python};
use crate::shared::addresses::ByAddress;
use crate::shared::records::{OUT_OF_MEMORY, SAMPLE, head};

/// `PYMEM_DOMAIN_MEM` and `PYMEM_DOMAIN_OBJ`, less one.
const STORAGE: usize = 0;
const OBJECTS: usize = 1;
/// With a tracer, this much is allocated between two looks at whether we still have its slot.
const CHECK_BYTES: isize = 4096;
const FILTER_SLOTS: usize = 1 << 17;

struct Original(UnsafeCell<MaybeUninit<Allocator>>, AtomicBool);

// SAFETY: It is written only while our hook is not in use.
unsafe impl Sync for Original {}

/// Each with whether we are in front of it.
static ORIGINALS: [Original; 2] =
    [const { Original(UnsafeCell::new(MaybeUninit::uninit()), AtomicBool::new(false)) }; 2];
static UNTIL_NEXT: AtomicIsize = AtomicIsize::new(isize::MAX);
static LATEST_BLOCK: AtomicUsize = AtomicUsize::new(0);
static LATEST_SIZE: AtomicUsize = AtomicUsize::new(0);
/// By a hash of the address: how many watched blocks may be there. One that is full stays so.
static FILTER: [AtomicU8; FILTER_SLOTS] = [const { AtomicU8::new(0) }; FILTER_SLOTS];

pub struct Sampler {
    interval: f64,
    random: u64,
    /// The blocks that are samples or code that a stack has named, and whether each is a sample.
    watched: ByAddress<bool>,
}

impl Sampler {
    pub fn new(interval: u64) -> Self {
        // A forked child would repeat its parent's choices.
        let random = RandomState::new().hash_one(std::process::id()) | 1;
        Self { interval: interval as f64, random, watched: ByAddress::default() }
    }

    fn next_gap(&mut self) -> isize {
        self.random ^= self.random << 13;
        self.random ^= self.random >> 7;
        self.random ^= self.random << 17;
        let uniform = ((self.random >> 11) + 1) as f64 / (1_u64 << 53) as f64;
        (-uniform.ln() * self.interval) as isize
    }

    fn watch(&mut self, block: usize, is_sample: bool) {
        *self.watched.entry(block as u64).or_insert_with(|| {
            filter(block).store(filter(block).load(Relaxed).saturating_add(1), Relaxed);
            false
        }) |= is_sample;
    }
}

#[inline(always)]
fn filter(block: usize) -> &'static AtomicU8 {
    let [first, ..] = &FILTER;
    FILTER.get((block >> 4 ^ block >> 21) % FILTER_SLOTS).unwrap_or(first)
}

#[inline(always)]
fn original<const DOMAIN: usize>() -> &'static Allocator {
    let [storage, objects] = &ORIGINALS;
    // SAFETY: It was filled in before our hook could be called.
    unsafe { (*if DOMAIN == STORAGE { storage } else { objects }.0.get()).assume_init_ref() }
}

pub fn hook(thread: Thread, agent: &mut Agent) {
    let samples = agent.sampler.is_some();
    if samples {
        // A forked child has its parent's.
        FILTER.iter().filter(|it| it.load(Relaxed) != 0).for_each(|it| it.store(0, Relaxed));
    } else {
        tracer::hook(thread, agent, true);
    }
    UNTIL_NEXT.store(next_gap(agent), Relaxed);
    hook_domain::<STORAGE>(thread, samples);
    hook_domain::<OBJECTS>(thread, samples);
}

/// `-X tracemalloc` takes the tracer's slot while the interpreter starts, so until then every block is a look.
fn next_gap(agent: &mut Agent) -> isize {
    let check = || if is_starting() { -1 } else { CHECK_BYTES };
    agent.sampler.as_mut().map_or_else(check, Sampler::next_gap)
}

fn is_starting() -> bool {
    (python().api.is_initialised)() == 0
}

fn hook_domain<const DOMAIN: usize>(_: Thread, sees_frees: bool) {
    let Some(Original(slot, is_hooked)) = ORIGINALS.get(DOMAIN) else { return };
    if is_hooked.swap(true, Relaxed) {
        return;
    }
    let api = &python().api;
    // SAFETY: We have the lock. Ours passes everything on, so it may free what was allocated before.
    unsafe {
        (api.get_allocator)(DOMAIN as i32 + 1, slot.get().cast());
        let ours = Allocator {
            context: original::<DOMAIN>().context,
            malloc: malloc::<DOMAIN>,
            calloc: calloc::<DOMAIN>,
            realloc: realloc::<DOMAIN>,
            free: if sees_frees { free::<DOMAIN> } else { original::<DOMAIN>().free },
        };
        (api.set_allocator)(DOMAIN as i32 + 1, &ours);
    }
}

pub fn unhook(thread: Thread) {
    UNTIL_NEXT.store(isize::MAX, Relaxed);
    unhook_domain::<STORAGE>(thread);
    unhook_domain::<OBJECTS>(thread);
}

/// If another tool has since stood in front of us, we must stay.
fn unhook_domain<const DOMAIN: usize>(_: Thread) {
    let (api, mut current) = (&python().api, MaybeUninit::<Allocator>::uninit());
    // SAFETY: We have the lock, and the first call fills it in.
    unsafe {
        (api.get_allocator)(DOMAIN as i32 + 1, current.as_mut_ptr());
        if current.assume_init().malloc as usize == malloc::<DOMAIN> as *const () as usize {
            (api.set_allocator)(DOMAIN as i32 + 1, original::<DOMAIN>());
            ORIGINALS.get(DOMAIN).into_iter().for_each(|it| it.1.store(false, Relaxed));
        }
    }
}

/// The size of a block, if it is the last that was allocated for an object.
#[inline(always)]
pub fn size_if_latest(block: usize) -> Option<usize> {
    (LATEST_BLOCK.load(Relaxed) == block).then(|| LATEST_SIZE.load(Relaxed))
}

unsafe extern "C" fn malloc<const DOMAIN: usize>(context: usize, size: usize) -> usize {
    // SAFETY: The arguments are passed on.
    allocated::<DOMAIN>(unsafe { (original::<DOMAIN>().malloc)(context, size) }, size)
}

unsafe extern "C" fn calloc<const DOMAIN: usize>(context: usize, n: usize, size: usize) -> usize {
    // SAFETY: The arguments are passed on.
    let block = unsafe { (original::<DOMAIN>().calloc)(context, n, size) };
    allocated::<DOMAIN>(block, n.wrapping_mul(size))
}

unsafe extern "C" fn realloc<const DOMAIN: usize>(
    context: usize,
    old: usize,
    size: usize,
) -> usize {
    // SAFETY: The arguments are passed on.
    let block = unsafe { (original::<DOMAIN>().realloc)(context, old, size) };
    if block != 0 {
        freed(old);
    }
    allocated::<DOMAIN>(block, size)
}

unsafe extern "C" fn free<const DOMAIN: usize>(context: usize, block: usize) {
    freed(block);
    // SAFETY: The arguments are passed on.
    unsafe { (original::<DOMAIN>().free)(context, block) }
}

#[inline(always)]
fn allocated<const DOMAIN: usize>(block: usize, size: usize) -> usize {
    if DOMAIN == OBJECTS {
        LATEST_BLOCK.store(block, Relaxed);
        LATEST_SIZE.store(size, Relaxed);
    }
    let left = UNTIL_NEXT.load(Relaxed).wrapping_sub(size as isize);
    UNTIL_NEXT.store(left, Relaxed);
    if left < 0 || block == 0 {
        picked(block, size);
    }
    block
}

#[cold]
fn picked(block: usize, size: usize) {
    agent::with(|agent, thread| {
        UNTIL_NEXT.store(next_gap(agent), Relaxed);
        if block == 0 {
            if !std::mem::replace(&mut agent.has_run_out_of_memory, true) {
                agent.ring.put_urgent(&[head(OUT_OF_MEMORY, 0)]);
            }
            return;
        }
        agent.follow_collector(thread);
        let Some(sampler) = &mut agent.sampler else {
            return tracer::hook(thread, agent, is_starting());
        };
        agent.stacks.send(thread, &mut agent.ring, &mut |code| sampler.watch(code, false));
        sampler.watch(block, true);
        agent.ring.put([head(SAMPLE, block as u64), size as u64]);
    });
}

#[inline(always)]
fn freed(block: usize) {
    if filter(block).load(Relaxed) != 0 {
        watched_block_freed(block);
    }
}

#[cold]
fn watched_block_freed(block: usize) {
    agent::with(|agent, thread| {
        let is_sample = agent.sampler.as_mut()?.watched.remove(&(block as u64))?;
        let count = filter(block).load(Relaxed);
        if count != u8::MAX {
            filter(block).store(count.saturating_sub(1), Relaxed);
        }
        agent.stacks.code_died(block);
        agent.follow_collector(thread);
        is_sample.then(|| agent.put_death(thread, block))
    });
}
