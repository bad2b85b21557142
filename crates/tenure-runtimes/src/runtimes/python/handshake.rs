//! An agent's greeting, and whether its program is recorded.

use std::collections::HashMap;
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg, sockopt};
use serde::Deserialize;
use tenure_recorder::Level;
use tenure_recording::{Watched, files};
use tenure_system::Process;

use super::command_line::Program;
use super::names::Names;
use super::probe::PythonProbe;
use super::ring::Ring;
use super::shared::memory::VERSION;
use crate::host::AgentHost;
use crate::lock::lock;
use crate::probe::HeapInfo;
use crate::unrecorded::file_name;
use crate::wire::Wire;

/// Python's objects are small, and a sample costs a microsecond or two.
const INTERVAL: u64 = 32 << 10;
const LIGHT_INTERVAL: u64 = 512 << 10;
const TIMEOUT: Duration = Duration::from_secs(10);
const UNNAMED: &str = "python";

/// What each process that has greeted us runs, for its children to be named after. A server may
/// have written over its command line by the time that it forks.
#[derive(Clone, Default)]
pub struct Programs(Arc<Mutex<HashMap<u32, Identity>>>);

#[derive(Clone)]
struct Identity {
    program: String,
    /// What its recording is called, unless it is a child.
    name: String,
}

#[derive(Deserialize)]
struct Hello {
    version: u32,
    python: String,
    process: u32,
    refusal: Option<String>,
    entrance: Option<Entrance>,
    #[serde(default)]
    has_tracer: bool,
    /// It is recorded already, and is about to send SIGTERM to this process.
    terminates: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
enum Entrance {
    Start,
    Fork,
    Attach,
}

/// The agent waits until we answer or hang up.
pub fn greet(host: &AgentHost, stream: UnixStream, programs: &Programs) {
    let hello =
        stream.try_clone().ok().and_then(|it| Wire::new(it).receive::<Hello>(TIMEOUT).ok()?);
    let Some((hello, peer)) = hello.zip(sockopt::socket_peercred(&stream).ok()) else { return };
    let process = Process::with_id(peer.pid.as_raw_pid() as u32);
    if let Some(child) = hello.terminates {
        return super::termination::measure_first(host, &process, child);
    }
    // `attach` is for one process, and not its children.
    if host.target.as_ref().is_some_and(|target| target.id() != process.id()) {
        return;
    }
    let Some((identity, is_child)) = programs.identify(&process, hello.entrance) else { return };
    let Identity { program, name } = identity;
    let refusal = match hello.refusal {
        Some(why) => Some(format!("it runs Python {}, and {why}", hello.python)),
        None => (hello.version != VERSION).then(|| "its agent is another Tenure's".into()),
    };
    let unrecorded = |why| host.add_unrecorded(file_name(&program), Some(process.id()), why);
    if let Some(why) = refusal {
        return unrecorded(why);
    }

    let settings = &host.settings;
    let sees_us = hello.process == process.id() && process.shares("ns/pid") != Some(false);
    let is_sampled = !hello.has_tracer || settings.sample_interval.is_some();
    let interval = is_sampled.then(|| settings.interval(INTERVAL, LIGHT_INTERVAL).max(1));
    let (ring, theirs) = match Ring::new(interval.unwrap_or(0), sees_us) {
        Ok(made) => made,
        Err(error) => return unrecorded(format!("no memory could be shared with it: {error}")),
    };
    let mut notes = Vec::new();
    if !hello.has_tracer {
        notes.push(
            "Allocations are sampled. From Python 3.13.3 on, every birth and death is recorded.",
        );
    }
    notes.extend(match hello.entrance {
        Some(Entrance::Fork) => Some("What it had when it was forked has no site or age."),
        Some(Entrance::Attach) => Some("What it had when Tenure attached has no site or age."),
        _ => None,
    });
    let names = Names::new(&process, host.root.clone(), program == UNNAMED);
    let info = HeapInfo {
        runtime: format!("Python {}", hello.python),
        name: if is_child { format!("{name}.child") } else { name },
        program,
        level: interval.map_or(Level::Exact, |interval| Level::Sampled { interval }),
        watched: Watched { process: process.id(), survivors_only: false, births_only: false },
        started: Instant::now(),
        dump_extension: files::HEAP_SNAPSHOT,
        counts_in_dumps: false,
    };
    // Before the answer, so that the session knows of the heap however soon the program ends.
    host.add_heap(info, PythonProbe::new(ring, names, notes, host));
    send_descriptor(&stream, theirs);
}

impl Programs {
    /// Also says whether it works for another process's program. `None` for a tool.
    fn identify(&self, process: &Process, entrance: Option<Entrance>) -> Option<(Identity, bool)> {
        let words = process.strings("cmdline")?;
        let executable = process.file("exe").read_link().unwrap_or_default();
        let executable = file_name(executable.to_str().unwrap_or_default());
        let program = match executable.starts_with(UNNAMED) || executable.is_empty() {
            true => Program::of(&words),
            // A program with Python inside it is a user of ours only if that can be recorded.
            false if entrance.is_none() => Program::Tool,
            false => Program::Module(executable),
        };
        let named = |program: String, name| Identity { program, name };
        let mut known = lock(&self.0);
        let parents = process.stat().and_then(|stat| known.get(&stat.parent)).cloned();
        let is_child = entrance == Some(Entrance::Fork) || program == Program::Worker;
        let identity = match (&program, parents) {
            (_, Some(parents)) if is_child || program == Program::Tool => parents,
            (Program::Script(script), _) => {
                let here = std::env::current_dir().unwrap_or_default();
                let script = std::path::Path::new(script);
                let script = script.strip_prefix(here).unwrap_or(script).to_string_lossy();
                named(script.trim_start_matches("./").into(), files::name_for(&script))
            }
            (&Program::Module(module), _) => named(module.into(), module.into()),
            _ => named(UNNAMED.into(), UNNAMED.into()),
        };
        known.insert(process.id(), identity.clone());
        let is_wanted = program != Program::Tool || is_child || entrance == Some(Entrance::Attach);
        is_wanted.then_some((identity, is_child))
    }
}

/// If this fails, nobody holds the lock any more, and the watch sees the program gone.
fn send_descriptor(stream: &UnixStream, descriptor: OwnedFd) {
    let (mut room, rights) =
        ([MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))], [descriptor.as_fd()]);
    let mut control = SendAncillaryBuffer::new(&mut room);
    control.push(SendAncillaryMessage::ScmRights(&rights));
    let _ = sendmsg(stream, &[IoSlice::new(b"\n")], &mut control, SendFlags::NOSIGNAL);
}
