//! The Rust half of a recorded Lua state.

use std::ffi::{CStr, CString};
use std::io;

use tenure_recorder::{Class, ClassId, DumpError, DumpEvent, HeapWalk, Recorder};

use crate::host::{DumpHandler, is_terminated};
use crate::names::Names;
use crate::{Settings, Verification};

const PUT_OFF: &str = "A peak dump was put off to the end, since it would have stopped the program \
    for over 250 ms. `--dump-on peak,exit` takes it all the same.";
const NO_TIME: &str = "SIGTERM left too little time for it";

/// Mirrors `TenureOverhead` in `c/recorder.h`.
#[repr(C)]
pub struct Overhead {
    global_state: usize,
    string_table: usize,
    total: usize,
    busy: bool,
}

pub struct Tracker {
    pub recorder: Recorder,
    pub names: Names,
    pub verification: Option<Verification>,
    /// An event that the recorder has raised, and that has not had its dump.
    pub due: Option<DumpEvent>,
    on_dump: Option<DumpHandler>,
    last_dump: Option<CString>,
    global_state: ClassId,
    string_table: ClassId,
    buffers: ClassId,
}

impl Tracker {
    pub fn new(mut recorder: Recorder, settings: &Settings) -> Self {
        recorder.names_are_code();
        // In the order of the enum in `c/recorder.h`.
        for name in ["string", "table", "function", "C function", "userdata", "thread"] {
            recorder.class(Class::new(name));
        }
        let [_, _, global_state, string_table, buffers] =
            ["upvalue", "prototype", "global state", "string table", "buffers"]
                .map(|name| recorder.class(Class::internal(name)));
        let verification = settings.verify.then(Verification::default);
        Self {
            recorder,
            names: Names::default(),
            due: None,
            on_dump: settings.on_dump.clone(),
            last_dump: None,
            verification,
            global_state,
            string_table,
            buffers,
        }
    }

    #[inline]
    pub fn dump_is_due(&mut self) -> bool {
        while self.due.is_none_or(|event| !self.recorder.wants_dump(event)) {
            self.due = self.recorder.dump_due();
            if self.due.is_none() {
                return false;
            }
        }
        true
    }

    /// Returns the dump's path.
    pub fn dump(
        &mut self,
        event: DumpEvent,
        is_late: &dyn Fn() -> bool,
        walk: impl FnMut(&mut HeapWalk),
    ) -> Option<&CStr> {
        let mut written = self.recorder.dump_unless_late(event, is_late, walk).transpose()?;
        if let Err(DumpError::Write(error)) = &mut written
            && error.kind() == io::ErrorKind::TimedOut
        {
            // The next peak would be larger.
            self.recorder.forgo(event);
            if !is_terminated() {
                self.recorder.note(PUT_OFF.into());
                return None;
            }
            *error = io::Error::new(error.kind(), NO_TIME);
            self.recorder.note(format!("{}: {NO_TIME}.", event.skipped()));
        }
        let path = self.on_dump.as_ref()?(event, written)?;
        self.last_dump = CString::new(path.into_os_string().into_encoded_bytes()).ok();
        self.last_dump.as_deref()
    }

    /// Accounts for the memory outside objects, so that a census adds up to Lua's own count.
    pub fn overhead(&mut self, overhead: &Overhead) {
        self.recorder.overhead(self.global_state, overhead.global_state as u64);
        self.recorder.overhead(self.string_table, overhead.string_table as u64);
        self.recorder.overhead(self.buffers, 0);
        let (total, known) = (overhead.total as u64, self.recorder.heap_bytes());
        if overhead.busy {
            self.recorder.overhead(self.buffers, total.saturating_sub(known));
        } else if let Some(verification) = &mut self.verification {
            verification.check_size(known, total);
        }
    }
}
