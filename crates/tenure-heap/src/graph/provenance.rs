//! Which process a dump is of, and when in its life, as far as the dump itself shows.
//!
//! Evidence only ever tells dumps apart. Without any, they are taken to be of one process.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

/// What places a dump among others.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// What is fixed for the life of a process, the plainest first.
    pub process: Vec<Evidence>,
    /// A number that rises from one dump of a process to the next, such as the time.
    pub sequence: Option<u64>,
    /// If that number can start again, what shows that it has.
    pub epoch: Option<Evidence>,
}

/// Facts of one kind, each a key and a value. Only their hashes are kept.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// What it is, for people: "the ... differ".
    what: &'static str,
    agreement: Agreement,
    /// In order, and no key twice.
    facts: Vec<(u64, u64)>,
}

/// How far the facts of two dumps agree at least, if the dumps belong together.
#[derive(Clone, Copy, Debug)]
pub enum Agreement {
    /// This share of the keys that both have, if they are `min_keys` or more, have the same values.
    /// The share is up to 1. Fewer keys could disagree by chance.
    Share { share: f64, min_keys: usize },
    /// They have a key in common.
    Overlap,
    /// Keys are only ever added, so the earlier has at most this many that the later lacks.
    Nested(usize),
}

impl Agreement {
    /// Every key that both have has the same value.
    pub const EXACT: Self = Self::Share { share: 1.0, min_keys: 1 };
}

impl Evidence {
    /// A key that comes with several values says nothing, and is dropped.
    pub fn new(
        what: &'static str,
        agreement: Agreement,
        facts: impl IntoIterator<Item = (impl Hash, impl Hash)>,
    ) -> Self {
        let hash = |(key, value)| (FxBuildHasher.hash_one(key), FxBuildHasher.hash_one(value));
        let all = facts.into_iter().map(hash).sorted_unstable().dedup().collect_vec();
        let facts = all.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1);
        Self { what, agreement, facts: facts.map(|same| same[0]).collect() }
    }

    /// `order` is that of the two dumps, if it is known.
    fn contradicts(&self, other: &Self, order: Option<Ordering>) -> bool {
        if self.what != other.what || self.facts.is_empty() || other.facts.is_empty() {
            return false;
        }
        let (mut shared, mut agreeing) = (0, 0);
        for (key, value) in &self.facts {
            if let Ok(at) = other.facts.binary_search_by_key(key, |fact| fact.0) {
                shared += 1;
                agreeing += usize::from(other.facts[at].1 == *value);
            }
        }
        match self.agreement {
            Agreement::Share { share, min_keys } => {
                shared >= min_keys && (agreeing as f64) < shared as f64 * share
            }
            Agreement::Overlap => shared == 0,
            Agreement::Nested(strays) => {
                let earlier = match order {
                    Some(Ordering::Less) => self.facts.len(),
                    Some(Ordering::Greater) => other.facts.len(),
                    _ => self.facts.len().min(other.facts.len()),
                };
                earlier - shared > strays
            }
        }
    }
}

impl Provenance {
    /// What shows that the two dumps are of different processes, if anything does.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let order = self.sequence.zip(other.sequence).map(|(ours, theirs)| ours.cmp(&theirs));
        let differs =
            |ours: &&Evidence| other.process.iter().any(|one| ours.contradicts(one, order));
        self.process.iter().find(differs).map(|evidence| evidence.what)
    }

    /// Which of two dumps of a process is the earlier, if they show it.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        let is_one_scale = match (&self.epoch, &other.epoch) {
            (Some(ours), Some(theirs)) => !ours.contradicts(theirs, None),
            // A number that can start again is not the same measure as one that cannot.
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        let order = self.sequence?.cmp(&other.sequence?);
        (is_one_scale && self.difference(other).is_none()).then_some(order)
    }
}
