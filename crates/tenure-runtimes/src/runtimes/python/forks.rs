//! Every measurement and dump is a forked child's.

use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use super::measurement::Measurement;
use super::probe::{PythonProbe, TICK};
use super::shared::memory::{HOLD, RING_WORDS, WHEN_IDLE};
use super::snapshot::{self, Heap};
use super::words::{Words, garbled};
use crate::fork::{Child, DumpFormat, Forking, Invitation};
use crate::probe::{Answer, Failure};
use crate::remote::RemoteRecorder;

/// The program's ring is not read meanwhile.
const CHILD_WAIT: Duration = Duration::from_millis(1);

/// The latest child's report, while it comes in.
pub struct Reporting {
    measurement: Measurement,
    /// To its dump, if it is asked for one.
    heap: Sender<Heap>,
}

impl PythonProbe {
    fn ask_for_fork(
        &mut self,
        remote: &mut RemoteRecorder,
        invitation: Invitation,
        options: u32,
    ) -> Answer<Child> {
        (self.reporting, self.stream.forked) = (None, None);
        self.ring.as_ref().ok_or(Failure::Gone)?.ask_for_fork(&invitation, options);
        let asked = Instant::now();
        // C code may keep the interpreter's lock for as long as it likes.
        let measurement = loop {
            self.drain(remote)?;
            match self.stream.forked.take() {
                Some(answer) => break answer?,
                None if remote.has_timed_out(asked) => return Err(Failure::Blocked),
                None => self.wait(TICK),
            }
        };
        self.dump_id.number += 1;
        let ((heap, measured), id) = (mpsc::channel(), self.dump_id);
        // A report that was not read to its end was given up for the last one.
        let convert = move |path: &_| {
            snapshot::convert(path, &measured.try_recv().map_err(|_| Failure::Gone)?, id)
        };
        let format = DumpFormat {
            opening: ("", String::new()),
            is_whole: snapshot::is_whole,
            convert: Some(Box::new(convert)),
        };
        // The lock that the forking thread had makes the heap whole, whatever other threads did.
        let child = invitation.accept(true, format)?;
        self.reporting = Some(Reporting { measurement, heap });
        Ok(child)
    }

    /// For a measurement in place. A child makes it all the same, so that nothing can go wrong in the program.
    pub(super) fn while_stopped(
        &mut self,
        remote: &mut RemoteRecorder,
        then: impl FnOnce(Child) -> Answer,
    ) -> Answer {
        let invitation = Invitation::new(&self.host, &remote.process, false)?;
        let mut child = self.ask_for_fork(remote, invitation, HOLD)?;
        let since = Instant::now();
        let read = std::iter::repeat_with(|| self.read_collection(remote, &mut child));
        let read = read.into_iter().find(|read| !matches!(read, Ok(false))).transpose();
        let outcome = read.and_then(|_| then(child));
        remote.paused(since.elapsed());
        outcome
    }

    /// Returns whether it was the last.
    fn read_piece(&mut self, remote: &mut RemoteRecorder, child: &mut Child) -> Answer<bool> {
        let Some(count) = child.receive_within::<usize>(CHILD_WAIT)? else { return Ok(false) };
        let mut piece = vec![0; count.min(RING_WORDS)];
        child.receive_bytes(bytemuck::cast_slice_mut(&mut piece))?;
        let Reporting { measurement, .. } = self.reporting.as_mut().ok_or_else(garbled)?;
        measurement.read(Words(&piece), &mut self.stream, remote).ok_or_else(garbled)?;
        Ok(count == 0)
    }
}

impl Forking for PythonProbe {
    /// It goes to copying the page tables.
    fn estimate_fork(&self, heap: u64) -> Duration {
        Duration::from_micros(1500 + heap / 30_000)
    }

    fn fork(
        &mut self,
        remote: &mut RemoteRecorder,
        invitation: Invitation,
        _: Duration,
    ) -> Answer<Child> {
        let options = if invitation.when_idle { WHEN_IDLE } else { 0 };
        self.ask_for_fork(remote, invitation, options)
    }

    fn read_collection(&mut self, remote: &mut RemoteRecorder, child: &mut Child) -> Answer<bool> {
        // The child goes on even if the program has gone.
        let _ = self.drain(remote);
        let is_whole = self.read_piece(remote, child).inspect_err(|_| {
            self.reporting = None;
            self.stream.ledger.forget_fork();
        })?;
        if let Some(Reporting { measurement, heap }) = self.reporting.take_if(|_| is_whole) {
            // These sizes are from the fork. What was allocated meanwhile is work that came after it.
            let since_fork = remote.allocated.replace(0);
            let measured;
            (measured, self.unrecorded_bytes) = measurement.finish(&mut self.stream, remote);
            remote.allocated = since_fork;
            let _ = heap.send(measured);
        }
        Ok(is_whole)
    }

    /// A dump needs all of its child's report, so the program's end waits for that.
    fn is_ending(&mut self) -> bool {
        self.reporting.is_none()
            && (self.stream.is_ending || self.ring.as_ref().is_none_or(|it| it.is_deserted()))
    }

    fn handles_termination(&self) -> bool {
        false
    }
}
