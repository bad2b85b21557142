//! `tenure dump PID`.
//!
//! A process that is being recorded gets a signal. That would end one that does not expect it, so
//! first look in `/proc` to see that it has a handler. Any other process is attached to.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tenure_recording::{DumpEvent, files};
use tenure_system::Process;

use crate::cli::record::Dump;
use crate::error::{Error, Result};
use crate::output;
use crate::text::printable;

/// How long to wait for the dump to begin. Once it has, it may take as long as it needs.
const TIMEOUT: Duration = Duration::from_secs(10);
const UNEXPECTED: &str = "it was not started with `--dump-on signal`";

pub fn run(args: &Dump) -> Result<()> {
    let Some(pid) = args.pid else {
        #[cfg(unix)]
        return super::record::list("dump");
        #[cfg(not(unix))]
        return Err(Error::CannotRecord);
    };
    let failed = |cause| Error::Process { action: "dump", pid, cause };
    let dump = match recorder_of(pid) {
        Some(_) if args.stable_ids => {
            return Err(failed("it is being recorded, so give --stable-ids to `record`".into()));
        }
        Some(_) if args.output.is_some() => {
            return Err(failed(
                "it is being recorded, so its dump goes beside the recording".into(),
            ));
        }
        Some(recorder) => request(recorder, pid).map_err(failed)?,
        #[cfg(target_os = "linux")]
        None => super::record::dump_once(pid, args)?,
        #[cfg(not(target_os = "linux"))]
        None => {
            return Err(failed("that needs Linux; send `tenure record` SIGUSR2 instead".into()));
        }
    };
    output::text(&format!("{}\n", printable(&dump.to_string_lossy())))
}

/// The process or its nearest ancestor that writes a recording.
fn recorder_of(pid: u32) -> Option<u32> {
    let parent = |&pid: &u32| Process::with_id(pid).status("PPid:")?.parse().ok();
    std::iter::successors(Some(pid), parent).find(|&pid| !recordings_of(pid).is_empty())
}

fn request(recorder: u32, pid: u32) -> std::result::Result<PathBuf, String> {
    let recording = tenure_engine::recording_of_process(recordings_of(recorder), pid);
    let recording = recording.ok_or("it has ended")?;
    let before = files::dumps_begun(&recording, DumpEvent::Signal);
    // Other processes write their dumps here.
    let scratch = recording.with_file_name(files::scratch_name(recorder));
    let is_being_dumped = || fs::read_dir(&scratch).is_ok_and(|mut files| files.next().is_some());
    if scratch.join(files::NO_SIGNAL).exists() {
        return Err(UNEXPECTED.into());
    }
    signal(recorder)?;

    let mut deadline = Instant::now() + TIMEOUT;
    loop {
        let running = recordings_of(recorder).contains(&recording);
        let begun = files::dumps_begun(&recording, DumpEvent::Signal);
        match begun.into_iter().rfind(|dump| !before.contains(dump)) {
            Some(dump) if !files::is_part(&dump) => return Ok(dump),
            Some(_) => deadline = Instant::now() + TIMEOUT,
            None if is_being_dumped() => deadline = Instant::now() + TIMEOUT,
            None => {}
        }
        if !running {
            return Err("it ended without writing the dump".into());
        }
        if Instant::now() > deadline {
            return Err(
                "it has written no dump. Either that failed, and it has said why, or it is waiting and will write one when it next runs"
                    .into(),
            );
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn recordings_of(pid: u32) -> Vec<PathBuf> {
    Process::with_id(pid).open_files().filter(|path| files::is_recording(path)).collect()
}

#[cfg(unix)]
fn signal(pid: u32) -> std::result::Result<(), String> {
    let (process, signal) = (Process::with_id(pid), rustix::process::Signal::USR2);
    process.catches(signal.as_raw()).then_some(()).ok_or(UNEXPECTED)?;
    process.signal(signal).map_err(|error| error.to_string())
}

#[cfg(not(unix))]
fn signal(_: u32) -> std::result::Result<(), String> {
    Err("that needs Linux".into())
}
