//! The sampled objects that are still there, each under the number of its birth.
//!
//! They are held by weak references, not JVMTI's tags. A tag takes five times the memory, uses up an
//! identity hash of the program's on Java 21 and later, and has its death reported at no set time.

use std::time::{Duration, Instant};

use crate::sys::{Jni, Weak};

/// What the JVM takes from `malloc` for a weak reference.
const REFERENCE_BYTES: u64 = 10;
/// After minor collections, old samples are looked at for one part in this many of the time.
const PERIOD_PER_WORK: u32 = 100;

#[derive(Default)]
pub struct Survivors {
    /// Those that have been through a sweep.
    old: Vec<(u64, Weak)>,
    young: Vec<(u64, Weak)>,
    born: u64,
    most: u64,
    old_are_due: Option<Instant>,
}

impl Survivors {
    pub fn extend(&mut self, objects: Vec<Weak>) {
        let first = self.born;
        self.born += objects.len() as u64;
        self.young.extend((first..).zip(objects));
        self.most = self.most.max((self.old.len() + self.young.len()) as u64);
    }

    /// The numbers of those that collections have taken. Unless `thorough`, some may come later.
    pub fn sweep(&mut self, jni: Jni, thorough: bool) -> Vec<u64> {
        let mut dead = Vec::new();
        let mut lives = |(number, weak): &(u64, Weak)| {
            let cleared = jni.is_cleared(weak);
            dead.extend(cleared.then_some(*number));
            !cleared
        };
        let start = Instant::now();
        if thorough || self.old_are_due.is_none_or(|due| due <= start) {
            self.old.retain(&mut lives);
            let rest = start.elapsed().min(Duration::from_secs(1)) * PERIOD_PER_WORK;
            self.old_are_due = Some(start + rest);
        }
        self.old.extend(self.young.drain(..).filter(lives));
        dead
    }

    /// Runs `dump`, and gives the number and the address of each that did not move meanwhile.
    pub fn locate_in(&self, dump: impl FnOnce() -> Option<()>) -> Option<Vec<[u64; 2]>> {
        let all = || self.old.iter().chain(&self.young);
        let before = Vec::from_iter(all().map(|(_, weak)| weak.address()));
        dump()?;
        let stayed = all().zip(before).filter_map(|((number, weak), before)| {
            Some([*number, before.filter(|&at| at != 0 && weak.address() == before)?])
        });
        Some(stayed.collect())
    }

    /// What the references cost the JVM, which is slow to give any of it back.
    pub fn native_bytes(&self) -> u64 {
        self.most * REFERENCE_BYTES
    }
}
