//! Watches the process tree for runtimes that no agent can get into.
//!
//! It never waits for an agent to connect, since any wait would be too short on a busy machine. It
//! goes by how a process was started. One that lives for less than a period may be missed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use tenure_system::{Descendants, Process, Stat};

use super::{CommandLine, Descendant, Unrecorded};
use crate::runtimes;

/// Node takes longer than this to start.
const MIN_PERIOD: Duration = Duration::from_millis(20);
/// A period is at least this many times the work of a scan, however many processes there are.
const PERIOD_PER_WORK: u32 = 50;

/// An environment variable. What has it was started by Tenure for the user, and is not the program's.
pub const OUR_COMMAND: &str = "TENURE_ON_DUMP";

/// Dropping it ends the scanning, after a last scan.
pub struct Scanner {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Scanner {
    /// Covers the processes that are started from now on. `agents` is the folder that a process must
    /// load its agent from, if there is one.
    pub fn start(
        agents: Option<PathBuf>,
        mut found: impl FnMut(Unrecorded) + Send + 'static,
    ) -> Self {
        let (mut descendants, (stop, stopped)) = (Descendants::mark(), mpsc::channel());
        let work = move || {
            let (mut judged, mut period) = (HashMap::new(), MIN_PERIOD);
            let mut is_last = !cfg!(target_os = "linux");
            while !is_last {
                is_last = stopped.recv_timeout(period) != Err(RecvTimeoutError::Timeout);
                let before = processor_time();
                let next = |id| {
                    let (image, unrecorded) = judge(id, judged.remove(&id), agents.as_deref())?;
                    unrecorded.into_iter().for_each(&mut found);
                    Some((id, image))
                };
                judged = descendants.scan().into_iter().filter_map(next).collect();
                period = MIN_PERIOD.max(processor_time().saturating_sub(before) * PERIOD_PER_WORK);
            }
        };
        Self { stop, thread: tenure_recorder::spawn_without_signals("tenure-scan", work).ok() }
    }
}

impl Drop for Scanner {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// What a process runs. It changes with each `exec`.
#[derive(PartialEq)]
struct Image {
    executable: PathBuf,
    stack: u64,
}

impl Image {
    /// `None` while the process is a copy of its parent, is being replaced, or is ending.
    fn of(process: &Process) -> Option<Self> {
        let is_settled = |stat: &Stat| stat.has_program && !stat.is_fork;
        let stack = process.stat().filter(is_settled)?.stack;
        // Of another user's process, only the command line can be read.
        let first_word = || process.strings("cmdline")?.first().map(PathBuf::from);
        Some(Self { executable: process.file("exe").read_link().ok().or_else(first_word)?, stack })
    }
}

/// Judges a process unless its image is the one that was `judged`.
fn judge(
    id: u32,
    judged: Option<Image>,
    agents: Option<&Path>,
) -> Option<(Image, Option<Unrecorded>)> {
    let process = Process::with_id(id);
    let image = Image::of(&process)?;
    if judged.as_ref() == Some(&image) {
        return Some((image, None));
    }
    let unrecorded = without_agent(&process, &image, agents);
    // What was read while the process changed says nothing.
    Image::of(&process).filter(|now| *now == image).map(|image| (image, unrecorded))
}

fn without_agent(process: &Process, image: &Image, agents: Option<&Path>) -> Option<Unrecorded> {
    let runtime = runtimes::of_executable(image.executable.file_name()?.to_str()?)?;
    if process.strings("environ").iter().flatten().any(|pair| pair.starts_with(OUR_COMMAND)) {
        return None;
    }
    let words = &process.strings("cmdline").filter(|words| !words.is_empty())?;
    let name = runtime.program(&CommandLine::new(runtime.about(), words, &process.file("cwd")))?;
    let why = runtime.check_agent_loads(&Descendant { process, words, agents }).err()?;
    Some(Unrecorded { name, process: Some(process.id()), why })
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
