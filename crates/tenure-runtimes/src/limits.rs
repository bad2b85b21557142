//! The resource limits that Tenure itself runs under, and passes on to the command.

#[path = "../agents/launcher/arenas.rs"]
mod arenas;

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, getrlimit, getuid};
use tenure_system::Process;

use crate::error::{Error, Result};
use crate::session::LaunchPlan;

/// For a few recordings at a time, and for reading their dumps.
const MIN_BYTES: u64 = 96 << 20;
const MIN_FILES: u64 = 24;
/// Besides two for each core. Ours count against the command's, so half of these are meant for it.
const MIN_THREADS: u64 = 48;

/// If a limit leaves no room for us, says so and becomes the command, which then runs as it would
/// alone. Call it before starting any thread.
pub fn fit_into_limits(command: &[OsString], say: impl Fn(&str)) -> Result<()> {
    arenas::share_if_limited();
    let Some(flag) = tight_limit() else { return Ok(()) };
    let words = LaunchPlan::of(command).words;
    let command = words[0].display().to_string();
    say(&format!("nothing is recorded of {command}: `ulimit {flag}` leaves no room for Tenure"));
    Err(Error::Spawn { command, cause: Command::new(&words[0]).args(&words[1..]).exec() })
}

fn tight_limit() -> Option<&'static str> {
    let own = Process::own();
    let bytes = |key| number(&own, key) << 10;
    let lacks = |resource, needed: u64| getrlimit(resource).current.is_some_and(|it| it < needed);
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let threads = MIN_THREADS + 2 * cores;
    // Counting the user's threads takes a while, and the machine's total mostly settles it.
    let lacks_threads = !getuid().is_root()
        && lacks(Resource::Nproc, threads + threads_of_machine())
        && lacks(Resource::Nproc, threads + threads_of_user());
    [
        ("-v", lacks(Resource::As, bytes("VmSize:") + MIN_BYTES)),
        ("-d", lacks(Resource::Data, bytes("VmData:") + MIN_BYTES)),
        ("-n", lacks(Resource::Nofile, own.open_files().count() as u64 + MIN_FILES)),
        ("-u", lacks_threads),
    ]
    .into_iter()
    .find_map(|(flag, is_tight)| is_tight.then_some(flag))
}

fn number(process: &Process, key: &str) -> u64 {
    process.status(key).and_then(|word| word.parse().ok()).unwrap_or(0)
}

fn threads_of_machine() -> u64 {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    load.split([' ', '/']).nth(4).and_then(|total| total.parse().ok()).unwrap_or(0)
}

fn threads_of_user() -> u64 {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let is_ours = |process: &Process| number(process, "Uid:") == u64::from(getuid().as_raw());
    ids.map(Process::with_id).filter(is_ours).map(|process| number(&process, "Threads:")).sum()
}
