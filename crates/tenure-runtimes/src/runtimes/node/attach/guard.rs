//! A second process, which opens the inspector, loads the agent and closes the inspector.
//!
//! The signal cannot be taken back, and Node may act on it long after Tenure has given up or been
//! killed. So the process that sends it stays until no port can come of it any more.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use tenure_system::Process;

use super::inspector::{Failure, Inspector};
use super::signalled::{RETRY, Signalled, take_turn};
use super::{obstacles, ports};
use crate::probe::DumpNeeds;
use crate::runtimes::node::probe::WORST_FACTOR;

/// The hidden command that calls [`guard_node`].
pub const COMMAND: &str = "guard-node";
/// How long Node may be starting, and not have `require` yet.
const STARTING: Duration = Duration::from_secs(3);
const NOT_OPENED: &str = "it did not open its inspector. Port 9229 may be taken, the inspector may \
    be open already on a random port, or it handles SIGUSR1 itself. Start it with --inspect-port=0, \
    or under `tenure record`";

/// What to do while the inspector is open.
#[derive(Serialize, Deserialize)]
pub enum Task {
    /// The agent's first file, as the process sees it.
    Load(PathBuf),
    /// Into a file of ours.
    Snapshot(PathBuf),
}

/// The guard's one line of output.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub loaded: Result<(), String>,
    pub left_open: Option<SocketAddr>,
}

/// The guard's whole life.
pub fn guard_node(pid: u32, task: &str) {
    let (process, Ok(task)) = (Process::with_id(pid), serde_json::from_str(task)) else { return };
    if let Err(error) = process.join_network() {
        let why = format!(
            "it has a network of its own, which we may not enter ({error}). That needs root"
        );
        return report(Err(why), None);
    }
    let is_abandoned = abandonment();
    let load = |address| match &task {
        Task::Load(preload) => load(&process, address, preload, &is_abandoned),
        Task::Snapshot(part) => snapshot(&process, address, part),
    };
    let turn = take_turn(&process);
    if is_abandoned.load(Relaxed) {
        return;
    }
    if let Some(address) = ports::opened_by_user(&process) {
        return report(load(address), None);
    }
    let workers = cluster_workers(&process);
    if let Err(why) = workers.iter().chain([&process]).try_for_each(obstacles::check) {
        return report(Err(why), None);
    }
    let mut main = Signalled::new(process.clone());
    let workers: Vec<_> = workers.into_iter().map(Signalled::new).collect();
    if let Err(error) = process.signal(Signal::USR1) {
        return report(Err(error.to_string()), None);
    }
    let is_over = &AtomicBool::new(false);
    thread::scope(|scope| {
        for mut worker in workers {
            scope.spawn(move || {
                while !is_over.load(Relaxed) {
                    worker.keep_closed();
                    thread::sleep(RETRY);
                }
                worker.keep_closed();
            });
        }
        let address = main.next_port();
        let loaded = address.map_or(Err(NOT_OPENED.into()), load);
        report(loaded, address.filter(|&address| !main.close(address)));
        drop(turn);
        main.keep_closed();
        is_over.store(true, Relaxed);
    });
}

/// Set once Tenure no longer waits, or we are told to end.
fn abandonment() -> Arc<AtomicBool> {
    let flag = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
        let _ = signal_hook::flag::register(signal, Arc::clone(&flag));
    }
    let at_end = Arc::clone(&flag);
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        at_end.store(true, Relaxed);
    });
    flag
}

/// A cluster's primary passes the signal on to these when its own inspector opens.
fn cluster_workers(process: &Process) -> Vec<Process> {
    let is_worker = |child: &Process| {
        let variables = child.strings("environ").unwrap_or_default();
        variables.iter().any(|variable| variable.starts_with("NODE_UNIQUE_ID="))
    };
    process.children().filter(super::is_node).filter(is_worker).collect()
}

fn load(
    process: &Process,
    address: SocketAddr,
    preload: &Path,
    is_abandoned: &AtomicBool,
) -> Result<(), String> {
    let failed = |why| format!("its inspector on {address} failed: {why}");
    let expression = format!("void require({})", json!(preload.to_string_lossy()));
    let (inspector, asked) = (Inspector::find(process, address).map_err(failed)?, Instant::now());
    while !is_abandoned.load(Relaxed) {
        match inspector.evaluate(&expression) {
            Err(Failure::Thrown(_)) if asked.elapsed() < STARTING => thread::sleep(RETRY),
            outcome => return outcome.map_err(failed),
        }
    }
    Err("it was interrupted".into())
}

fn snapshot(process: &Process, address: SocketAddr, part: &Path) -> Result<(), String> {
    let failed = |why| format!("its inspector on {address} failed: {why}");
    let inspector = Inspector::find(process, address).map_err(failed)?;
    let memory = inspector.heap_size().map_err(failed)?.saturating_mul(WORST_FACTOR);
    DumpNeeds { memory, disk: 0 }.check(process, 0)?;
    let mut file = BufWriter::new(File::create(part).map_err(|error| error.to_string())?);
    inspector.snapshot(&mut file).map_err(failed)?;
    file.flush().map_err(|error| error.to_string())
}

fn report(loaded: Result<(), String>, left_open: Option<SocketAddr>) {
    // Tenure may be gone.
    let _ = writeln!(io::stdout(), "{}", json!(Report { loaded, left_open }));
}
