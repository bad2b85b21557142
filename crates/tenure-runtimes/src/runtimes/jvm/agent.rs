//! Unpacks the agent, and answers each copy of it that a JVM loads.

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tenure_recorder::{DumpEvent, Level};
use tenure_recording::{Watched, files};

use super::archives::why_not_recorded;
use super::messages::{Hello, Message, VERSION};
use super::probe::JvmProbe;
use super::programs::Program;
use crate::error::Result;
use crate::host::{AgentHost, allows_libraries};
use crate::probe::HeapInfo;
use crate::session::SessionEvent;
use crate::wire::Wire;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/jvm"));
/// A leak of 10 MB gives 305 samples, which puts it within 15% 99 times in 100.
const INTERVAL: u64 = 32 << 10;
/// A sample's stack trace takes about 25 µs in a large program.
const LIGHT_INTERVAL: u64 = 256 << 10;
pub const OLDEST: u32 = 17;
/// A JVM may wait for a debugger first, or touch all of a huge heap.
const START: Duration = Duration::from_secs(24 * 3600);
const BUSY: &str = "Tenure is already recording it. `tenure dump PID` takes a dump";

pub struct Agent {
    pub library: PathBuf,
    pub socket: PathBuf,
}

impl Agent {
    /// With `attached`, the user has chosen the JVM, so it is recorded whatever it runs.
    pub fn unpack(host: &AgentHost, attached: bool) -> Result<Self> {
        let socket = host.listen("jvm", move |host, stream| handshake(host, stream, attached))?;
        Ok(Self { library: host.unpack("libtenure-jvm.so", LIBRARY)?, socket })
    }
}

/// Says so if no library can be loaded from the folder.
pub fn check_folder(agents: &Path) -> Result<(), String> {
    if !allows_libraries(agents) {
        return Err(format!(
            "a JVM cannot load our agent from {}, which is mounted noexec. Set TMPDIR to a folder \
             that allows programs, as in TMPDIR=$HOME",
            agents.parent().unwrap_or(agents).display()
        ));
    }
    Ok(())
}

pub fn too_old(release: &str) -> String {
    format!(
        "its JVM ({release}) is too old: Tenure needs Java {OLDEST} or later. Run it on a newer \
         one, or take a dump with `jcmd PID GC.heap_dump FILE` and open that with Tenure"
    )
}

fn handshake(host: &AgentHost, stream: UnixStream, attached: bool) {
    let (mut wire, started) = (Wire::new(stream), Instant::now());
    let Ok(Some(Message::Hello(hello))) = wire.receive(START) else { return };
    let program = Program::of(&hello.command.0);
    if let (Err(why), false) = (program.check(), attached) {
        return why.into_iter().for_each(|why| host.send(SessionEvent::NoProgram(why)));
    }
    let (name, process) = (program.file_name().to_owned(), Some(hello.pid));
    if let Err(Some(why)) = start_probe(host, wire, hello, program, started) {
        host.add_unrecorded(&name, process, why);
    }
}

/// Fails with the reason, unless the JVM ended first.
fn start_probe(
    host: &AgentHost,
    mut wire: Wire,
    Hello { version, pid, java, release, .. }: Hello,
    program: Program,
    started: Instant,
) -> Result<(), Option<String>> {
    if version != VERSION {
        return Err(Some("its agent is from another version of Tenure".into()));
    }
    if java < OLDEST {
        return Err(Some(too_old(&release.0)));
    }

    let settings = &host.settings;
    let interval = if settings.track { 0 } else { settings.interval(INTERVAL, LIGHT_INTERVAL) };
    // No recording has such a name, so no other dump has.
    let dump = host.handover(files::part_name(&format!("jvm+{pid}")));
    let wants_oom = settings.dump_on.has(DumpEvent::OutOfMemory);
    let (light, thread) = (settings.is_light(), &program.main_thread);
    let config = format!("{interval} {wants_oom} {light} {thread} {}", dump.display());
    wire.send(&config).map_err(|_| None)?;
    let ready = match wire.receive(START) {
        Ok(Some(Message::Ready(ready))) => ready,
        Ok(Some(Message::Busy)) => return Err(Some(BUSY.into())),
        Ok(Some(Message::Archiving)) => {
            return Err(Some(why_not_recorded("the old one is out of date")));
        }
        _ => return Err(None),
    };
    let info = HeapInfo {
        runtime: format!("Java {}", release.0.split(['+', '-']).next().unwrap_or_default()),
        program: program.shown,
        name: program.name,
        level: if settings.track { Level::Allocations } else { Level::Sampled { interval } },
        watched: Watched { process: pid, survivors_only: false, births_only: false },
        started,
        dump_extension: files::HPROF,
        counts_in_dumps: false,
    };
    host.add_heap(info, JvmProbe::new(wire, ready, host.clone(), dump));
    Ok(())
}
