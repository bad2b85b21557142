//! Sampled allocations, queued by the threads that make them.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::mem::{MaybeUninit, take};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::link::{Text, message};
use crate::sys::{Jni, Jvmti, Method, Object, Position, Weak};
use crate::{AGENT, methods, waits};

/// Outer frames beyond these are lost.
const DEPTH: usize = 256;
/// With this many numbers queued, threads wait for Tenure to catch up.
const FULL: usize = 1 << 21;

static QUEUE: LazyLock<Mutex<Queue>> = LazyLock::new(Mutex::default);

thread_local! {
    /// Set while this thread works for us, to the number of samples that were passed over.
    static OURS: Cell<Option<u32>> = const { Cell::new(None) };
}

#[derive(Default)]
struct Queue {
    batch: Batch,
    classes: HashMap<Vec<u8>, u64>,
    methods: HashMap<Method, u64, BuildHasherDefault<AddressHasher>>,
    /// The last sample's stack, outermost first.
    stack: Vec<Position>,
}

#[derive(Default)]
pub struct Batch {
    /// Messages for the classes and methods that are new. They are numbered in this order.
    pub names: String,
    /// For each: its time, class, size, how many outer frames it shares with the one before, how
    /// many more it has, and for each of those a method and one more than the offset in it.
    pub births: Vec<u64>,
    /// A weak reference to each.
    pub objects: Vec<Weak>,
    /// How many were left out, since Tenure did not take them.
    pub lost: u64,
}

/// Never held across a call into the JVM, where a thread can be stopped for any time. Dropping a
/// reference is such a call.
fn queue() -> MutexGuard<'static, Queue> {
    QUEUE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn take_batch() -> Batch {
    take(&mut queue().batch)
}

/// Empties the tables too.
pub fn take_last_batch() -> Batch {
    take(&mut *queue()).batch
}

/// Runs `work`, whose allocations are not the program's.
pub fn as_ours<T>(work: impl FnOnce() -> T) -> T {
    let before = OURS.replace(Some(0));
    let result = work();
    OURS.set(before);
    result
}

pub fn is_ours() -> bool {
    OURS.get().is_some()
}

/// Sampling begins only with a thread's next allocation buffer, so this uses up the present one.
pub fn prime(jni: Jni) {
    as_ours(|| {
        for _ in (0..1 << 18).take_while(|_| OURS.get() == Some(0)) {
            jni.byte_array(256);
        }
    });
}

pub extern "C" fn sampled(_: Jvmti, jni: Jni, _: Object, object: Object, class: Object, size: i64) {
    if let Some(passed) = OURS.get() {
        OURS.set(Some(passed.saturating_add(1)));
    } else if !jni.is_throwing() {
        as_ours(|| enqueue(jni, &object, &class, size as u64));
        waits::wait_if_held();
    }
}

fn enqueue(jni: Jni, object: &Object, class: &Object, bytes: u64) -> Option<()> {
    let agent = AGENT.get()?;
    let mut room = [MaybeUninit::uninit(); DEPTH];
    let stack = agent.jvmti.stack(&mut room);
    stack.reverse();
    let class = agent.jvmti.signature(class)?;
    let weak = jni.weak(object)?;
    let mut may_wait = true;
    loop {
        let mut queue = queue();
        let full = queue.batch.births.len() >= FULL;
        if waits::is_closed() || (full && (!may_wait || queue.batch.lost > 0)) {
            queue.batch.lost += 1;
            return None;
        }
        if full {
            drop(queue);
            may_wait = waits::wait_while(|| self::queue().batch.births.len() >= FULL);
            continue;
        }
        let Err(method) = queue.add(agent.microseconds(), &class, bytes, stack) else {
            queue.batch.objects.push(weak);
            return Some(());
        };
        drop(queue);
        // Only while it is on our stack is it certain that its class is still there.
        let description = methods::describe(agent.jvmti, jni, method);
        self::queue().add_method(method, &description);
    }
}

impl Queue {
    /// Fails with a method that has to be introduced first.
    fn add(
        &mut self,
        time: u64,
        name: &[u8],
        bytes: u64,
        stack: &[Position],
    ) -> Result<(), Method> {
        let class = self.classes.get(name).copied().unwrap_or_else(|| {
            self.batch.names += &message("class", format_args!(r#""name":{}"#, Text(name)));
            self.classes.insert(name.into(), self.classes.len() as u64);
            self.classes.len() as u64 - 1
        });
        let shared = self.stack.iter().zip(stack).take_while(|(old, new)| old == new).count();
        let (births, inner) = (&mut self.batch.births, stack.iter().skip(shared));
        let start = births.len();
        births.extend([time, class, bytes, shared as u64, inner.len() as u64]);
        for position in inner.clone() {
            let Some(&method) = self.methods.get(&position.method) else {
                births.truncate(start);
                return Err(position.method);
            };
            births.extend([method, (position.offset + 1) as u64]);
        }
        self.stack.truncate(shared);
        self.stack.extend(inner);
        Ok(())
    }

    fn add_method(&mut self, method: Method, description: &str) {
        let next = self.methods.len() as u64;
        if *self.methods.entry(method).or_insert(next) == next {
            self.batch.names += description;
        }
    }
}

/// There is a look-up for each frame, and the standard hash would cost more than all the rest.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {}

    fn write_usize(&mut self, address: usize) {
        self.0 = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
