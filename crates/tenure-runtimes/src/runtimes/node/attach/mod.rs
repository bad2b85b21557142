//! Puts the agent into a running process, through an inspector port that is closed again at once.

mod guard;
mod hidden_id;
mod inspector;
mod obstacles;
mod ports;
mod signalled;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

pub use guard::guard_node;
use guard::{Report, Task};
use tenure_recording::files;
use tenure_system::Process;

use crate::error::{Error, Result};
use crate::host::AgentHost;

const TIMEOUT: Duration = Duration::from_secs(10);
const SNAPSHOT_TIMEOUT: Duration = Duration::from_secs(600);
const BLOCKED: &str = "it does not answer, so it is stopped, or blocked outside JavaScript. If it \
    opens its inspector later, `tenure guard-node` closes that again";

pub fn is_node(process: &Process) -> bool {
    let program = fs::read_link(process.file("exe")).unwrap_or_default();
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    matches!(name.trim_end_matches(" (deleted)"), "node" | "nodejs")
        || process.maps().contains("/libnode.so")
}

pub fn attach(process: &Process, host: &AgentHost) -> Result<()> {
    run_guard(process, host, &Task::Load(super::unpack(host, true)?), TIMEOUT)?;
    host.startup.take_declined().pop().map_or(Ok(()), |one| Err(Error::Unsupported(one.why)))
}

/// The snapshot comes through the inspector, so the process needs no file.
pub fn own_dump(process: &Process, host: &AgentHost, part: &Path) -> Result<&'static str> {
    run_guard(process, host, &Task::Snapshot(part.into()), SNAPSHOT_TIMEOUT)?;
    let is_whole = super::snapshot::is_whole(part).then_some(files::HEAP_SNAPSHOT);
    is_whole.ok_or(Error::Unsupported("its snapshot is cut off".into()))
}

fn run_guard(process: &Process, host: &AgentHost, task: &Task, timeout: Duration) -> Result<()> {
    let guard = std::env::current_exe().and_then(|tenure| {
        let mut command = Command::new(tenure);
        command.arg(guard::COMMAND).arg(process.id().to_string()).arg(serde_json::to_string(task)?);
        command.process_group(0).current_dir("/");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
    });
    let mut guard = guard.map_err(Error::setup("start the guard of its inspector"))?;
    // Once this closes, the guard loads nothing.
    let _input = guard.stdin.take();
    let (sender, reports) = mpsc::channel();
    std::thread::spawn(move || {
        let line =
            guard.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok());
        let _ = sender.send(line.and_then(|line| serde_json::from_str(&line).ok()));
        guard.wait()
    });

    let report = reports.recv_timeout(timeout).map_err(|_| Error::Unsupported(BLOCKED.into()))?;
    let Report { loaded, left_open } =
        report.ok_or_else(|| Error::Unsupported("the guard of its inspector has died".into()))?;
    if let Some(address) = left_open {
        host.observer.notice(&format!("its inspector on {address} could not be closed"));
    }
    loaded.map_err(Error::Unsupported)
}
