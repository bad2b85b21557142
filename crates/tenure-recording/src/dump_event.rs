//! The events on which a heap can be dumped.
#![warn(missing_docs)]

/// A reason to dump the heap.
///
/// The VM raises the first five itself. The rest come from `Recorder::dump_due`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DumpEvent {
    /// The program is about to start.
    Start,
    /// The program is ending.
    Exit,
    /// An allocation has failed, for the first time.
    OutOfMemory,
    /// Another process has asked.
    Signal,
    /// The program has asked. This is always wanted.
    Request,
    /// The live heap has doubled again.
    Peak,
    /// A major collection has ended.
    Collection,
    /// The heap has reached a size.
    Size,
    /// The process has reached a size.
    Resident,
    /// Some time has passed.
    Every,
    /// A program that Tenure watches from outside has done twice the work that it had at its last
    /// dump. A VM is never told of this.
    #[doc(hidden)]
    Baseline,
}

impl DumpEvent {
    #[doc(hidden)]
    pub const ALL: [Self; 11] = {
        use DumpEvent::*;
        [
            Start,
            Exit,
            OutOfMemory,
            Signal,
            Request,
            Peak,
            Collection,
            Size,
            Resident,
            Every,
            Baseline,
        ]
    };

    /// How the note begins that says why its dump is missing.
    pub fn skipped(self) -> String {
        format!("The {} dump was skipped", self.name())
    }

    /// As in a list of events, and in a dump's name.
    pub fn name(self) -> &'static str {
        [
            "start", "exit", "oom", "signal", "request", "peak", "gc", "size", "rss", "every",
            "baseline",
        ][self as usize]
    }

    #[doc(hidden)]
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|event| event.name() == name)
    }

    #[doc(hidden)]
    pub fn repeats(self) -> bool {
        matches!(self, Self::Signal | Self::Request | Self::Peak | Self::Baseline)
            || self.is_periodic()
    }

    #[doc(hidden)]
    pub fn is_periodic(self) -> bool {
        matches!(self, Self::Collection | Self::Every)
    }
}
