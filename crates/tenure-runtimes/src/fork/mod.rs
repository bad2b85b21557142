//! Collections and dumps in a forked copy of the program, which runs on meanwhile.
//!
//! The agent connects to an [`Invitation`], sends its token, and forks. The [`Child`] sends its id,
//! collects its heap and sends a report. It then answers questions, a line of JSON each, until it
//! is asked for the dump, which is all that follows. It ends when the connection does.

mod child;
mod invitation;
mod supervision;

use std::path::Path;
use std::time::Duration;

pub use child::{Child, Job, Usage};
pub use invitation::Invitation;
pub use supervision::MIN_CORES;

use crate::probe::Answer;
use crate::remote::RemoteRecorder;

/// What a probe can do if its runtime survives a fork.
pub trait Forking {
    /// Roughly how long a fork stops a program with a heap of this size.
    fn estimate_fork(&self, heap: u64) -> Duration;

    /// Stops the program to copy it, after waiting up to `wait` for its other threads to sleep.
    fn fork(
        &mut self,
        remote: &mut RemoteRecorder,
        invitation: Invitation,
        wait: Duration,
    ) -> Answer<Child>;

    /// Waits a moment for the latest child's collection. If it is done, reports it as
    /// [`Probe::collect`](crate::probe::Probe::collect) would. It works after a release.
    fn read_collection(&mut self, remote: &mut RemoteRecorder, child: &mut Child) -> Answer<bool>;

    /// Whether the program waits at its end, or has gone.
    fn is_ending(&mut self) -> bool;

    /// Whether the program handles SIGTERM itself, and waits for us only after that.
    fn handles_termination(&self) -> bool;
}

/// How a child's dump becomes a file.
pub struct DumpFormat {
    /// What it starts with, and what the file has in place of that.
    pub opening: (&'static str, String),
    pub is_whole: fn(&Path) -> bool,
    pub convert: Option<Conversion>,
}

/// Makes a dump, in the same place, of the whole file that a child has written.
pub type Conversion = Box<dyn FnOnce(&Path) -> Answer + Send>;
