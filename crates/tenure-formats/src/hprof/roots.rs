//! The collector's roots, each labelled with its kind.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_heap::{EdgeKind, Hold, Link};

use super::classes::Classes;
use super::references::{Names, Reference};
use super::scan::HeapScan;
use super::threads::ThreadRoot;
use super::top_level::TopLevel;

const THREAD: u8 = 0x08;
/// Android's mark for an object that is not a root at all.
const UNREACHABLE: u8 = 0x90;

/// These loaders, like the boot loader, last as long as the JVM, and so do their classes.
const PERMANENT_LOADERS: [&str; 4] = [
    "jdk.internal.loader.ClassLoaders$AppClassLoader",
    "jdk.internal.loader.ClassLoaders$PlatformClassLoader",
    "sun.misc.Launcher$AppClassLoader",
    "sun.misc.Launcher$ExtClassLoader",
];

#[derive(Default)]
pub struct Roots {
    pub global: Vec<Reference>,
    /// The ids of the classes among them.
    pub classes: FxHashSet<u64>,
    /// What each thread's frames hold, by the id of its object.
    pub locals: FxHashMap<u64, Vec<Reference>>,
    pub threads: Vec<ThreadRoot>,
}

impl Roots {
    pub fn new(
        top_level: &TopLevel,
        scan: &HeapScan,
        classes: &Classes,
        names: &mut Names,
    ) -> Self {
        let mut roots = Self::default();
        let mut reference =
            |id, kind, name: &str| names.reference(id, Link::new(kind, Hold::Owning), name);

        // Naming these as roots lets a path begin at the static that matters, not at the loader's
        // list of classes.
        let loaders = permanent_loaders(scan, classes);
        for (_, id, record) in &scan.classes {
            if loaders.contains(&record.related[1]) && roots.classes.insert(*id) {
                roots.global.push(reference(*id, EdgeKind::Field, "loaded class"));
            }
        }

        let threads = scan.roots.iter().filter(|root| root.tag == THREAD);
        let threads: FxHashMap<_, _> =
            threads.map(|root| (root.numbers[0], (root.id, root.numbers[1]))).collect();
        let mut depths = FxHashMap::<_, Vec<_>>::default();
        for root in scan.roots.iter().filter(|root| root.id != 0 && root.tag != UNREACHABLE) {
            let (kind, name) = kind_and_name(root.tag);
            let [serial, depth] = root.numbers;
            let thread =
                threads.get(&serial).filter(|_| matches!(root.tag, 0x02..=0x04 | 0x06 | 0x8e));
            if let Some(&(thread, trace)) = thread {
                let depth = Some(depth).filter(|_| matches!(root.tag, 0x02 | 0x03));
                depths.entry(thread).or_default().push(depth);
                let frame = depth.and_then(|depth| top_level.frame(trace, depth));
                let name = frame.map_or(name.to_owned(), |frame| format!("{name} in {frame}"));
                roots.locals.entry(thread).or_default().push(reference(root.id, kind, &name));
            } else if !classes.by_id.contains_key(&root.id) || roots.classes.insert(root.id) {
                if root.tag == THREAD {
                    let trace = root.numbers[1];
                    roots.threads.push(ThreadRoot {
                        root: roots.global.len(),
                        id: root.id,
                        trace,
                        threw_oom: top_level.marks_oom(trace),
                        depths: Vec::new(),
                    });
                }
                roots.global.push(reference(root.id, kind, name));
            }
        }
        for thread in &mut roots.threads {
            thread.depths = depths.remove(&thread.id).unwrap_or_default();
        }
        roots
    }
}

/// The ids of the loaders whose classes last. The boot loader's is zero.
pub fn permanent_loaders(scan: &HeapScan, classes: &Classes) -> Vec<u64> {
    let mut loaders = vec![0];
    for (slot, tally) in scan.tallies.iter().enumerate().filter(|(_, tally)| tally.count == 1) {
        let name = &classes.list[classes.of_tally(scan, slot).0].name;
        loaders.extend(PERMANENT_LOADERS.contains(&name.as_str()).then_some(tally.first.1));
    }
    loaders
}

fn kind_and_name(tag: u8) -> (EdgeKind, &'static str) {
    match tag {
        0x01 => (EdgeKind::Handle, "JNI global"),
        0x02 => (EdgeKind::Stack, "JNI local"),
        0x03 => (EdgeKind::Stack, "local"),
        0x04 => (EdgeKind::Stack, "native stack"),
        0x05 => (EdgeKind::Field, "loaded class"),
        0x06 => (EdgeKind::Stack, "thread block"),
        0x07 => (EdgeKind::Stack, "monitor in use"),
        THREAD => (EdgeKind::Field, "thread"),
        0x89 => (EdgeKind::Handle, "interned string"),
        0x8a => (EdgeKind::Handle, "finalizing"),
        0x8b => (EdgeKind::Handle, "debugger"),
        0x8c => (EdgeKind::Handle, "reference cleanup"),
        0x8d => (EdgeKind::Handle, "VM internal"),
        0x8e => (EdgeKind::Stack, "JNI monitor"),
        _ => (EdgeKind::Handle, "unknown root"),
    }
}
