//! Watches a forked child from outside: the memory that is left, and whether it still works.

use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tenure_system::Process;

use crate::probe::{Answer, Failure};

/// A child takes up to a gigabyte a second, which is far less than the reserve in this time.
pub const TICK: Duration = Duration::from_millis(10);
/// With one thread, and nothing to read or write, it has nobody to wait for. One look could catch
/// it just before it sees our request.
const MAX_TICKS_ASLEEP: u32 = 3;
/// For a child that spins on a lock. At work, it takes memory or writes all the time.
const MAX_SPIN: Duration = Duration::from_secs(30);

/// A child that gets less in a second would take too long.
pub const MIN_CORES: f64 = 0.1;

pub struct Supervision {
    process: Process,
    checked: Instant,
    ticks_asleep: u32,
    /// Its size and processor time when it last made progress.
    progress: (u64, Duration),
    /// When it was last seen to have had its share, and its processor time then.
    served: Option<(Instant, Duration)>,
    /// Its first size, and its largest.
    sizes: (u64, u64),
    /// As last seen.
    pub processor_time: Duration,
}

impl Supervision {
    /// `id` is the one that it knows itself by. Fails if that is not a child's.
    pub fn of(parent: &Process, id: u32) -> Answer<Self> {
        let process = parent.child_called(id).ok_or(Failure::Stuck)?;
        if process.stat().is_some_and(|stat| !stat.is_fork) {
            return Err(Failure::refused("its forked child cannot be watched from here"));
        }
        let (size, zero) = (process.anonymous().unwrap_or(0), Duration::ZERO);
        Ok(Self {
            process,
            checked: Instant::now(),
            ticks_asleep: 0,
            progress: (size, zero),
            served: None,
            sizes: (size, size),
            processor_time: zero,
        })
    }

    /// What it has taken beyond the copy of the program.
    pub fn growth(&self) -> u64 {
        self.sizes.1 - self.sizes.0
    }

    pub fn memory_room(&self) -> u64 {
        self.process.memory_room().unwrap_or(u64::MAX)
    }

    /// Call it at least once a tick while the child owes us something.
    pub fn check(&mut self, has_written: bool) -> Answer {
        if has_written {
            (self.ticks_asleep, self.progress.1) = (0, self.processor_time);
        }
        if self.checked.elapsed() < TICK {
            return Ok(());
        }
        self.checked = Instant::now();
        let size = self.process.anonymous().unwrap_or(0);
        self.sizes.1 = self.sizes.1.max(size);
        if self.memory_room() == 0 {
            return Err(self.shortage());
        }
        let Some(stat) = self.process.stat() else { return Ok(()) };
        self.processor_time = stat.processor_time;
        if size != self.progress.0 {
            self.progress = (size, stat.processor_time);
        }
        self.ticks_asleep = if stat.is_asleep && !has_written { self.ticks_asleep + 1 } else { 0 };
        let spin = stat.processor_time.saturating_sub(self.progress.1);
        let is_stuck = self.ticks_asleep >= MAX_TICKS_ASLEEP || spin > MAX_SPIN;
        if is_stuck { Err(Failure::Stuck) } else { Ok(()) }
    }

    /// After a time in which it had nothing to do.
    pub fn restart_share(&mut self) {
        self.served = None;
    }

    pub fn is_starved(&mut self) -> bool {
        let now = (Instant::now(), self.processor_time);
        let (since, had) = *self.served.get_or_insert(now);
        if now.1.saturating_sub(had).as_secs_f64() >= MIN_CORES {
            self.served = Some(now);
            return false;
        }
        since.elapsed().as_secs() >= 1
    }

    fn shortage(&self) -> Failure {
        let growth = ByteSize(self.growth()).display().si();
        Failure::Refused(format!("it had taken {growth}, and needed more memory than is free"))
    }
}
