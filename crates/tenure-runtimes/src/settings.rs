//! What the user asked for, and how we talk back.

use std::path::Path;

use tenure_recorder::{DumpEvent, DumpOn};
use tenure_recording::files;

const DEFAULT_PAUSE_BUDGET: f64 = 0.05;

/// What to record. Each runtime takes what applies to it.
#[derive(Clone, Debug)]
pub struct Settings {
    pub dump_on: DumpOn,
    /// The user chose those events, so they are honoured whatever they cost.
    pub events_are_named: bool,
    /// The program was running already.
    pub is_attached: bool,
    /// Dumps must have the ids that the runtime keeps from one to the next.
    pub stable_ids: bool,
    /// The most that each heap's dumps may take together.
    pub dump_limit: Option<u64>,
    pub compresses: bool,
    /// The share of the run that censuses and forced collections may take, from 0 to 1.
    pub pause_budget: f64,
    /// The mean number of bytes between two samples, in place of the runtime's own default.
    pub sample_interval: Option<u64>,
    /// Where a sampler can give only one of them: all that was allocated, not what is alive.
    pub totals: bool,
    /// Every allocation, not samples.
    pub track: bool,
    /// Where stacks are had by class: those classes.
    pub trace_classes: Vec<String>,
}

impl Settings {
    /// For a dump whose format has this one.
    pub(crate) fn extension(&self, plain: &str) -> String {
        if self.compresses { files::compressed(plain) } else { plain.into() }
    }

    /// Whether the classes are counted at the end.
    pub(crate) fn has_last_census(&self) -> bool {
        self.pause_budget > 0.0 || self.dump_on.has(DumpEvent::Exit)
    }

    /// Dumps are written by the program itself, since a forked child's ids are its own.
    pub(crate) fn needs_ids(&self) -> bool {
        self.stable_ids || self.track
    }

    /// The user has asked for dumps, whatever the program notices of them.
    pub(crate) fn asks_for_dumps(&self) -> bool {
        self.events_are_named || self.needs_ids()
    }

    /// Whoever names the events gets just those.
    pub(crate) fn takes_baselines(&self) -> bool {
        !self.events_are_named && self.pause_budget > 0.0
    }

    /// Likewise for censuses.
    pub(crate) fn has_raised_budget(&self) -> bool {
        self.pause_budget > DEFAULT_PAUSE_BUDGET
    }

    /// The user has turned the routine pauses off and asked for no precision, so speed comes first.
    pub(crate) fn is_light(&self) -> bool {
        !self.has_last_census() && !self.track && self.sample_interval.is_none()
    }

    /// The mean bytes between two samples, given a runtime's own two figures.
    pub(crate) fn interval(&self, usual: u64, light: u64) -> u64 {
        self.sample_interval.unwrap_or(if self.is_light() { light } else { usual })
    }
}

/// Whoever shows a session to the user. It is called from many threads.
pub trait Observer: Send + Sync {
    /// A warning.
    fn notice(&self, message: &str);
    /// A dump is whole, and we need it no longer.
    fn dumped(&self, dump: &Path);
    /// The heaps that are being watched, several times a second. It ends with an empty list.
    fn status(&self, heaps: &[HeapStatus]);
}

#[derive(Clone, Debug, Default)]
pub struct HeapStatus {
    /// Its recording's name.
    pub name: String,
    /// Its size, garbage included.
    pub heap: u64,
    /// Its process's size.
    pub resident: Option<u64>,
    pub dumps: usize,
    pub dumping: bool,
}
