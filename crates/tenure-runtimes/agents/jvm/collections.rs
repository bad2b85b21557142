//! Which collections there have been. JVMTI only tells of pauses; the collectors' beans know the kinds.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::AGENT;
use crate::sys::{Jni, Jvmti, Method, Object};

const MINOR: [&str; 4] = ["Copy", "PS Scavenge", "G1 Young Generation", "ZGC Minor Cycles"];
const MAJOR: [&str; 6] = [
    "MarkSweepCompact",
    "PS MarkSweep",
    "G1 Old Generation",
    "ZGC Cycles",
    "ZGC Major Cycles",
    "Shenandoah Cycles",
];

static PAUSES: AtomicU64 = AtomicU64::new(0);
static BEGAN: AtomicU64 = AtomicU64::new(0);
static PAUSED: AtomicU64 = AtomicU64::new(0);

pub extern "C" fn pause_began(_: Jvmti) {
    BEGAN.store(AGENT.get().map_or(0, |agent| agent.microseconds()), SeqCst);
}

pub extern "C" fn pause_ended(_: Jvmti) {
    let (now, began) = (AGENT.get().map_or(0, |agent| agent.microseconds()), BEGAN.load(SeqCst));
    // We may have arrived in the middle of one.
    PAUSED.fetch_add(if began == 0 { 0 } else { now.saturating_sub(began) }, SeqCst);
    PAUSES.fetch_add(1, SeqCst);
}

/// Microseconds in all pauses so far.
pub fn paused() -> u64 {
    PAUSED.load(SeqCst)
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub pauses: u64,
    pub minor: u64,
    pub major: u64,
}

/// Knows only of pauses in a runtime that lacks the `java.management` module.
#[derive(Default)]
pub struct Collectors {
    /// That of the major collector's bean.
    pub name: &'static str,
    minor: Option<(Object, Method)>,
    major: Option<(Object, Method)>,
}

impl Collectors {
    pub fn find(jni: Jni) -> Option<Self> {
        let name = c"java/lang/management/MemoryManagerMXBean";
        let name = jni.method(name, c"getName", c"()Ljava/lang/String;")?;
        let count = c"java/lang/management/GarbageCollectorMXBean";
        let count = jni.method(count, c"getCollectionCount", c"()J")?;
        let mut found = Self::default();
        for bean in beans(jni, c"getGarbageCollectorMXBeans")? {
            let name = jni.text(jni.call(bean, name, &[])?)?;
            let among =
                |names: &[&'static str]| names.iter().copied().find(|n| n.as_bytes() == name);
            if let Some(name) = among(&MAJOR) {
                (found.name, found.major) = (name, Some((jni.global(bean)?, count)));
            } else if among(&MINOR).is_some() {
                found.minor = Some((jni.global(bean)?, count));
            }
        }
        Some(found)
    }

    /// Whether the program runs on during a major collection.
    pub fn is_concurrent(&self) -> bool {
        self.name.ends_with("Cycles")
    }

    pub fn counts(&self, jni: Jni) -> Counts {
        let count = |bean: Option<_>| bean.and_then(|(bean, count)| jni.call_count(bean, count));
        loop {
            let pauses = PAUSES.load(SeqCst);
            let [minor, major] = [self.minor, self.major].map(|bean| count(bean).unwrap_or(0));
            if pauses == PAUSES.load(SeqCst) {
                return Counts { pauses, minor, major };
            }
        }
    }

    pub fn release(self, jni: Jni) {
        self.minor.into_iter().chain(self.major).for_each(|(bean, _)| jni.drop_global(bean));
    }
}

/// The public way to these takes 100 ms longer, and loads hundreds of classes.
pub fn beans(jni: Jni, kind: &std::ffi::CStr) -> Option<impl Iterator<Item = Object>> {
    // It loads the native library.
    jni.class(c"java/lang/management/ManagementFactory")?;
    let helper = c"sun/management/ManagementFactoryHelper";
    let list = jni.call_static(helper, kind, c"()Ljava/util/List;")?;
    let to_array = jni.method(c"java/util/List", c"toArray", c"()[Ljava/lang/Object;")?;
    Some(jni.elements(jni.call(list, to_array, &[])?))
}
