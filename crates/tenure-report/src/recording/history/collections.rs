//! When collections ended, in a fixed amount of memory.

use serde::Serialize;
use tenure_recording::Collection;

const MAX_MARKS: usize = 1024;

/// The collections of one short span, at the time of its first.
#[derive(Debug, Serialize, ts_rs::TS)]
pub struct Marks {
    pub time_ms: f64,
    pub minor: u64,
    pub major: u64,
}

#[derive(Default)]
pub struct Collections {
    /// A time, and the minor and major collections in its span.
    spans: Vec<(u64, u64, u64)>,
    /// A span is two to this power long.
    shift: u32,
}

impl Collections {
    pub fn add(&mut self, time: u64, collection: Collection) {
        let is_minor = collection == Collection::Minor;
        self.append((time, is_minor.into(), (!is_minor).into()));
        while self.spans.len() > MAX_MARKS {
            self.shift += 1;
            std::mem::take(&mut self.spans).into_iter().for_each(|span| self.append(span));
        }
    }

    fn append(&mut self, (time, minor, major): (u64, u64, u64)) {
        match self.spans.last_mut() {
            Some(last) if last.0 >> self.shift >= time >> self.shift => {
                *last = (last.0, last.1 + minor, last.2 + major);
            }
            _ => self.spans.push((time, minor, major)),
        }
    }

    pub fn marks(self, ms: impl Fn(u64) -> f64) -> Vec<Marks> {
        let mark = |(time, minor, major)| Marks { time_ms: ms(time), minor, major };
        self.spans.into_iter().map(mark).collect()
    }
}
