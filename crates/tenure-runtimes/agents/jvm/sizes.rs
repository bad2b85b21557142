//! The sizes of the heap, and of the memory outside it.

use std::time::{Duration, Instant};

use crate::collections::beans;
use crate::link::Maybe;
use crate::sys::{Jni, Method, Object, native_bytes};

/// `malloc` is locked while it adds up, so that gets one part in this many of the time.
const PERIOD_PER_WORK: u32 = 100;
const MAX_PERIOD: Duration = Duration::from_secs(1);

pub struct Sizes {
    runtime: Object,
    total: Method,
    free: Method,
    limit: u64,
    /// The JDK's own count of the bytes in direct buffers.
    buffers: Option<(Object, Method)>,
    pools: Option<Pools>,
    metaspace: Option<u64>,
    native: Option<u64>,
    native_is_due: Instant,
}

struct Pools {
    heap: Vec<Object>,
    metaspace: Option<Object>,
    usage: Method,
    usage_after_collection: Method,
    used: Method,
}

impl Sizes {
    pub fn find(jni: Jni) -> Option<Self> {
        let class = c"java/lang/Runtime";
        let runtime = jni.call_static(class, c"getRuntime", c"()Ljava/lang/Runtime;")?;
        let buffers = || {
            let kind = c"Ljava/util/concurrent/atomic/AtomicLong;";
            let count = jni.get_static(c"java/nio/Bits", c"RESERVED_MEMORY", kind)?;
            let get = jni.method(c"java/util/concurrent/atomic/AtomicLong", c"get", c"()J")?;
            Some((jni.global(count)?, get))
        };
        Some(Self {
            total: jni.method(class, c"totalMemory", c"()J")?,
            free: jni.method(class, c"freeMemory", c"()J")?,
            limit: jni.call_count(runtime, jni.method(class, c"maxMemory", c"()J")?)?,
            runtime: jni.global(runtime)?,
            buffers: buffers(),
            pools: Pools::find(jni),
            metaspace: None,
            native: None,
            native_is_due: Instant::now(),
        })
    }

    /// Garbage included.
    pub fn heap(&self, jni: Jni) -> u64 {
        let ask = |method| jni.call_count(self.runtime, method).unwrap_or(0);
        loop {
            let (total, free) = (ask(self.total), ask(self.free));
            if total == ask(self.total) {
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
            pools.heap.iter().map(|&pool| pools.used(jni, pool, pools.usage_after_collection)).sum()
        });
        left.map_or(heap, |left: u64| left.min(heap))
    }

    /// As JSON. `ours` is what the JVM has taken from `malloc` for our sake.
    pub fn report(&mut self, jni: Jni, heap: u64, ours: u64) -> String {
        let pools = self.pools_if_room(self.heap(jni));
        let metaspace = pools.and_then(|pools| pools.used(jni, pools.metaspace?, pools.usage));
        self.metaspace = metaspace.or(self.metaspace);
        let buffers = self.buffers.and_then(|(count, get)| jni.call_count(count, get));
        let start = Instant::now();
        if start >= self.native_is_due {
            let others = buffers.unwrap_or(0) + ours;
            self.native = native_bytes().and_then(|all| all.checked_sub(others)).or(self.native);
            self.native_is_due = start + MAX_PERIOD.min(start.elapsed() * PERIOD_PER_WORK);
        }
        let [buffers, metaspace, native] = [buffers, self.metaspace, self.native].map(Maybe);
        format!(
            r#"{{"heap":{heap},"buffers":{buffers},"metaspace":{metaspace},"native":{native}}}"#
        )
    }

    pub fn release(self, jni: Jni) {
        let pools = self.pools.into_iter().flat_map(|p| p.heap.into_iter().chain(p.metaspace));
        let held = pools.chain([self.runtime]).chain(self.buffers.map(|(count, _)| count));
        held.for_each(|object| jni.drop_global(object));
    }
}

impl Pools {
    fn find(jni: Jni) -> Option<Self> {
        let (class, usage) =
            (c"java/lang/management/MemoryPoolMXBean", c"()Ljava/lang/management/MemoryUsage;");
        let mut pools = Self {
            heap: Vec::new(),
            metaspace: None,
            usage: jni.method(class, c"getUsage", usage)?,
            usage_after_collection: jni.method(class, c"getCollectionUsage", usage)?,
            used: jni.method(c"java/lang/management/MemoryUsage", c"getUsed", c"()J")?,
        };
        let name = jni.method(class, c"getName", c"()Ljava/lang/String;")?;
        for pool in beans(jni, c"getMemoryPoolMXBeans")? {
            if jni.text(jni.call(pool, name, &[])?)? == b"Metaspace" {
                pools.metaspace = jni.global(pool);
            } else if pools.used(jni, pool, pools.usage_after_collection).is_some() {
                pools.heap.push(jni.global(pool)?);
            }
        }
        Some(pools).filter(|pools| !pools.heap.is_empty())
    }

    fn used(&self, jni: Jni, pool: Object, when: Method) -> Option<u64> {
        jni.scope(|| jni.call_count(jni.call(pool, when, &[])?, self.used))
    }
}
