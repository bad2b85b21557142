//! Loads the agent into a running JVM, by HotSpot's attach protocol.
//!
//! A JVM opens its socket when it gets SIGQUIT and finds a file that asks for that. Otherwise the
//! signal makes it print its threads, or even ends it, so first make sure that it will listen.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::process::{Signal, geteuid};
use tenure_system::Process;

use super::agent::{Agent, OLDEST, check_folder, too_old};
use crate::error::{Error, Result};
use crate::host::AgentHost;

const TIMEOUT: Duration = Duration::from_secs(10);
const INSTEAD: &str = "or start it with `tenure record`";
const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS=", "JDK_JAVA_OPTIONS=", "_JAVA_OPTIONS="];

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

fn connect(process: &Process) -> Result<UnixStream, String> {
    let pid = process.id();
    // HotSpot uses /tmp whatever TMPDIR says.
    let socket = process.file(&format!("root/tmp/.java_pid{pid}"));
    let open = || {
        let is_ours = socket.metadata().is_ok_and(|file| file.uid() == geteuid().as_raw());
        is_ours.then(|| UnixStream::connect(&socket).ok()).flatten()
    };
    if let Some(stream) = open() {
        return Ok(stream);
    }
    if has_attach_disabled(process) {
        return Err(format!(
            "it refuses to be attached to. Start it without -XX:+DisableAttachMechanism, {INSTEAD}"
        ));
    }
    if !process.catches(Signal::QUIT.as_raw()) {
        return Err(format!(
            "it does not listen for SIGQUIT. Let it finish starting, run it without -Xrs, {INSTEAD}"
        ));
    }

    let places =
        ["root/tmp", "cwd"].map(|place| process.file(&format!("{place}/.attach_pid{pid}")));
    let request: PathBuf = places
        .into_iter()
        .find(|place| File::create_new(place).is_ok() || place.is_file())
        .ok_or("cannot write in /tmp, or in its folder")?;
    let asked = Instant::now();
    let mut stream = None;
    if process.signal(Signal::QUIT).is_ok() {
        while stream.is_none() && asked.elapsed() < TIMEOUT {
            std::thread::sleep(Duration::from_millis(10));
            stream = open();
        }
    }
    let _ = fs::remove_file(request);
    let advice = "See that it runs and that attaching is not disabled";
    stream.ok_or_else(|| format!("it does not answer. {advice}, {INSTEAD}"))
}

fn has_attach_disabled(process: &Process) -> bool {
    // Its counters know, wherever the option came from. The value follows the name at once.
    let key = b"sun.rt.jvmCapabilities\0";
    let folders = fs::read_dir(process.file("root/tmp")).into_iter().flatten().flatten();
    let mut counters = folders
        .filter(|folder| folder.file_name().as_encoded_bytes().starts_with(b"hsperfdata_"))
        .filter_map(|folder| fs::read(folder.path().join(process.id().to_string())).ok());
    let known = counters.find_map(|data| {
        let value = data.windows(key.len()).position(|name| name == key)? + key.len();
        data[value..].iter().find(|&&byte| byte != 0).map(|&byte| byte == b'0')
    });
    known.unwrap_or_else(|| {
        let [words, environment] =
            ["cmdline", "environ"].map(|name| process.strings(name).unwrap_or_default());
        let is_options =
            |entry: &&String| OPTION_VARIABLES.iter().any(|name| entry.starts_with(name));
        let mut options = environment.iter().filter(is_options).chain(&words);
        options.any(|options| options.contains("-XX:+DisableAttachMechanism"))
    })
}

fn load(mut stream: UnixStream, agent: &Agent) -> io::Result<String> {
    let (library, socket) = (agent.library.display(), agent.socket.display());
    // The protocol's version, a command, and its three arguments.
    stream.write_all(format!("1\0load\0{library}\0true\0{socket}\0").as_bytes())?;
    stream.set_read_timeout(Some(3 * TIMEOUT))?;
    io::read_to_string(stream.take(1 << 16))
}
