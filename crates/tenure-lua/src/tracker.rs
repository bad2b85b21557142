//! The Rust half of a recorded Lua state.

use tenure_recorder::{Class, ClassId, Recorder};

use crate::Verification;
use crate::names::Names;

/// Mirrors `TenureOverhead` in `c/recorder.h`.
#[repr(C)]
pub struct Overhead {
    global_state: usize,
    string_table: usize,
    total: usize,
    compiling: bool,
}

pub struct Tracker {
    pub recorder: Recorder,
    pub names: Names,
    pub verification: Option<Verification>,
    global_state: ClassId,
    string_table: ClassId,
    compiler: ClassId,
}

impl Tracker {
    pub fn new(mut recorder: Recorder, verify: bool) -> Self {
        // In the order of the enum in `c/recorder.h`.
        for name in ["string", "table", "function", "C function", "userdata", "thread"] {
            recorder.class(Class::new(name));
        }
        let [_, _, global_state, string_table, compiler] =
            ["upvalue", "prototype", "global state", "string table", "compiler buffers"]
                .map(|name| recorder.class(Class::internal(name)));
        let verification = verify.then(Verification::default);
        Self {
            recorder,
            names: Names::default(),
            verification,
            global_state,
            string_table,
            compiler,
        }
    }

    /// Accounts for the memory outside objects, so that a census adds up to Lua's own count.
    pub fn overhead(&mut self, overhead: &Overhead) {
        self.recorder.overhead(self.global_state, overhead.global_state as u64);
        self.recorder.overhead(self.string_table, overhead.string_table as u64);
        self.recorder.overhead(self.compiler, 0);
        let (total, known) = (overhead.total as u64, self.recorder.heap_bytes());
        if overhead.compiling {
            self.recorder.overhead(self.compiler, total.saturating_sub(known));
        } else if let Some(verification) = &mut self.verification {
            verification.check_size(known, total);
        }
    }
}
