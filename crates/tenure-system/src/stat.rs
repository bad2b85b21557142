//! `/proc/PID/stat`, whose fields are numbered as in proc(5).

use std::time::Duration;

pub const TICK_MS: u64 = 10;
/// `PF_FORKNOEXEC`.
const FORKED: u64 = 0x40;

pub struct Stat {
    pub parent: u32,
    /// Only its status is left.
    pub has_ended: bool,
    /// Its first thread waits for something other than a disk.
    pub is_asleep: bool,
    /// It has not called `exec` since it was forked.
    pub is_fork: bool,
    /// False in the middle of `exec`, and once it has given up its memory.
    pub has_program: bool,
    /// What its threads have run for, outside the kernel.
    pub processor_time: Duration,
    /// In ticks since the machine started.
    pub started: u64,
    /// The address of its stack, which each `exec` chooses anew.
    pub stack: u64,
}

impl Stat {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        // The second is its name, which may hold anything.
        let fields: Vec<_> = text.rsplit_once(')')?.1.split_whitespace().collect();
        let number = |field: usize| fields.get(field - 3)?.parse::<u64>().ok();
        Some(Self {
            parent: number(4)? as u32,
            has_ended: matches!(fields[0], "Z" | "X"),
            is_asleep: fields[0] == "S",
            is_fork: number(9)? & FORKED != 0,
            has_program: number(26)? != 0,
            processor_time: Duration::from_millis(number(14)? * TICK_MS),
            started: number(22)?,
            stack: number(28)?,
        })
    }
}
