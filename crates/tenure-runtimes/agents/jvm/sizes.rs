//! The sizes of the heap, and of the memory outside it.

use std::ffi::CStr;
use std::time::{Duration, Instant};

use crate::collections::beans;
use crate::sys::{Global, Jni, Object, agent_bytes, native_bytes};

/// `malloc` is locked while it adds up, so that gets one part in this many of the time.
const PERIOD_PER_WORK: u32 = 100;
const MAX_PERIOD: Duration = Duration::from_secs(1);
const AFTER_COLLECTION: &CStr = c"getCollectionUsage";

pub struct Sizes {
    runtime: Global,
    limit: u64,
    /// The JDK's own count of the bytes in direct buffers.
    buffers: Option<Global>,
    pools: Option<Pools>,
    metaspace: Option<u64>,
    native: Option<u64>,
    native_is_due: Instant,
}

#[derive(Default)]
struct Pools {
    heap: Vec<Global>,
    metaspace: Option<Global>,
}

impl Sizes {
    pub fn find(jni: Jni) -> Option<Self> {
        let runtime =
            jni.call_static(c"java/lang/Runtime", c"getRuntime", c"()Ljava/lang/Runtime;")?;
        let counter = c"Ljava/util/concurrent/atomic/AtomicLong;";
        let buffers = jni.get_static(c"java/nio/Bits", c"RESERVED_MEMORY", counter);
        Some(Self {
            limit: jni.call_count(&runtime, c"maxMemory")?,
            runtime: jni.global(&runtime)?,
            buffers: buffers.and_then(|count| jni.global(&count)),
            pools: Pools::find(jni),
            metaspace: None,
            native: None,
            native_is_due: Instant::now(),
        })
    }

    /// Garbage included.
    pub fn heap(&self, jni: Jni) -> u64 {
        let ask = |method| jni.call_count(&self.runtime, method).unwrap_or(0);
        loop {
            let (total, free) = (ask(c"totalMemory"), ask(c"freeMemory"));
            if total == ask(c"totalMemory") {
                return total.saturating_sub(free);
            }
        }
    }

    /// Asking a pool allocates, and we must not be what runs the program out of memory.
    fn pools_if_room(&self, heap: u64) -> Option<&Pools> {
        self.pools.as_ref().filter(|_| heap + self.limit / 8 + (1 << 20) < self.limit)
    }

    /// What the last major collection left. The next report will have nothing stale in it.
    pub fn live(&mut self, jni: Jni) -> u64 {
        self.native_is_due = Instant::now();
        let heap = self.heap(jni);
        let left = self.pools_if_room(heap).and_then(|pools| {
            pools.heap.iter().map(|pool| used(jni, pool, AFTER_COLLECTION)).sum()
        });
        left.map_or(heap, |left: u64| left.min(heap))
    }

    /// As JSON. `ours` is what the JVM has taken from `malloc` for our sake.
    pub fn report(&mut self, jni: Jni, heap: u64, ours: u64) -> String {
        let pools = self.pools_if_room(self.heap(jni));
        let metaspace = pools.and_then(|pools| used(jni, pools.metaspace.as_deref()?, c"getUsage"));
        self.metaspace = metaspace.or(self.metaspace);
        let buffers = self.buffers.as_ref().and_then(|count| jni.call_count(count, c"get"));
        let start = Instant::now();
        if start >= self.native_is_due {
            let others = buffers.unwrap_or(0) + ours;
            self.native = native_bytes().and_then(|all| all.checked_sub(others)).or(self.native);
            self.native_is_due = start + MAX_PERIOD.min(start.elapsed() * PERIOD_PER_WORK);
        }
        let json = |number: Option<u64>| number.map_or("null".into(), |number| number.to_string());
        let [buffers, metaspace, native] = [buffers, self.metaspace, self.native].map(json);
        let ours = ours + agent_bytes();
        format!(
            r#"{{"heap":{heap},"buffers":{buffers},"metaspace":{metaspace},"native":{native},"ours":{ours}}}"#
        )
    }
}

impl Pools {
    fn find(jni: Jni) -> Option<Self> {
        let mut pools = Self::default();
        for pool in beans(jni, c"getMemoryPoolMXBeans")? {
            if jni.call_text(&pool, c"getName")? == b"Metaspace" {
                pools.metaspace = Some(pool);
            } else if used(jni, &pool, AFTER_COLLECTION).is_some() {
                pools.heap.push(pool);
            }
        }
        Some(pools).filter(|pools| !pools.heap.is_empty())
    }
}

fn used(jni: Jni, pool: &Object, when: &CStr) -> Option<u64> {
    let usage = jni.call(pool, when, c"()Ljava/lang/management/MemoryUsage;")?;
    jni.call_count(&usage, c"getUsed")
}
