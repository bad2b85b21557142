//! Death times on the real Lua, against brute force and against Lua's own collector.

#[allow(unsafe_code)]
mod c_api;
mod full_collections;
mod generator;
mod random_programs;
mod replays;
mod workloads;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;

use tenure_lua::{Command, Settings, Verification};
use tenure_recorder::{Level, Options, Recorder};

/// The default, the alternative, and the alternative in steps so small that marking and sweeping
/// overlap the program.
const MODES: [&str; 3] = [
    "collectgarbage('generational')",
    "collectgarbage('incremental')",
    "collectgarbage('incremental', 100, 100, 6)",
];

/// A workload's path, and its arguments.
fn workload(name_and_arguments: &str) -> Vec<OsString> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../workloads/lua");
    let mut words = name_and_arguments.split(' ');
    let script = folder.join(words.next().unwrap());
    [script.into()].into_iter().chain(words.map(OsString::from)).collect()
}

fn run(
    mode: &str,
    program: &[OsString],
    settings: &Settings,
    out: impl Write + Send + 'static,
) -> Option<Verification> {
    let recorder = Recorder::new(Options::new("Lua", "test", Level::Exact), out).unwrap();
    run_with(mode, program, settings, recorder)
}

fn run_with(
    mode: &str,
    program: &[OsString],
    settings: &Settings,
    recorder: Recorder,
) -> Option<Verification> {
    let words = [&["lua".into(), "-e".into(), mode.into()], program].concat();
    let outcome = tenure_lua::run(&Command::parse(&words).unwrap(), settings, recorder);
    assert_eq!((outcome.status, outcome.recording.unwrap().misuses), (0, 0), "{words:?}");
    outcome.verification
}

/// Runs the program under the oracle, and requires that nothing disagrees.
fn verify(mode: &str, program: &[OsString]) -> Verification {
    let settings = Settings { verify: true, prepare: Some(c_api::register), ..Settings::default() };
    let verification = run(mode, program, &settings, std::io::sink()).unwrap();
    assert_eq!(verification.examples, [], "{mode} {program:?}");
    verification
}
