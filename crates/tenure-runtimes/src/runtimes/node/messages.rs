//! What the relay and Tenure say to each other. There is a connection for each thread.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub const VERSION: u32 = 1;

#[derive(Deserialize)]
pub struct Hello {
    pub version: u32,
    pub heap: Option<Thread>,
    /// A process that is about to be killed.
    pub finish: Option<u32>,
    /// By a signal that it could handle.
    #[serde(default)]
    pub catchable: bool,
}

#[derive(Deserialize)]
pub struct Thread {
    pub process: u32,
    /// Seconds since the sampler started.
    pub age: f64,
    pub node: String,
    /// A path or a URL.
    pub script: Option<String>,
    pub worker: bool,
    pub limits_inlining: bool,
}

#[derive(Serialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Request<'a> {
    /// Not answered.
    Begin,
    Measure,
    /// Collects, and lists the live samples.
    Poll,
    Dump {
        path: &'a Path,
        /// The program runs until the dump begins, so only its thread can tell if it still fits.
        max_heap: u64,
    },
    /// Forks a child that does a poll, and may then be asked for maps and a dump.
    Fork {
        socket: &'a Path,
        token: &'a str,
        wait_ms: u32,
        when_idle: bool,
    },
    /// The source maps that these scripts were compiled with.
    Maps {
        scripts: Vec<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Message {
    /// Our request waits behind another thread's.
    Queued,
    /// The thread has stopped for our request.
    Began,
    Done(Box<Reply>),
    Failed(String),
    /// With the time, as in [`Sizes::ms`].
    Ending(f64),
}

#[derive(Deserialize)]
pub struct Reply {
    pub before: Sizes,
    /// For a request that paused the thread.
    pub after: Option<Sizes>,
    /// The size of buffers, once the dead ones have been freed.
    pub live_buffers: Option<u64>,
    pub profile: Option<Profile>,
    /// The heap was too large for the dump, so there is none.
    #[serde(default)]
    pub outgrown: bool,
    #[serde(default)]
    pub maps: HashMap<String, String>,
    /// The process has other heaps, which share its memory.
    pub has_workers: bool,
    /// No other thread ran during the fork.
    #[serde(default)]
    pub was_quiet: bool,
    /// The size of the relay's own heap.
    #[serde(default)]
    pub relay: u64,
}

/// A forked child's poll.
#[derive(Deserialize)]
pub struct Collected {
    pub sizes: Sizes,
    pub live_buffers: u64,
    pub profile: Profile,
}

impl Reply {
    pub fn latest(&self) -> &Sizes {
        self.after.as_ref().unwrap_or(&self.before)
    }
}

#[derive(Deserialize)]
pub struct Sizes {
    /// On the process's own clock.
    pub ms: f64,
    pub heap: u64,
    /// The heap's size when the sampler started, if it was then nearly all alive.
    pub baseline: Option<u64>,
    /// The thread has a handler for SIGTERM or SIGINT.
    pub catches: bool,
    pub committed: u64,
    /// Buffers included.
    pub external: u64,
    pub buffers: u64,
    /// Since the sampler started.
    pub allocated: u64,
    /// Collections since the last reply, with the size after each major one.
    pub minors: u64,
    pub majors: Vec<u64>,
}

#[derive(Deserialize)]
pub struct Profile {
    pub functions: Vec<Function>,
    /// Each has an id, its caller's id or 0, and its function. Callers come first.
    pub calls: Vec<(u32, u32, usize)>,
    /// Each has its number in the order of birth, its call, and the bytes that it stands for.
    pub samples: Vec<(u64, u32, u64)>,
}

/// Lines and columns count from 0, and are those of the parameter list.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: String,
    pub url: String,
    pub script: i64,
    pub line: i64,
    pub column: i64,
}
