//! A second process, which keeps Dart going if Tenure is killed.
//!
//! A paused isolate waits for ever, and a VM does not notice that its client has gone. So the
//! watchdog waits for its input to close, and then resumes whatever pauses. Its input has a request
//! on each line, which keeps the tokens off its command line.

use std::fs;
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tenure_system::Process;

use super::announcements;
use super::supervisor::supervise;
use crate::host::AgentHost;

/// The hidden command that calls [`guard_dart`].
const COMMAND: &str = "guard-dart";
/// How long a VM is given to announce itself where `/proc` cannot say whether there is one.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub enum Request {
    Begin { pipe: std::ffi::OsString, folders: [std::ffi::OsString; 2] },
    Watch(String),
    Forget(String),
    Stop,
}

pub struct Watchdog(Child);

impl Watchdog {
    pub fn start(pipe: &Path, host: &AgentHost) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND).process_group(0).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut watchdog = Self(command.spawn()?);
        let folders = [&host.agents, &host.scratch].map(Into::into);
        watchdog.request(&Request::Begin { pipe: pipe.into(), folders });
        Ok(watchdog)
    }

    /// The command has ended. The watchdog ends too, unless the command has left a VM behind.
    pub fn stop(&mut self) {
        self.request(&Request::Stop);
        for _ in 0..100 {
            if !matches!(self.0.try_wait(), Ok(None)) {
                return;
            }
            thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn request(&mut self, request: &Request) {
        if let (Some(input), Ok(line)) = (&mut self.0.stdin, serde_json::to_string(request)) {
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }
}

/// The watchdog's whole life.
pub fn guard_dart() {
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    let mut requests = lines.filter_map(|line| serde_json::from_str(&line).ok());
    let Some(Request::Begin { pipe, folders }) = requests.next() else { return };
    // Open already, so that an address that Tenure has not read outlives it.
    let (pipe, announcements) = (PathBuf::from(&pipe), announcements::addresses(pipe.as_ref()));
    let mut addresses = Vec::new();
    for request in requests {
        match request {
            Request::Watch(address) => addresses.push(address),
            Request::Forget(address) => addresses.retain(|known| *known != address),
            Request::Stop if is_named_by_a_process(&pipe) != Some(true) => return,
            Request::Stop | Request::Begin { .. } => {}
        }
    }

    let supervise = |address: String| thread::spawn(move || supervise(&address, None));
    let known: Vec<_> = addresses.into_iter().map(supervise).collect();
    let later = announcements.into_iter().flatten();
    thread::spawn(move || later.for_each(|address| drop(supervise(address))));
    known.into_iter().for_each(|thread| drop(thread.join()));
    while let Some(true) = is_named_by_a_process(&pipe) {
        thread::sleep(Duration::from_millis(250));
    }
    if is_named_by_a_process(&pipe).is_none() {
        thread::sleep(ANNOUNCEMENT_TIMEOUT);
    }
    folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
}

/// Whether there is a VM with our flags.
fn is_named_by_a_process(pipe: &Path) -> Option<bool> {
    Process::any_has("cmdline", &pipe.to_string_lossy())
}
