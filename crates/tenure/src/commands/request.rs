//! `tenure dump PID`.
//!
//! The signal would end a process that does not expect it, so first look in `/proc` to see that
//! this one is recording and has a handler.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::output;
use crate::source::RECORDING_EXTENSION;
use crate::text::printable;

/// How long to wait for the dump to begin. Once it has, it may take as long as it needs.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn run(pid: u32) -> Result<()> {
    let dump = request(pid).map_err(|cause| Error::Process { pid, cause })?;
    output::text(&format!("{}\n", printable(&dump.to_string_lossy())))
}

fn request(pid: u32) -> std::result::Result<PathBuf, String> {
    let process = Path::new("/proc").join(pid.to_string());
    let recording = recording_of(&process)?;
    let before = signal_dumps(&recording);
    signal(pid, &process)?;

    let mut deadline = Instant::now() + PATIENCE;
    loop {
        let running = recording_of(&process).is_ok();
        match signal_dumps(&recording).difference(&before).last() {
            Some(dump) if dump.extension() != Some("part".as_ref()) => return Ok(dump.clone()),
            Some(_) => deadline = Instant::now() + PATIENCE,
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

fn recording_of(process: &Path) -> std::result::Result<PathBuf, String> {
    let files = fs::read_dir(process.join("fd")).map_err(|error| match error.kind() {
        std::io::ErrorKind::NotFound if cfg!(target_os = "linux") => {
            "there is no such process".into()
        }
        std::io::ErrorKind::NotFound => "that needs Linux; send the process SIGUSR2 instead".into(),
        _ => error.to_string(),
    })?;
    let mut paths = files.flatten().filter_map(|file| fs::read_link(file.path()).ok());
    let recording = paths.find(|path| path.extension() == Some(RECORDING_EXTENSION.as_ref()));
    recording.ok_or_else(|| {
        "it is not being recorded; start it with `tenure record --dump-on signal`".into()
    })
}

/// Those that are still being written too.
fn signal_dumps(recording: &Path) -> BTreeSet<PathBuf> {
    let prefix = format!("{}-signal-", recording.file_stem().unwrap_or_default().to_string_lossy());
    let files = recording
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let named = files.filter(|file| {
        file.file_name().to_string_lossy().trim_start_matches('.').starts_with(&prefix)
    });
    named.map(|file| file.path()).collect()
}

#[cfg(unix)]
fn signal(pid: u32, process: &Path) -> std::result::Result<(), String> {
    use rustix::process::{Pid, Signal, kill_process};

    let status = fs::read_to_string(process.join("status")).map_err(|error| error.to_string())?;
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:"));
    let caught = caught.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    match Pid::from_raw(pid as i32).filter(|_| caught >> (Signal::USR2.as_raw() - 1) & 1 == 1) {
        Some(pid) => kill_process(pid, Signal::USR2).map_err(|error| error.to_string()),
        None => Err("it was not started with `--dump-on signal`".into()),
    }
}

#[cfg(not(unix))]
fn signal(_: u32, _: &Path) -> std::result::Result<(), String> {
    Err("that needs Linux".into())
}
