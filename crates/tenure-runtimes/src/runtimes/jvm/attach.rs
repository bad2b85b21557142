//! Loads the agent into a running JVM, or has that write a dump, by HotSpot's attach protocol.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use tenure_recording::files;
use tenure_system::{Process, RootFs};

use super::agent::{Agent, OLDEST, too_old};
use super::listener::{INSTEAD, TIMEOUT, connect};
use super::probe::is_whole;
use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::probe::DumpNeeds;

const MAX_RELEASE_BYTES: u64 = 1 << 16;

pub fn attach(process: &Process, library: &Path, host: &AgentHost) -> Result<()> {
    host.check_libraries().map_err(Error::NoAgent)?;
    check_version(&process.own_spelling(library), &host.root).map_err(Error::Unsupported)?;
    let Agent { library, socket } = Agent::unpack(host, true)?;
    let words = ["load", &library.to_string_lossy(), "true", &socket.to_string_lossy()];
    let answer = ask(process, &host.root, words, Some(3 * TIMEOUT))?;
    match &*answer {
        "return code: 0" | "0" => Ok(()),
        _ if answer.contains("EnableDynamicAgentLoading") => Err(Error::Unsupported(format!(
            "it refuses to load agents. Start it with -XX:+EnableDynamicAgentLoading, {INSTEAD}. \
             As it is, `jcmd {} GC.heap_dump FILE` writes a dump that Tenure opens",
            process.id()
        ))),
        _ => Err(Error::NoAgent(format!("it did not load our agent ({answer})"))),
    }
}

pub fn own_dump(process: &Process, host: &AgentHost, part: &Path) -> Result<&'static str> {
    // Its live size is not known. A dump has wider references than the heap, and none of its garbage.
    let mut needs = DumpNeeds { memory: 0, disk: process.anonymous().unwrap_or(0) };
    let disk = host.disk_for(&mut needs);
    needs.check(process, disk).map_err(Error::Unsupported)?;
    let written = host.handover(part.file_name().unwrap_or_default());
    let answer =
        ask(process, &host.root, ["dumpheap", &written.to_string_lossy(), "-live", ""], None)?;
    let is_written = host.fetch(&written, part).is_ok() && is_whole(part);
    let failed = || Error::Unsupported(format!("it could not write a dump ({answer})"));
    is_written.then_some(files::HPROF).ok_or_else(failed)
}

pub fn library_in(maps: &str) -> Option<&Path> {
    let lines = maps.lines().map(|line| line.trim_end_matches(" (deleted)"));
    let mut paths = lines.filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    paths.find(|path| path.ends_with("libjvm.so"))
}

fn check_version(library: &Path, root: &RootFs) -> Result<(), String> {
    let mut homes = library.ancestors().take(6);
    let release = homes.find_map(|home| root.read(&home.join("release"), MAX_RELEASE_BYTES));
    let release = String::from_utf8_lossy(release.as_deref().unwrap_or_default());
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="));
    let version = version.unwrap_or_default().trim_matches('"');
    match version.split('.').next().and_then(|major| major.parse::<u32>().ok()) {
        Some(major) if major < OLDEST => Err(too_old(version)),
        // The agent will tell.
        _ => Ok(()),
    }
}

/// Sends a command and its three arguments. Returns what follows the status, on one line.
fn ask(
    process: &Process,
    root: &RootFs,
    words: [&str; 4],
    timeout: Option<Duration>,
) -> Result<String> {
    let mut stream = connect(process, root).map_err(Error::Unsupported)?;
    let mut exchange = || {
        // The protocol's version comes first.
        stream.write_all(format!("1\0{}\0", words.join("\0")).as_bytes())?;
        stream.set_read_timeout(timeout)?;
        io::read_to_string((&stream).take(1 << 16))
    };
    let answer = exchange().map_err(Error::setup("talk to it"))?;
    Ok(answer.split_once('\n').map_or("", |(_, rest)| rest.trim()).replace('\n', " "))
}
