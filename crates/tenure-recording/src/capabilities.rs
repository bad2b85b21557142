//! What a recording's source can see. Analyses ask this, and never which runtime it was.
//!
//! Nearly all of it follows from what the recording declares. A runtime needs an entry in
//! [`RUNTIMES`] only if it departs from the usual in a way that the file format cannot say.

use crate::{Coverage, Header, Timing, Watched};

/// How the runtime of a Java Flight Recorder file begins.
pub const FLIGHT_RECORDER: &str = "Flight Recorder";

/// The watched runtimes, by the start of [`Header::runtime`]. A VM that records itself chooses its
/// own name, which therefore tells nothing.
const RUNTIMES: &[(&str, RuntimeTraits)] = &[
    (
        "Node ",
        RuntimeTraits {
            uncounted_copies: 2.0,
            runner_files: &["node:internal/test_runner/"],
            ..USUAL
        },
    ),
    // HotSpot's MarkSweepDeadRatio.
    ("Java ", RuntimeTraits { dead_space: 0.05, entry_points: &[".main"], ..USUAL }),
    (
        FLIGHT_RECORDER,
        RuntimeTraits {
            is_foreign: true,
            no_births: "The file has no allocation samples. Flight Recorder's `default` and \
            `profile` settings take them from JDK 16 on.",
            no_lifetimes: "Flight Recorder sees no deaths. `tenure record` and `tenure attach` do.",
            no_censuses: "That takes a heap dump, `tenure record` or `tenure attach`.",
            ..USUAL
        },
    ),
    (
        "Dart ",
        RuntimeTraits {
            no_births: "The recording has no allocations. Dart gives them for chosen classes: record \
            with --trace-class NAME.",
            ..USUAL
        },
    ),
    (
        "Python ",
        RuntimeTraits {
            loaders: &["_find_and_load"],
            entry_points: &["<module>"],
            counts_references: true,
            ..USUAL
        },
    ),
];

const USUAL: RuntimeTraits = RuntimeTraits {
    loaders: &["require"],
    entry_points: &[],
    runner_files: &[],
    uncounted_copies: 0.0,
    counts_references: false,
    dead_space: 0.0,
    is_foreign: false,
    no_births: "The recording has no allocations. They need a VM that reports births to the \
        recorder.",
    no_lifetimes: "The recording has no times of death. Lua, Python and the JVM give them, and Node \
        without --track or --totals.",
    no_censuses: "That takes a pause budget or an exit dump.",
    no_totals: "Only survivors were sampled: --totals samples all bytes, and --track counts objects.",
    no_counts: "The profile has no counts of objects; a .heaptimeline with stacks does.",
};

#[derive(Clone, Copy, Debug)]
pub struct RuntimeTraits {
    /// Its functions that load code. What they allocate stops growing by itself.
    pub loaders: &'static [&'static str],
    /// How the names of the functions end with which a program begins.
    pub entry_points: &'static [&'static str],
    /// How the files of its own test runner begin.
    pub runner_files: &'static [&'static str],
    /// So many times the room that its heap takes for garbage may look like native memory. V8 does not count
    /// all pages of its two young spaces, or those that it has freed and keeps.
    pub uncounted_copies: f64,
    /// An object is freed as its last reference goes. So a death is bracketed only if a cycle kept it.
    pub counts_references: bool,
    /// This share of what a full collection leaves may be dead objects that were not worth moving others for.
    pub dead_space: f64,
    /// Another tool watched it, so Tenure neither paused nor measured it.
    pub is_foreign: bool,
    /// What to tell a user whose recording lacks these.
    pub no_births: &'static str,
    pub no_lifetimes: &'static str,
    pub no_censuses: &'static str,
    pub no_totals: &'static str,
    pub no_counts: &'static str,
}

impl Default for RuntimeTraits {
    fn default() -> Self {
        USUAL
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Capabilities {
    /// Single objects are seen, with their stacks.
    pub births: bool,
    /// Only some are, and each stands for others.
    pub sampled: bool,
    /// All are, so object `n` is born at tick `n`. Otherwise the clock is in milliseconds.
    pub ticks: bool,
    /// How well the times of deaths are known, if at all.
    pub timing: Option<Timing>,
    /// Objects that die young are never seen, so births give no totals.
    pub survivors_only: bool,
    /// No object is ever freed, so what is alive is unknown.
    pub births_only: bool,
    /// The heap is another process's. Tenure starts the collections that measure it, births and
    /// deaths are reported late, and the runtime takes the censuses and writes the dumps.
    pub watched: bool,
    pub runtime: RuntimeTraits,
}

impl Capabilities {
    pub fn new(header: &Header) -> Self {
        Self {
            births: header.coverage.is_some(),
            sampled: header.coverage == Some(Coverage::Sampled),
            ticks: header.coverage == Some(Coverage::All),
            timing: header.timing,
            ..Self::default()
        }
    }

    pub fn watch(&mut self, watched: &Watched, runtime: &str) {
        let entry = RUNTIMES.iter().find(|(name, _)| runtime.starts_with(name));
        self.runtime = entry.map_or(USUAL, |entry| entry.1);
        self.watched = true;
        self.survivors_only = watched.survivors_only && self.sampled;
        self.births_only = watched.births_only;
    }

    /// Whether each death is one time, and not a bracket.
    #[inline]
    pub fn death_times(&self) -> bool {
        matches!(self.timing, Some(Timing::Exact | Timing::Estimated))
    }

    /// Whether every object gets its id as it is born, and has it in dumps too.
    pub fn lasting_ids(&self) -> bool {
        self.ticks && (!self.watched || self.timing == Some(Timing::Exact))
    }

    /// Whether nothing at all is known of single objects.
    pub fn censuses_only(&self) -> bool {
        !self.births && self.watched
    }

    /// Whether it is a sampling profile's file, with one figure for each stack and no times.
    pub fn is_profile(&self) -> bool {
        self.sampled && self.timing.is_none() && !self.watched
    }
}
