//! One interpreter's heap.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::time::{Duration, Instant};

use tenure_recording::{Memory, Purpose};

use super::forks::Reporting;
use super::names::Names;
use super::ring::Ring;
use super::snapshot::DumpId;
use super::stream::Stream;
use super::words::Words;
use crate::fork::{Forking, Job};
use crate::host::AgentHost;
use crate::probe::{Answer, DumpNeeds, Dumps, Failure, Probe, State};
use crate::remote::RemoteRecorder;

/// How soon a wait notices that the user wants to stop, and how late a birth's time can be.
pub const TICK: Duration = Duration::from_millis(15);

pub struct PythonProbe {
    /// `None` once released.
    pub(super) ring: Option<Ring>,
    pub(super) stream: Stream,
    pub(super) reporting: Option<Reporting>,
    pub(super) host: AgentHost,
    pub(super) dump_id: DumpId,
    /// The heap's size less the recorded objects', as of the last measurement.
    pub(super) unrecorded_bytes: i64,
    pub(super) words: Vec<u64>,
    /// The process's own memory, when it was last looked at.
    anonymous: Option<u64>,
    notes: Vec<&'static str>,
}

impl PythonProbe {
    pub fn new(ring: Ring, names: Names, notes: Vec<&'static str>, host: &AgentHost) -> Self {
        Self {
            ring: Some(ring),
            stream: Stream::new(names),
            reporting: None,
            host: host.clone(),
            // Small enough for any reader of JSON.
            dump_id: DumpId { run: RandomState::new().hash_one(()) >> 11, number: 0 },
            unrecorded_bytes: 0,
            words: Vec::new(),
            anonymous: None,
            notes,
        }
    }

    /// Records what the program has written. It waits if we fall behind, so every wait must call this.
    pub(super) fn drain(&mut self, remote: &mut RemoteRecorder) -> Answer {
        let ring = self.ring.as_mut().ok_or(Failure::Gone)?;
        ring.read(&mut self.words);
        if self.words.is_empty() && ring.is_deserted() {
            // It may have written more just before it went.
            ring.read(&mut self.words);
            if self.words.is_empty() && ring.is_abandoned() {
                remote.warn("Tenure was held up for too long, so the program went on without it.");
            }
            if self.words.is_empty() {
                return Err(Failure::Gone);
            }
        }
        remote.added = ring.resident();
        if !self.words.is_empty() {
            remote.advance(remote.now());
        }
        if self.stream.read(Words(&self.words), remote).is_none() {
            self.ring = None;
            remote.warn("The agent is garbled, so the program goes on without it.");
            return Err(Failure::Gone);
        }
        // It may now wait long for an earlier child's report, and a leak would seem to have stopped.
        if self.stream.is_ending {
            remote.stop_clock();
        }
        Ok(())
    }

    pub(super) fn wait(&self, timeout: Duration) {
        self.ring.iter().for_each(|ring| ring.wait(timeout.min(TICK)));
    }
}

impl Probe for PythonProbe {
    fn begin(&mut self, remote: &mut RemoteRecorder) -> Answer {
        self.notes.drain(..).for_each(|note| remote.note(note));
        Ok(())
    }

    fn listen(&mut self, remote: &mut RemoteRecorder, period: Duration) -> Answer<State> {
        let since = Instant::now();
        let state = loop {
            self.drain(remote)?;
            if std::mem::take(&mut self.stream.is_out_of_memory) {
                break State::OutOfMemory;
            } else if self.stream.is_ending {
                break State::Ending;
            } else if since.elapsed() >= period || remote.control.stopping_since().is_some() {
                break State::Running;
            }
            self.wait(period.saturating_sub(since.elapsed()));
        };
        // Buffers have no births, and a program that mostly fills those is at work too.
        let before = std::mem::replace(&mut self.anonymous, remote.process.anonymous());
        let rise = self.anonymous.zip(before).map_or(0, |(now, then)| now.saturating_sub(then));
        *remote.allocated.get_or_insert(0) += rise;
        let heap = remote.recorder.heap_bytes().saturating_add_signed(self.unrecorded_bytes);
        remote.measured(false, heap, Vec::new());
        Ok(state)
    }

    fn collect(&mut self, remote: &mut RemoteRecorder) -> Answer {
        self.while_stopped(remote, |_| Ok(()))
    }

    fn counts_when_collecting(&self) -> bool {
        true
    }

    fn knows_its_size(&self) -> bool {
        true
    }

    fn dump(&mut self, remote: &mut RemoteRecorder, path: &Path, _: u64) -> Answer {
        // Memory has been set aside for it already.
        let (reservations, heap) = (Default::default(), remote.latest.heap);
        let job = Job {
            part: path.into(),
            room: u64::MAX,
            heap,
            reservations,
            is_cancelled: false.into(),
        };
        self.while_stopped(remote, |child| child.write(&job).map(drop))
    }

    fn estimate(&self, purpose: Purpose, heap: u64) -> Duration {
        let (fixed, per_megabyte) =
            if purpose == Purpose::Dump { (40.0, 15.0) } else { (10.0, 2.5) };
        Duration::from_secs_f64((fixed + per_megabyte * heap as f64 / 1e6) / 1000.0)
    }

    /// The child's tables take less than the objects do.
    fn dump_needs(&self, memory: &Memory) -> DumpNeeds {
        DumpNeeds { memory: memory.heap, disk: memory.heap }
    }

    fn forking(&mut self) -> Option<&mut dyn Forking> {
        Some(self)
    }

    fn release(&mut self, _: &mut RemoteRecorder) {
        self.ring = None;
    }

    fn finish(&mut self, remote: &mut RemoteRecorder, _: Option<&Path>) -> Dumps {
        if !self.stream.keeps_garbage {
            self.stream.ledger.free_garbage(&mut remote.recorder);
        }
        Dumps::new()
    }
}
