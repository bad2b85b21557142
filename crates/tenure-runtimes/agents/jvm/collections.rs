//! Which collections there have been. JVMTI only tells of pauses; the collectors' beans know the kinds.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use crate::AGENT;
use crate::sys::{Global, Jni, Jvmti};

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
    minor: Option<Global>,
    major: Option<Global>,
}

impl Collectors {
    pub fn find(jni: Jni) -> Option<Self> {
        let mut found = Self::default();
        for bean in beans(jni, c"getGarbageCollectorMXBeans")? {
            let name = jni.call_text(&bean, c"getName")?;
            let among =
                |names: &[&'static str]| names.iter().copied().find(|n| n.as_bytes() == name);
            if let Some(name) = among(&MAJOR) {
                (found.name, found.major) = (name, Some(bean));
            } else if among(&MINOR).is_some() {
                found.minor = Some(bean);
            }
        }
        Some(found)
    }

    /// Whether the program runs on during a major collection.
    pub fn is_concurrent(&self) -> bool {
        self.name.ends_with("Cycles")
    }

    pub fn counts(&self, jni: Jni) -> Counts {
        let count = |bean: &Option<Global>| jni.call_count(bean.as_deref()?, c"getCollectionCount");
        loop {
            let pauses = PAUSES.load(SeqCst);
            let [minor, major] = [&self.minor, &self.major].map(|bean| count(bean).unwrap_or(0));
            if pauses == PAUSES.load(SeqCst) {
                return Counts { pauses, minor, major };
            }
        }
    }
}

/// The public way to these takes 100 ms longer, and loads hundreds of classes.
pub fn beans(jni: Jni, kind: &std::ffi::CStr) -> Option<Vec<Global>> {
    // It loads the native library.
    jni.class(c"java/lang/management/ManagementFactory")?;
    let helper = c"sun/management/ManagementFactoryHelper";
    let list = jni.call_static(helper, kind, c"()Ljava/util/List;")?;
    let array = jni.call(&list, c"toArray", c"()[Ljava/lang/Object;")?;
    (0..).map_while(|index| jni.element(&array, index)).map(|bean| jni.global(&bean)).collect()
}
