//! What a runtime must be able to do with one of its heaps.
//!
//! A probe writes what it learns to the [`RemoteRecorder`]. Whenever it has stopped the program, it
//! first tells `paused` for how long, and only then reports what followed. While it waits for a
//! program that may never answer, it gives up once `has_timed_out`. If it is dropped, or Tenure
//! dies, the program must carry on.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tenure_recorder::{DumpEvent, Level};
use tenure_recording::{Memory, Purpose, Watched};
use tenure_system::Process;

use crate::fork::Forking;
use crate::remote::RemoteRecorder;

pub type Answer<T = ()> = Result<T, Failure>;

/// Whole dumps in the scratch folder, each with its event.
pub type Dumps = Vec<(DumpEvent, PathBuf)>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{}", tenure_recording::PROGRAM_GONE)]
    Gone,
    #[error("the program is blocked, and does not answer")]
    Blocked,
    /// Another may do better.
    #[error("its forked child got stuck")]
    Stuck,
    #[error("the machine became too busy for it")]
    Starved,
    /// The program runs on, and can be asked for other things.
    #[error("{0}")]
    Refused(String),
}

impl Failure {
    pub fn refused(why: impl ToString) -> Self {
        Self::Refused(why.to_string())
    }

    /// A dump needs this much of `what`, and less is `there` in that `state`.
    pub fn shortage(need: u64, what: &str, there: u64, state: &str) -> Self {
        let [need, there] = [need, there].map(|bytes| ByteSize(bytes).display().si());
        Self::Refused(format!("it needs about {need} {what}, and {there} is {state}"))
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::refused(error)
    }
}

/// A heap, and what will be known of it.
pub struct HeapInfo {
    /// With its version.
    pub runtime: String,
    /// The script, jar or main class, as the user would say it.
    pub program: String,
    /// What the recording should be called. It is made plain and unique later.
    pub name: String,
    pub level: Level,
    pub watched: Watched,
    /// When the recording's clock reads 0.
    pub started: Instant,
    pub dump_extension: &'static str,
    /// Classes can be counted only in a dump, so the watch does that, and never asks for a census.
    pub counts_in_dumps: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Running,
    /// An allocation has failed, and the program waits until [`Probe::listen`] is called again.
    OutOfMemory,
    /// The program has reached its end, and waits for [`Probe::release`].
    Ending,
}

/// What a dump is expected to take.
pub struct DumpNeeds {
    /// On top of what the process has.
    pub memory: u64,
    pub disk: u64,
}

impl DumpNeeds {
    /// For a dump that no watch guards. `disk` is what is free there.
    pub fn check(&self, process: &Process, disk: u64) -> Result<(), String> {
        let memory = process.available().unwrap_or(u64::MAX);
        let all = [(self.disk, "of disk", disk), (self.memory, "more memory", memory)];
        all.into_iter().find(|(need, _, free)| need > free).map_or(Ok(()), |(need, what, free)| {
            Err(format!("its dump was skipped: {}", Failure::shortage(need, what, free, "free")))
        })
    }
}

pub trait Probe: Send {
    /// Lets the program start, if it waits for that. Only a `start` dump comes earlier.
    fn begin(&mut self, remote: &mut RemoteRecorder) -> Answer;

    /// Records for about `period`, with at least one `measured` if the program answers.
    /// Returns at once when the program is ending.
    fn listen(&mut self, remote: &mut RemoteRecorder, period: Duration) -> Answer<State>;

    /// Forces a major collection, and reports it, its deaths and the sizes after it.
    fn collect(&mut self, remote: &mut RemoteRecorder) -> Answer;

    /// Does all that `collect` does, and reports a [`RemoteRecorder::census`].
    fn census(&mut self, remote: &mut RemoteRecorder) -> Answer {
        self.collect(remote)
    }

    /// Whether every collection reports a census too, so that none need be asked for.
    fn counts_when_collecting(&self) -> bool {
        false
    }

    /// Whether the sizes that [`Probe::listen`] gives are nearly the live ones, since objects are freed as they die.
    fn knows_its_size(&self) -> bool {
        false
    }

    /// Learns whatever [`Probe::dump_needs`] must know afresh.
    fn prepare_dump(&mut self, _: &mut RemoteRecorder) -> Answer {
        Ok(())
    }

    /// Writes a dump to `path`, which does not exist. If the heap has grown since it was last
    /// measured, the dump may take `spare` bytes of memory beyond [`Probe::dump_needs`].
    fn dump(&mut self, remote: &mut RemoteRecorder, path: &Path, spare: u64) -> Answer;

    /// Roughly how long a collection, census or dump of a heap of this size stops the program. The
    /// watch corrects it by what it measures.
    fn estimate(&self, purpose: Purpose, heap: u64) -> Duration;

    fn dump_needs(&self, memory: &Memory) -> DumpNeeds;

    fn forking(&mut self) -> Option<&mut dyn Forking> {
        None
    }

    /// The longest that SIGTERM may take to reach the program.
    fn max_signal_delay(&self) -> Duration {
        Duration::from_secs(3)
    }

    /// Takes everything of ours out of the program, and lets it go on or end.
    fn release(&mut self, remote: &mut RemoteRecorder);

    /// Called last, with the last measurement's dump if there is one. Returns the dumps that the
    /// watch did not ask for, such as the runtime's own of a full heap.
    fn finish(&mut self, remote: &mut RemoteRecorder, exit: Option<&Path>) -> Dumps;
}
