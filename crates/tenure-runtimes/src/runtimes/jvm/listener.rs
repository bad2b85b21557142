//! Reaches a JVM's attach listener, and starts it if need be.
//!
//! A JVM starts it when it gets SIGQUIT and finds a file that asks for that. In any other case the
//! signal makes it print its threads, or even ends it. So it is sent only if it is sure to work.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{FlockOperation, flock};
use rustix::process::{Signal, geteuid};
use tenure_system::Process;

use super::options::Options;

pub const TIMEOUT: Duration = Duration::from_secs(10);
pub const INSTEAD: &str = "or start it with `tenure record`";
const RETRY: Duration = Duration::from_millis(10);
/// The thread that a JVM starts last, under as much of its name as Linux keeps.
const LAST_THREAD: &str = "Notification Th";
const SIGNAL_THREAD: &str = "Signal Dispatch";

pub fn connect(process: &Process) -> Result<UnixStream, String> {
    if process.maps().contains("/libj9vm") {
        return Err("it is OpenJ9, and Tenure needs HotSpot".into());
    }
    if is_stopped(process) {
        return Err("it is stopped. Let it continue first".into());
    }
    // Of two signals at once, the second would find the listener running.
    let turn = File::open(process.file("")).map_err(|error| error.to_string())?;
    let _ = wait_for(|| flock(&turn, FlockOperation::NonBlockingLockExclusive).ok());
    // One that waits for a debugger never gets this far, and can be attached to all the same.
    wait_for(|| (has_thread(process, LAST_THREAD) || !process.may_be_running()).then_some(()));

    // HotSpot uses /tmp whatever TMPDIR says.
    let socket = process.file(&format!("root/tmp/.java_pid{}", process.id()));
    let open = || is_ours(&socket).then(|| UnixStream::connect(&socket).ok()).flatten();
    if socket.symlink_metadata().is_ok() {
        let why = || format!("its socket /tmp/.java_pid{} does not let us in", process.id());
        return open().ok_or_else(why);
    }
    check_takes_signal(process)?;
    let request = leave_request(process)?;
    let sent = process.signal(Signal::QUIT);
    let stream = sent.as_ref().ok().and_then(|()| wait_for(open));
    // A JVM that has yet to look must still find the file.
    if stream.is_some() || sent.is_err() || !process.may_be_running() {
        let _ = fs::remove_file(request);
    }
    stream.ok_or_else(|| format!("it does not answer. See that it runs, {INSTEAD}"))
}

/// As by a debugger or SIGSTOP.
pub fn is_stopped(process: &Process) -> bool {
    process.status("State:").is_some_and(|state| state.eq_ignore_ascii_case("t"))
}

fn check_takes_signal(process: &Process) -> Result<(), String> {
    if !process.catches(Signal::QUIT.as_raw()) || !has_thread(process, SIGNAL_THREAD) {
        return Err(format!(
            "it does not listen for SIGQUIT. Let it finish starting, run it without -Xrs, {INSTEAD}"
        ));
    }
    match attach_in_counters(process).or_else(|| attach_in_options(process)) {
        Some(true) => Ok(()),
        Some(false) => Err(format!(
            "it refuses to be attached to. Start it without -XX:+DisableAttachMechanism, {INSTEAD}"
        )),
        None => Err(format!(
            "it has no performance counters and its options cannot be read, so it might answer \
             with a thread dump. Run `jcmd {} VM.version` first, {INSTEAD}",
            process.id()
        )),
    }
}

/// Its counters know whether it can be attached to, wherever its options came from.
fn attach_in_counters(process: &Process) -> Option<bool> {
    let maps = process.maps();
    let mut files = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let own = format!("/{}", process.id());
    let file = files.find(|file| file.contains("/hsperfdata_") && file.ends_with(&own))?;
    let data = fs::read(process.file(&format!("root{file}"))).ok()?;
    // The value follows the name at once.
    let key = b"sun.rt.jvmCapabilities\0";
    let value = data.windows(key.len()).position(|name| name == key)? + key.len();
    data[value..].iter().find(|&&byte| byte != 0).map(|&byte| byte != b'0')
}

fn attach_in_options(process: &Process) -> Option<bool> {
    let (words, environment) = (process.strings("cmdline")?, process.strings("environ")?);
    let variable = |name: &str| {
        environment.iter().find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
    };
    let options = Options::of(&words, variable, &process.file("cwd"));
    if options.is_on("DisableAttachMechanism") {
        return Some(false);
    }
    // A program that embeds a JVM gives it options of its own.
    let launcher = process.file("exe").read_link().ok()?;
    let is_java = launcher.file_name()?.to_str()?.trim_end_matches(" (deleted)") == "java";
    (options.is_complete && is_java).then_some(true)
}

/// The JVM looks in its working folder and then in /tmp. It heeds only the first file that it finds,
/// and only if that is its user's.
fn leave_request(process: &Process) -> Result<PathBuf, String> {
    let name = format!(".attach_pid{}", process.id());
    let [near, temporary] = ["cwd", "root/tmp"].map(|place| process.file(place).join(&name));
    let is_left = |file: &&PathBuf| file.exists() || File::create_new(file).is_ok();
    let was_there = near.exists() || temporary.exists();
    let places = if near.exists() { vec![&near] } else { vec![&temporary, &near] };
    let request =
        places.into_iter().find(is_left).ok_or("cannot write in /tmp, or in its folder")?;
    if is_ours(request) {
        return Ok(request.clone());
    }
    // Some file systems give new files to another user.
    if !was_there {
        let _ = fs::remove_file(request);
    }
    Err(format!("{name} in its folder or in /tmp is another user's. Remove it, {INSTEAD}"))
}

fn is_ours(file: &Path) -> bool {
    file.metadata().is_ok_and(|file| file.uid() == geteuid().as_raw())
}

fn has_thread(process: &Process, name: &str) -> bool {
    let threads = fs::read_dir(process.file("task")).into_iter().flatten().flatten();
    let mut names = threads.flat_map(|thread| fs::read_to_string(thread.path().join("comm")));
    names.any(|each| each.starts_with(name))
}

fn wait_for<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            None if started.elapsed() < TIMEOUT => std::thread::sleep(RETRY),
            outcome => return outcome,
        }
    }
}
