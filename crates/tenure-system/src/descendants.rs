//! The processes that this one starts, however indirectly. Only Linux answers.

use std::collections::{HashMap, HashSet};

use crate::process::{Process, running};
use crate::tables::number;

/// Far above any real limit.
const MARK_BASE: u64 = 1 << 40;

/// Tells our descendants from other processes by their parents, and by a mark that they inherit.
///
/// An orphan may have lost its parent, its session and its environment before we see it. It still
/// has its limit on file locks, which Linux does not enforce, and so that is the mark. Adopting
/// orphans would also find them, but some programs wait for their parent to become process 1.
pub struct Descendants {
    mark: u64,
    /// Every process at the last scan, and whether it is ours.
    known: HashMap<u32, bool>,
}

impl Descendants {
    /// Marks those that are started from now on.
    pub fn mark() -> Self {
        let mark = MARK_BASE + u64::from(std::process::id());
        #[cfg(target_os = "linux")]
        {
            use rustix::process::{Resource::Locks, Rlimit, getrlimit, setrlimit};
            let _ = setrlimit(Locks, Rlimit { current: Some(mark), ..getrlimit(Locks) });
        }
        Self { mark, known: running().into_iter().flatten().map(|id| (id, false)).collect() }
    }

    /// Those that are running. It reads the files only of processes that are new.
    pub fn scan(&mut self) -> Vec<u32> {
        let running = running().unwrap_or_default();
        let present: HashSet<_> = running.iter().collect();
        self.known.retain(|id, _| present.contains(id));
        for &id in &running {
            if !self.known.contains_key(&id) {
                self.known.insert(id, self.is_ours(&Process::with_id(id)));
            }
        }
        running.into_iter().filter(|id| self.known[id]).collect()
    }

    fn is_ours(&self, process: &Process) -> bool {
        let is_ours = |id| id == std::process::id() || self.known.get(&id) == Some(&true);
        process.stat().is_some_and(|stat| is_ours(stat.parent))
            || number(&process.file("limits"), "Max file locks") == Some(self.mark)
    }
}
