//! The events of a recording.
//!
//! Classes, frames and stacks are numbered in the order of their first event, and that event comes
//! before any use. So a consumer can keep them in plain vectors and index without checking.

use crate::{
    Class, ClassId, Collection, Frame, FrameId, Garbage, IntervalUpdate, Memory, Pause, StackId,
    TraceEvent, Watched,
};

/// Whatever takes in a recording. Object events have a method of their own because they are
/// nearly all of the stream.
pub trait Consumer {
    fn event(&mut self, event: Event);
    fn object(&mut self, event: ObjectEvent);
    fn trace(&mut self, _: TraceEvent) {}

    /// If not, a producer may leave out the calls to `trace`.
    fn reads_trace(&self) -> bool {
        true
    }

    /// If so, a producer may stop early.
    fn has_enough(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Always first.
    Start(Header),
    /// Follows the start of a recording that has the complete trace.
    Traced,
    /// Comes before the first class, in a recording that marks every name that may be data with
    /// [`Event::NotCode`]. [`Header::program`] is the user's, and not covered.
    NamesAreCode,
    /// A class, function or file of this name, which is yet to come, may be named after data.
    /// So may all the functions of such a file.
    NotCode(String),
    Watched(Watched),
    Memory(Memory),
    /// A census found this many of the heap's bytes to be our agent's. Each [`Memory`] includes them.
    AgentBytes(u64),
    /// A watched program reached its end, and nobody had asked Tenure to stop it.
    EndedByItself,
    Pause(Pause),
    /// Something that a reader of the reports should know, as a sentence.
    Note(String),
    Class(Class),
    /// A new frame, or the late description of an earlier one.
    Frame(FrameId, Frame),
    /// The next stack. Numbering starts at 1, after [`StackId::EMPTY`].
    Stack {
        parent: StackId,
        frame: FrameId,
    },
    /// Recursive calls have been folded into this stack.
    Recursive(StackId),
    /// The next census took a while to count. It is of this earlier time, at which the heap and
    /// what it owns had this size.
    CensusTaken {
        ms: u64,
        bytes: u64,
    },
    /// One sample of the histogram: the classes that differ from the sample before.
    Census(Vec<ClassTotal>),
    /// The cyclic garbage that a measurement found waiting for the collector, or its largest parts.
    Garbage(Vec<Garbage>),
    /// Closes the next interval at `ms`, and lists the intervals that changed.
    Push {
        ms: u64,
        updates: Vec<IntervalUpdate>,
    },
    /// A dump was written beside the recording.
    Dump {
        ms: u64,
        name: String,
    },
    /// The ids of some live objects, each with its address in the latest dump.
    Addresses(Vec<(u64, u64)>),
    /// The program ended, and whatever has not died was alive then.
    End {
        ms: u64,
        misuses: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectEvent {
    /// Ids count up from 1. The object stands for `weight` objects like it. A weight of 0
    /// means that their number is unknown, and `bytes` is their total.
    Birth {
        id: u64,
        class: ClassId,
        stack: StackId,
        bytes: u64,
        weight: u32,
    },
    Resize {
        id: u64,
        bytes: u64,
    },
    Reclass {
        id: u64,
        class: ClassId,
    },
    Free {
        id: u64,
        died: Died,
    },
    Collection(Collection),
    /// Moves the clock on, unless it counts births.
    Time {
        ms: u64,
    },
}

/// When an object was last reachable, on the recording's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Died {
    At(u64),
    /// Probably then, possibly earlier: weak references hid the truth.
    NotAfter(u64),
    /// Between then and being freed.
    NotBefore(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub runtime: String,
    pub program: String,
    /// Which births the recording holds, if any.
    pub coverage: Option<Coverage>,
    /// How well it knows deaths, if at all.
    pub timing: Option<Timing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    All,
    Sampled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Exact,
    Bracketed,
    /// Worked out from a trace that lacks some stores.
    Estimated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClassTotal {
    pub class: ClassId,
    pub count: u64,
    pub bytes: u64,
}
