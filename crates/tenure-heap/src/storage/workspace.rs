use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::evictor::Evictor;

/// Hears how long work is getting on.
pub trait Progress: Send + Sync {
    /// A stage begins that will take about `steps` steps.
    fn begin(&self, stage: &'static str, steps: u64);
    /// Some more steps of the current stage are done.
    fn advance(&self, steps: u64);
}

/// Decides where columns live, and passes progress on.
pub struct Workspace {
    allowance: Arc<AtomicU64>,
    pub(super) evictor: Option<Evictor>,
    progress: Option<Box<dyn Progress>>,
}

impl Workspace {
    /// With a limit, the process's resident size is held below it. Without one, columns move to
    /// files only when the machine runs short, and the kernel chooses what stays resident.
    pub fn new(max_memory: Option<u64>) -> Self {
        let available =
            tenure_system::Process::own().available().map_or(u64::MAX, |bytes| bytes / 4 * 3);
        // Under a limit most of the room goes to mapped pages, which follow the work as it moves.
        let allowance = max_memory.map_or(available, |limit| available.min(limit / 8));
        Self {
            allowance: Arc::new(AtomicU64::new(allowance)),
            evictor: max_memory.map(Evictor::new),
            progress: None,
        }
    }

    pub fn reporting_to(self, listener: impl Progress + 'static) -> Self {
        Self { progress: Some(Box::new(listener)), ..self }
    }

    pub fn begin(&self, stage: &'static str, steps: u64) {
        if let Some(progress) = &self.progress {
            progress.begin(stage, steps);
        }
    }

    pub fn advance(&self, steps: u64) {
        if let Some(progress) = &self.progress {
            progress.advance(steps);
        }
    }

    /// Reports the `step`th turn of a tight loop, in batches.
    #[inline]
    pub fn tick(&self, step: usize) {
        const BATCH: usize = 1 << 16;
        if step % BATCH == BATCH - 1 {
            self.advance(BATCH as u64);
        }
    }

    /// Takes `bytes` from the allowance of ordinary memory, if that much is left.
    pub(super) fn borrow(&self, bytes: u64) -> Option<Loan> {
        self.allowance.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).ok()?;
        Some(Loan { allowance: Arc::clone(&self.allowance), bytes })
    }
}

/// Part of the allowance, given back on drop.
pub(super) struct Loan {
    allowance: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.allowance.fetch_add(self.bytes, Relaxed);
    }
}
