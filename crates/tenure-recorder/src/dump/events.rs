//! The list that chooses the events on which the heap is dumped.

use std::str::FromStr;

use bytesize::ByteSize;
use tenure_recording::DumpEvent;
use tenure_system::Process;

/// When to dump the heap, parsed from a list such as `start,gc:10,size:500MB`.
///
/// | Word | When |
/// |---|---|
/// | `start`, `exit`, `oom`, `signal` | The VM says so |
/// | `peak` | A major collection leaves 16 MB, and again at each doubling. The latest two are kept |
/// | `gc`, `gc:N` | After every major collection, or every Nth |
/// | `size:BYTES` | Once, when what has not been freed reaches that size |
/// | `rss:BYTES`, `rss:PERCENT%` | Once, when the process does. A percentage is of its memory limit |
/// | `every:TIME` | That long after the start, and after each such dump |
/// | `none` | Never |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DumpOn {
    /// By event: its parameter if it is chosen, or 0 if it takes none.
    pub(super) chosen: [Option<u64>; DumpEvent::ALL.len()],
    /// If `rss` is a percentage: our own memory limit, of which it was taken.
    whole: Option<u64>,
}

impl DumpOn {
    pub(super) const NONE: Self = Self { chosen: [None; DumpEvent::ALL.len()], whole: None };

    #[doc(hidden)]
    pub fn has(&self, event: DumpEvent) -> bool {
        self.chosen[event as usize].is_some()
    }

    /// With any percentage taken of this process's memory limit, in place of ours.
    #[doc(hidden)]
    #[must_use]
    pub fn of_process(mut self, process: &Process) -> Self {
        let rss = &mut self.chosen[DumpEvent::Resident as usize];
        if let (Some(bytes), Some(ours), Some(its)) = (rss, self.whole, process.memory_limit()) {
            (*bytes, self.whole) = ((*bytes as f64 / ours as f64 * its as f64) as u64, Some(its));
        }
        self
    }
}

impl Default for DumpOn {
    fn default() -> Self {
        "peak,exit".parse().expect("both are events")
    }
}

/// A list of events that does not parse.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{word}' {problem}")]
pub struct DumpOnError {
    word: String,
    problem: &'static str,
}

impl FromStr for DumpOn {
    type Err = DumpOnError;

    fn from_str(list: &str) -> Result<Self, DumpOnError> {
        let mut on = Self::NONE;
        if list.trim() != "none" {
            for word in list.split(',').map(str::trim) {
                let error = |problem| DumpOnError { word: word.into(), problem };
                let (event, parameter) = parse_word(word).map_err(error)?;
                if word.ends_with('%') {
                    on.whole = Process::own().memory_limit();
                }
                if *on.chosen[event as usize].get_or_insert(parameter) != parameter {
                    return Err(error("repeats an event, and each can have one value"));
                }
            }
        }
        Ok(on)
    }
}

fn parse_word(word: &str) -> Result<(DumpEvent, u64), &'static str> {
    let (name, value) =
        word.split_once(':').map_or((word, None), |(name, value)| (name, Some(value)));
    let event = DumpEvent::named(name)
        .filter(|event| !matches!(event, DumpEvent::Request | DumpEvent::Baseline));
    let event = event.ok_or(
        "is not an event. Choose from start, exit, oom, peak, gc[:N], size:BYTES, \
         rss:BYTES|PERCENT, every:TIME and signal, or none alone",
    )?;
    let bytes = |text: &str| text.parse().ok().map(|ByteSize(bytes)| bytes);
    let (parameter, problem) = match event {
        DumpEvent::Collection => {
            (value.map_or(Some(1), |n| n.parse().ok()), "needs a count, as in gc:10")
        }
        DumpEvent::Size => (value.and_then(bytes), "needs a size, as in size:500MB"),
        DumpEvent::Resident if Process::own().resident().is_none() => (None, "works only on Linux"),
        DumpEvent::Resident => (
            value.and_then(|text| {
                text.strip_suffix('%').map_or_else(|| bytes(text), share_of_memory)
            }),
            "needs a size or a percentage, as in rss:2GB or rss:80%",
        ),
        DumpEvent::Every => (
            value
                .and_then(|text| humantime::parse_duration(text).ok()?.as_millis().try_into().ok()),
            "needs a time, as in every:500ms, every:30s or every:5m",
        ),
        _ => return value.map_or(Ok((event, 0)), |_| Err("takes no value")),
    };
    Ok((event, parameter.filter(|&n| n != 0).ok_or(problem)?))
}

fn share_of_memory(percent: &str) -> Option<u64> {
    let percent = percent.parse::<f64>().ok().filter(|percent| (0.0..=100.0).contains(percent))?;
    Some((Process::own().memory_limit()? as f64 * percent / 100.0) as u64)
}
