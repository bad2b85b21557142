//! What the engine says while it works.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use tenure_heap::Progress;

/// A front end's ear for progress and warnings.
pub trait Observer: Progress {
    /// A warning, or a choice that was made for the user. It may quote text from a heap.
    fn notice(&self, message: &str);
}

/// Passes each notice on once, since a source may be read many times.
#[derive(Clone)]
pub struct Notices {
    observer: &'static dyn Observer,
    given: Arc<Mutex<HashSet<String>>>,
}

impl Notices {
    pub fn new(observer: &'static dyn Observer) -> Self {
        Self { observer, given: Arc::default() }
    }

    pub fn give(&self, message: String) {
        if self.given.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone()) {
            self.observer.notice(&message);
        }
    }

    pub fn of_damage(&self, path: &Path, damage: Option<&str>) {
        if damage == Some(crate::source::STILL_WRITTEN) {
            self.give(format!(
                "{} is still being written. Reporting what it has so far.",
                path.display()
            ));
        } else if let Some(damage) = damage {
            self.give(format!("{} is partial: {damage}. Reporting what it has.", path.display()));
        }
    }
}

impl Progress for Notices {
    fn begin(&self, stage: &'static str, steps: u64) {
        self.observer.begin(stage, steps);
    }

    fn advance(&self, steps: u64) {
        self.observer.advance(steps);
    }
}
