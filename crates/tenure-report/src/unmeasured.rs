//! What ran and was not measured: a process without a recording, or a heap whose end was not seen.

use std::fmt;

use serde::{Deserialize, Serialize};
use tenure_recording::{
    Consumer, Event, LAST_MEASUREMENT_FAILED, NO_LAST_MEASUREMENT, ObjectEvent,
};

use crate::growth::Verdict;
use crate::leaks::Leaks;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ts_rs::TS)]
pub struct Unmeasured {
    /// Its script or main class, and never its arguments.
    pub name: String,
    /// Null if a damaged file does not say.
    pub process: Option<u32>,
    pub cause: String,
    /// The name of its file, if it was recorded.
    pub recording: Option<String>,
}

/// One line, without a full stop. The name is the program's own text, so escape it for a terminal.
impl fmt::Display for Unmeasured {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let process = self.process.map(|id| format!("process {id}"));
        let details: Vec<_> = process.into_iter().chain(self.recording.clone()).collect();
        f.write_str(&self.name)?;
        if !details.is_empty() {
            write!(f, " ({})", details.join(", "))?;
        }
        write!(f, ": {}", self.cause)
    }
}

/// Learns from a recording whether its heap was measured at its end.
#[derive(Default)]
pub struct EndCheck {
    program: String,
    process: Option<u32>,
    /// How many events have come.
    events: u64,
    is_measured: bool,
    has_ended: bool,
    /// Why the last measurement is missing.
    missed: Option<String>,
}

impl Consumer for EndCheck {
    fn event(&mut self, event: Event) {
        self.events += 1;
        match event {
            Event::Start(header) => self.program = header.program,
            Event::Watched(watched) => self.process = Some(watched.process),
            Event::Memory(memory) => self.is_measured |= memory.collected,
            Event::Census(_) => self.is_measured = true,
            Event::End { .. } => self.has_ended = true,
            Event::Note(note) => {
                // Released recordings say "look".
                let note = note.replacen("last look", "last measurement", 1);
                let mut starts = [NO_LAST_MEASUREMENT, LAST_MEASUREMENT_FAILED].into_iter();
                if let Some(why) = starts.find_map(|start| note.strip_prefix(start)) {
                    self.missed = Some(why.trim_end_matches('.').into());
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, _: ObjectEvent) {
        self.events += 1;
    }

    /// A VM that records itself measures its own end, or else leaves a partial recording.
    fn has_enough(&self) -> bool {
        self.events > 1 && self.process.is_none()
    }
}

impl EndCheck {
    /// `recording` is the name of the file that was read.
    pub fn finish(self, recording: String) -> Option<Unmeasured> {
        let lack = if self.is_measured { "not measured at its end" } else { "never measured" };
        let cause = match self.missed {
            Some(why) if why == tenure_recording::PROGRAM_GONE => {
                format!("{lack}: it was killed, or crashed")
            }
            Some(why) => format!("{lack}: {why}"),
            None if !self.has_ended => format!("{lack}: its recording is cut off"),
            None if !self.is_measured => lack.into(),
            None => return None,
        };
        let process = Some(self.process?);
        Some(Unmeasured { name: self.program, process, cause, recording: Some(recording) })
    }
}

impl Leaks {
    /// A program is not steady just because the parts that were measured are. The verdict on a
    /// partial recording already says that it covers only what was recorded.
    pub fn allow_for(&mut self, unmeasured: &[Unmeasured]) {
        if self.verdict == Verdict::Steady && !self.partial && !unmeasured.is_empty() {
            self.verdict = Verdict::Inconclusive;
            self.advice =
                Some("What was measured does not grow, but a leak may be in the rest.".into());
        }
    }
}
