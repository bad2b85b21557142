//! Loads the agent into a running JVM, by HotSpot's attach protocol.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use tenure_system::Process;

use super::agent::{Agent, OLDEST, check_folder, too_old};
use super::listener::{INSTEAD, TIMEOUT, connect};
use crate::error::{Error, Result};
use crate::host::AgentHost;

pub fn attach(process: &Process, library: &Path, host: &AgentHost) -> Result<()> {
    check_folder(&host.agents).and_then(|()| check_version(library)).map_err(Error::Unsupported)?;
    let stream = connect(process).map_err(Error::Unsupported)?;
    let answer = load(stream, &Agent::unpack(host, true)?).map_err(Error::setup("talk to it"))?;
    // A status, and then what the agent returned or why it was not loaded.
    let answer = answer.split_once('\n').map_or("", |(_, rest)| rest.trim());
    match answer {
        "return code: 0" | "0" => Ok(()),
        _ if answer.contains("EnableDynamicAgentLoading") => Err(Error::Unsupported(format!(
            "it refuses to load agents. Start it with -XX:+EnableDynamicAgentLoading, {INSTEAD}. \
             As it is, `jcmd {} GC.heap_dump FILE` writes a dump that Tenure opens",
            process.id()
        ))),
        _ => Err(Error::Unsupported(format!(
            "it did not load our agent ({}). Start it with `tenure record`",
            answer.replace('\n', " ")
        ))),
    }
}

pub fn library_in(maps: &str) -> Option<&Path> {
    let lines = maps.lines().map(|line| line.trim_end_matches(" (deleted)"));
    let mut paths = lines.filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    paths.find(|path| path.ends_with("libjvm.so"))
}

fn check_version(library: &Path) -> Result<(), String> {
    let mut homes = library.ancestors().take(6);
    let release = homes.find_map(|home| fs::read_to_string(home.join("release")).ok());
    let release = release.unwrap_or_default();
    let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="));
    let version = version.unwrap_or_default().trim_matches('"');
    match version.split('.').next().and_then(|major| major.parse::<u32>().ok()) {
        Some(major) if major < OLDEST => Err(too_old(version)),
        // The agent will tell.
        _ => Ok(()),
    }
}

fn load(mut stream: UnixStream, agent: &Agent) -> io::Result<String> {
    let (library, socket) = (agent.library.display(), agent.socket.display());
    // The protocol's version, a command, and its three arguments.
    stream.write_all(format!("1\0load\0{library}\0true\0{socket}\0").as_bytes())?;
    stream.set_read_timeout(Some(3 * TIMEOUT))?;
    io::read_to_string(stream.take(1 << 16))
}
