//! Our end of a forked child. Dropping it ends the child.

use std::fs::File;
use std::io::{self, BufRead, ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytesize::ByteSize;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tenure_system::Process;

use super::DumpFormat;
use super::supervision::{Supervision, TICK};
use crate::probe::{Answer, Failure};
use crate::reservations::{Reservation, Reservations};
use crate::wire::Wire;

const COPYING_NICENESS: i32 = 10;

pub struct Child {
    wire: Wire,
    parent: Process,
    /// `None` until it has given its id.
    supervision: Option<Supervision>,
    format: DumpFormat,
    /// No other thread was at work as it was forked, so it is not expected to get stuck.
    pub was_quiet: bool,
    when_idle: bool,
    has_reported: bool,
}

/// What writing a dump took.
#[derive(Default)]
pub struct Usage {
    pub memory: u64,
    pub processor_time: Duration,
}

impl Child {
    pub(super) fn new(
        wire: Wire,
        parent: Process,
        was_quiet: bool,
        when_idle: bool,
        format: DumpFormat,
    ) -> Self {
        Self { wire, parent, supervision: None, format, was_quiet, when_idle, has_reported: false }
    }

    /// Its report, or the answer to a question, if that comes in a moment.
    pub fn receive<T: DeserializeOwned>(&mut self) -> Answer<Option<T>> {
        let Some(supervision) = &mut self.supervision else {
            let id: Option<Result<u32, String>> = self.wire.receive(TICK).map_err(lost)?;
            let unconfined = |why| Failure::Refused(format!("its child cannot be confined: {why}"));
            self.supervision =
                id.map(|id| Supervision::of(&self.parent, id.map_err(unconfined)?)).transpose()?;
            return Ok(None);
        };
        let message = self.wire.receive(TICK).map_err(lost)?;
        self.has_reported |= message.is_some();
        if self.when_idle && message.is_none() && supervision.is_starved() {
            return Err(Failure::Starved);
        }
        supervision.check(message.is_some()).map(|()| message)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, question: &impl Serialize) -> Answer<T> {
        self.wire.send(question).map_err(lost)?;
        loop {
            if let Some(answer) = self.receive()? {
                return Ok(answer);
            }
        }
    }

    /// Whether it got as far as its collection.
    pub fn has_started(&self) -> bool {
        self.supervision.is_some()
    }

    pub fn usage(&self) -> Usage {
        let usage =
            |of: &Supervision| Usage { memory: of.growth(), processor_time: of.processor_time };
        self.supervision.as_ref().map(usage).unwrap_or_default()
    }

    /// Waits for its turn, and then has it write up to `room` bytes to `part`.
    pub fn write(mut self, job: &Job) -> Answer<Usage> {
        let mut file = File::create(&job.part)?;
        while !self.has_reported {
            self.receive::<IgnoredAny>()?;
        }
        let _turn = self.await_turn(job)?;
        // The program may need the disk too.
        let disk = tenure_system::disk_room(&job.part).unwrap_or(u64::MAX) / 10 * 9;
        if self.when_idle {
            // On Linux this is for the thread alone, which has nothing else to do.
            let _ = rustix::process::setpriority_process(None, COPYING_NICENESS);
        }
        self.supervision.iter_mut().for_each(Supervision::restart_share);
        self.wire.send(&serde_json::json!({ "ask": "write" })).map_err(lost)?;
        self.copy(&mut file, job, job.room.min(disk))?;
        match (self.format.is_whole)(&job.part) {
            true => Ok(self.usage()),
            false if self.was_quiet || self.usage().memory > job.heap => {
                Err(Failure::Refused(format!(
                    "its forked child died after taking {}. A limit may have left it no more memory",
                    ByteSize(self.usage().memory).display().si()
                )))
            }
            false => Err(Failure::Stuck),
        }
    }

    fn await_turn(&self, job: &Job) -> Answer<Reservation> {
        loop {
            job.check_wanted()?;
            let room = self.supervision.as_ref().map_or(0, Supervision::memory_room);
            if let Some(turn) = job.reservations.take_turn(job.heap, room) {
                return Ok(turn);
            }
            std::thread::sleep(TICK);
        }
    }

    fn copy(&mut self, file: &mut File, job: &Job, room: u64) -> Answer {
        let (opening, replacement) = &self.format.opening;
        file.write_all(replacement.as_bytes())?;
        let (stream, mut received) = (self.wire.bytes(TICK), 0);
        loop {
            job.check_wanted()?;
            let bytes = match stream.fill_buf() {
                Ok([]) => return Ok(()),
                Ok(bytes) => bytes,
                Err(error) if is_silence(&error) => &[],
                Err(_) => return Ok(()),
            };
            let length = bytes.len();
            let replaced = opening.len().saturating_sub(received).min(length);
            received += length;
            if received as u64 > room {
                let room = ByteSize(room).display().si();
                return Err(Failure::Refused(format!("it needs more than {room} of disk")));
            }
            file.write_all(&bytes[replaced..])?;
            stream.consume(length);
            let Some(supervision) = &mut self.supervision else { continue };
            supervision.check(length > 0)?;
            // Our other children will soon leave their cores.
            if self.when_idle && supervision.is_starved() && job.reservations.is_alone() {
                return Err(Failure::Starved);
            }
        }
    }
}

/// A dump that a child is to write.
pub struct Job {
    pub part: Box<Path>,
    /// The most bytes that it may have.
    pub room: u64,
    /// The live size.
    pub heap: u64,
    pub reservations: Reservations,
    pub is_cancelled: AtomicBool,
}

impl Job {
    fn check_wanted(&self) -> Answer {
        if self.is_cancelled.load(Relaxed) { Err(Failure::Gone) } else { Ok(()) }
    }
}

/// A child that crashes has most likely missed what another thread was doing.
fn lost(_: Failure) -> Failure {
    Failure::Stuck
}

fn is_silence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}
