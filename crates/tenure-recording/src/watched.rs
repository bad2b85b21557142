//! What only a recording of another process holds. Its clock leaves out our own pauses.

use crate::{ClassId, StackId};

/// A note that begins with either says that the heap was not measured at its end, and then why.
pub const NO_LAST_MEASUREMENT: &str = "The figures are those of the last measurement: ";
pub const LAST_MEASUREMENT_FAILED: &str = "The last measurement failed: ";
/// The reason that such a note gives if the program went without waiting for us.
pub const PROGRAM_GONE: &str = "the program has ended";

/// Follows the start of such a recording. Its censuses count every object, whatever births it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Watched {
    pub process: u32,
    /// A birth is seen only if the object survives until the next measurement. Samples then
    /// give no totals. If all objects are covered, the dead come last, in bulk and without times.
    pub survivors_only: bool,
    /// No death is seen, so what is alive is unknown.
    pub births_only: bool,
}

/// The sizes of a heap and its process at one time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub ms: u64,
    /// A major collection has just ended, so `heap` is the live size.
    pub collected: bool,
    pub heap: u64,
    pub resident: Option<u64>,
    /// No byte is in two of these.
    pub outside: Vec<Pool>,
    /// About how many bytes the program has allocated so far.
    pub allocated: Option<u64>,
    /// How much of `ms` it has lost to other programs that had the cores. Recorded only with `allocated`.
    pub starved_ms: u64,
}

impl Memory {
    /// The heap, and what its objects own outside it.
    pub fn owned(&self) -> u64 {
        self.heap + self.outside.iter().filter(|p| p.owned).map(|pool| pool.bytes).sum::<u64>()
    }
}

/// A kind of memory outside the heap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    /// As a plural or mass noun: `buffers`, `metaspace`, `native memory`.
    pub name: String,
    pub bytes: u64,
    /// The runtime counts it exactly, and objects on the heap own it. Other pools are rougher.
    pub owned: bool,
}

/// We stopped the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pause {
    pub ms: u64,
    pub microseconds: u64,
    pub purpose: Purpose,
    /// It is charged to the pause budget. Dumps on events and the last census are not.
    pub budgeted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Collection,
    Census,
    Dump,
}

/// Objects of one stack that nothing keeps but one sort of cycle.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Garbage {
    pub stack: StackId,
    pub count: u64,
    pub bytes: u64,
    pub closed_by: Option<ClosingReference>,
}

/// The reference that leads back to the oldest object of a cycle.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClosingReference {
    pub from: ClassId,
    pub label: String,
    pub to: ClassId,
}
