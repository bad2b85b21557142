//! Runs a command on the hooked Lua. The types with a C layout mirror `c/host/host.h`.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr;
use std::rc::Rc;

use tenure_recorder::{DumpError, DumpEvent, Error, Recorder, Summary};

use crate::command::Step;
use crate::tracker::Tracker;
use crate::{Command, Verification};

/// The runtime's name, for a recording's header.
pub const RUNTIME: &str = "Lua 5.4";

/// What to do besides running the command.
#[derive(Default)]
pub struct Settings {
    /// Compares every death with a mark from the roots at every tick.
    pub verify: bool,
    /// Reports every store, for a recorder at [`Level::Trace`](tenure_recorder::Level::Trace).
    pub trace: bool,
    /// Gives up a dump in mid-run that stops the program for too long, unless the program asks.
    pub bounds_pauses: bool,
    /// The most that `collectgarbage("count")` may reach, in bytes.
    pub memory_limit: Option<u64>,
    /// Is told of each dump, and returns the path that `tenure.dump()` gives the program.
    pub on_dump: Option<DumpHandler>,
    /// Templates to append to `package.path`.
    pub more_paths: String,
    /// Makes Lua's own collector run in full before every birth, as a second oracle.
    pub collect_at_every_tick: bool,
    /// Called with the `lua_State` once the standard libraries are open.
    pub prepare: Option<unsafe extern "C" fn(*mut c_void) -> c_int>,
}

/// Takes a dump's name, or the reason why it failed.
pub type DumpHandler = Rc<dyn Fn(DumpEvent, Result<String, DumpError>) -> Option<PathBuf>>;

pub struct Outcome {
    /// What `lua` would have exited with.
    pub status: i32,
    /// False if none of the program ran, as after a syntax error.
    pub started: bool,
    /// Whether the recording is whole.
    pub recording: Result<Summary, Error>,
    /// Present if it was asked for.
    pub verification: Option<Verification>,
}

#[repr(C)]
enum Action {
    Execute,
    Require,
    Warn,
}

#[repr(C)]
struct RawStep {
    action: Action,
    text: *const c_char,
    global: *const c_char,
}

#[repr(C)]
struct Plan {
    words: *const *const c_char,
    word_count: c_int,
    script: c_int,
    steps: *const RawStep,
    step_count: c_int,
    more_paths: *const c_char,
    from_stdin: bool,
    interactive: bool,
    version: bool,
    ignore_environment: bool,
    verify: bool,
    collect_at_every_tick: bool,
    trace: bool,
    bounds_pauses: bool,
    memory_limit: usize,
    prepare: Option<unsafe extern "C" fn(*mut c_void) -> c_int>,
}

unsafe extern "C" {
    fn tenure_run(plan: *const Plan, tracker: *mut c_void, started: &mut bool) -> c_int;
    safe fn tenure_is_terminated() -> bool;
    safe fn tenure_die(signal: c_int) -> !;
}

pub(crate) fn is_terminated() -> bool {
    tenure_is_terminated()
}

/// If SIGTERM ended the program, ends this process by it. A timer does so if this comes too late.
pub fn die_if_terminated() {
    if is_terminated() {
        tenure_die(0);
    }
}

/// Runs the command in this process, on its standard streams. `recorder` must be new, and at
/// [`Level::Exact`](tenure_recorder::Level::Exact) or above.
pub fn run(command: &Command, settings: &Settings, recorder: Recorder) -> Outcome {
    let words: Vec<_> = command.words.iter().map(|word| word.as_ptr()).collect();
    let steps: Vec<_> = command.steps.iter().map(raw_step).collect();
    let more_paths = CString::new(&*settings.more_paths).unwrap_or_default();
    let plan = Plan {
        words: words.as_ptr(),
        word_count: words.len() as c_int,
        script: command.script as c_int,
        steps: steps.as_ptr(),
        step_count: steps.len() as c_int,
        more_paths: more_paths.as_ptr(),
        from_stdin: command.from_stdin,
        interactive: command.interactive,
        version: command.version,
        ignore_environment: command.ignore_environment,
        verify: settings.verify,
        collect_at_every_tick: settings.collect_at_every_tick,
        trace: settings.trace,
        bounds_pauses: settings.bounds_pauses,
        memory_limit: settings
            .memory_limit
            .map_or(0, |limit| usize::try_from(limit.max(1)).unwrap_or(0)),
        prepare: settings.prepare,
    };
    let mut tracker = Tracker::new(recorder, settings);
    let mut started = false;
    // SAFETY: the plan, what it points to and the tracker all outlive the call, and the C side
    // keeps none of them. Its `longjmp`s start and land in C, never crossing a frame of ours.
    let status = unsafe { tenure_run(&plan, (&raw mut tracker).cast(), &mut started) };
    Outcome {
        status,
        started,
        recording: tracker.recorder.finish(),
        verification: tracker.verification,
    }
}

fn raw_step(step: &Step) -> RawStep {
    let (action, text, global) = match step {
        Step::Execute(code) => (Action::Execute, code.as_ptr(), ptr::null()),
        Step::Require { module, global } => (Action::Require, module.as_ptr(), global.as_ptr()),
        Step::Warn => (Action::Warn, ptr::null(), ptr::null()),
    };
    RawStep { action, text, global }
}
