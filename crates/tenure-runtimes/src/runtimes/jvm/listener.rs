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
use rustix::process::Signal;
use tenure_system::{Process, RootFs};

use super::options::Options;

pub const TIMEOUT: Duration = Duration::from_secs(10);
pub const INSTEAD: &str = "or start it with `tenure record`";
const MAX_COUNTER_BYTES: u64 = 16 << 20;
const RETRY: Duration = Duration::from_millis(10);
/// The thread that a JVM starts last, under as much of its name as Linux keeps.
const LAST_THREAD: &str = "Notification Th";
const SIGNAL_THREAD: &str = "Signal Dispatch";

pub fn connect(process: &Process, root: &RootFs) -> Result<UnixStream, String> {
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
    let socket = PathBuf::from(format!("/tmp/.java_pid{}", process.inner_id()));
    let connect = || root.with(&socket, |socket| UnixStream::connect(socket)).ok();
    let open = || is_its_own(process, root, &socket).then(connect).flatten();
    if root.with_entry(&socket, Path::symlink_metadata).is_ok() {
        return open().ok_or_else(|| format!("its socket {} does not let us in", socket.display()));
    }
    check_takes_signal(process, root)?;
    // It would take the request, fail to make its socket, and print its threads.
    let trial = root.with("/tmp".as_ref(), |folder| tempfile::tempfile_in(folder));
    trial.map_err(|_| "it needs a /tmp that can be written, for its own socket")?;
    let request = leave_request(process, root)?;
    let sent = process.signal(Signal::QUIT);
    let stream = sent.as_ref().ok().and_then(|()| wait_for(open));
    // A JVM that has yet to look must still find the file.
    if stream.is_some() || sent.is_err() || !process.may_be_running() {
        let _ = root.remove_file(&request);
    }
    stream.ok_or_else(|| format!("it does not answer. See that it runs, {INSTEAD}"))
}

/// As by a debugger or SIGSTOP.
pub fn is_stopped(process: &Process) -> bool {
    process.status("State:").is_some_and(|state| state.eq_ignore_ascii_case("t"))
}

fn check_takes_signal(process: &Process, root: &RootFs) -> Result<(), String> {
    if !process.catches(Signal::QUIT.as_raw()) || !has_thread(process, SIGNAL_THREAD) {
        return Err(format!(
            "it does not listen for SIGQUIT. Let it finish starting, run it without -Xrs, {INSTEAD}"
        ));
    }
    match attach_in_counters(process, root).or_else(|| attach_in_options(process, root)) {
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
fn attach_in_counters(process: &Process, root: &RootFs) -> Option<bool> {
    let maps = process.maps();
    let mut files = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let own = format!("/{}", process.inner_id());
    let file = files.find(|file| file.contains("/hsperfdata_") && file.ends_with(&own))?;
    let data = root.read(&process.own_spelling(file.as_ref()), MAX_COUNTER_BYTES)?;
    // The value follows the name at once.
    let key = b"sun.rt.jvmCapabilities\0";
    let value = data.windows(key.len()).position(|name| name == key)? + key.len();
    data[value..].iter().find(|&&byte| byte != 0).map(|&byte| byte != b'0')
}

fn attach_in_options(process: &Process, root: &RootFs) -> Option<bool> {
    let (words, environment) = (process.strings("cmdline")?, process.strings("environ")?);
    let variable = |name: &str| {
        environment.iter().find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
    };
    let options = Options::within(root, &words, variable, &process.working_folder());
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
fn leave_request(process: &Process, root: &RootFs) -> Result<PathBuf, String> {
    let name = format!(".attach_pid{}", process.inner_id());
    let [near, temporary] =
        [process.working_folder(), "/tmp".into()].map(|place| place.join(&name));
    let exists = |file: &Path| root.with(file, Path::metadata).is_ok();
    let is_left =
        |file: &&PathBuf| exists(file) || root.with_entry(file, |it| File::create_new(it)).is_ok();
    let was_there = exists(&near) || exists(&temporary);
    let places = if exists(&near) { vec![&near] } else { vec![&temporary, &near] };
    let request =
        places.into_iter().find(is_left).ok_or("cannot write in /tmp, or in its folder")?;
    if is_its_own(process, root, request) {
        return Ok(request.clone());
    }
    // Some file systems give new files to another user.
    if !was_there {
        let _ = root.remove_file(request);
    }
    Err(format!("{name} in its folder or in /tmp is another user's. Remove it, {INSTEAD}"))
}

fn is_its_own(process: &Process, root: &RootFs, file: &Path) -> bool {
    let owner = root.with(file, Path::metadata).ok().map(|file| file.uid());
    owner.is_some() && owner == process.credentials().map(|it| it.user)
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
