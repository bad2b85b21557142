//! Allocation samples, each with the bytes that it stands for.

use rustc_hash::FxHashSet;
use tenure_recording::{ClassId, StackId};

use super::code::Code;
use super::value::Value;

pub struct Allocation {
    pub ms: i64,
    pub class: ClassId,
    pub stack: StackId,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Allocations {
    /// In order of time, once finished.
    pub samples: Vec<Allocation>,
    /// The events of JDK 15 and earlier, which later ones can still write. They tell of the same bytes.
    by_buffer: Vec<Allocation>,
    threads: FxHashSet<u64>,
    /// What the first sample of each thread stands for, in all.
    pub first_bytes: u64,
}

impl Allocations {
    /// Passes over other events.
    pub fn add(&mut self, event: Value, ms: i64, code: &mut Code) {
        let (list, field) = match event.type_name() {
            "jdk.ObjectAllocationSample" => (&mut self.samples, "weight"),
            "jdk.ObjectAllocationInNewTLAB" => (&mut self.by_buffer, "tlabSize"),
            "jdk.ObjectAllocationOutsideTLAB" => (&mut self.by_buffer, "allocationSize"),
            _ => return,
        };
        let Some(bytes) = event.number(field).filter(|&bytes| bytes as i64 > 0) else { return };
        let (class, stack) = (code.class(event, "objectClass"), code.stack(event));
        list.push(Allocation { ms, class, stack, bytes });
        if field == "weight" && event.key("eventThread").is_some_and(|it| self.threads.insert(it)) {
            self.first_bytes = self.first_bytes.saturating_add(bytes);
        }
    }

    pub fn finish(&mut self) {
        let by_buffer = std::mem::take(&mut self.by_buffer);
        if self.samples.is_empty() {
            self.samples = by_buffer;
        }
        // Each thread has a buffer of its own, so the file is only roughly in order.
        self.samples.sort_by_key(|sample| sample.ms);
    }

    pub fn total_bytes(&self) -> u64 {
        self.samples.iter().fold(0, |sum, sample| sum.saturating_add(sample.bytes))
    }
}
