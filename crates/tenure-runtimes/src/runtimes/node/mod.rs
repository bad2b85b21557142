//! Node: a preload in every thread, and a relay thread that speaks for them over our socket.

mod attach;
mod calibration;
mod children;
pub mod command_line;
mod forks;
mod frames;
mod launch;
mod link;
mod messages;
#[path = "../../../agents/launcher/node_options.rs"]
mod node_options;
mod probe;
mod samples;
mod sizes;
mod snapshot;
mod source_map;
mod tracking;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use attach::guard_node;
use children::Children;
use link::Link;
use messages::Hello;
use probe::NodeProbe;
use serde_json::json;

use tenure_recorder::DumpEvent;
use tenure_system::Process;

use crate::Settings;
use crate::error::Result;
use crate::host::AgentHost;
use crate::runtime::{About, Feature::*, Runtime};
use crate::session::{LaunchPlan, SessionEvent};
use crate::unrecorded::{CommandLine, Descendant};
use crate::wire::Wire;

const INTERVAL: u64 = 128 << 10;
/// A sample's stack trace takes about 70 µs in a large program.
const LIGHT_INTERVAL: u64 = 1 << 20;
/// With full tracking, the sampler is only our way to force a collection.
const NEVER: u64 = 1 << 30;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(60);

macro_rules! agent {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../agents/node/", $name)))),*]
    };
}
const AGENT: &[(&str, &str)] = &agent![
    "preload.cjs",
    "thread.cjs",
    "addon.cjs",
    "sensor.cjs",
    "collections.cjs",
    "profile.cjs",
    "forked.cjs",
    "main-module.cjs",
    "breakpoint.cjs",
    "coverage.cjs",
    "flags.cjs",
    "patches.cjs",
    "inheritance.cjs",
    "own-objects.cjs",
    "interrupt-lock.cjs",
    "idleness.cjs",
    "relay-client.cjs",
    "limits.cjs",
    "held-worker.cjs",
    "direct.cjs",
    "hello.cjs",
    "relay.cjs",
    "inspectors.cjs",
    "link.cjs",
    "requests.cjs"
];
const ADDON: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/addon"));

pub struct Node;

impl Runtime for Node {
    fn about(&self) -> About {
        About {
            name: "Node",
            noun: "Node",
            versions: Some("18 or later"),
            executables: &["node", "nodejs"],
            scripts: &[(&["js", "mjs", "cjs", "ts", "mts", "cts"], &["node"])],
            options_with_values: command_line::OPTIONS_WITH_VALUES,
            features: &[Inherited, Attach, Track, SampleInterval, Totals, StableIds],
        }
    }

    fn prepare(&self, plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
        unpack(host, false)?;
        launch::prepare(plan, host, options(host));
        Ok(())
    }

    fn attach(&self, process: &Process, host: &AgentHost) -> Option<Result<()>> {
        attach::is_node(process).then(|| attach::attach(process, host))
    }

    fn own_dump(
        &self,
        process: &Process,
        host: &AgentHost,
        part: &Path,
    ) -> Option<Result<&'static str>> {
        attach::is_node(process).then(|| attach::own_dump(process, host, part))
    }

    fn program(&self, command: &CommandLine) -> Option<String> {
        command_line::program(command)
    }

    fn check_agent_loads(&self, process: &Descendant) -> Result<(), String> {
        command_line::check_preload(process)
    }
}

/// What loads the preload: as the command inherits it, and as it is added for a process that has
/// options of its own. The spellings differ so that the preload can take the second out again.
fn options(host: &AgentHost) -> [String; 2] {
    let mut rest = host.agents.join(AGENT[0].0).display().to_string();
    if host.settings.dump_on.has(DumpEvent::OutOfMemory) {
        rest += &format!(" --diagnostic-dir={}", quoted(host.output()));
    }
    ["--require", "-r"].map(|flag| format!("{flag} {rest}"))
}

/// Opens the socket, writes the agent, and returns its first file.
fn unpack(host: &AgentHost, attached: bool) -> Result<PathBuf> {
    let children = Children::default();
    let socket = host.listen("node", move |host, stream| handshake(host, stream, &children))?;
    host.open_to_other_users(&socket)?;
    let [inherited, added] = options(host);
    let settings = json!({
        "options": inherited,
        "addedOptions": added,
        "socket": socket.to_string_lossy(),
        "interval": interval(&host.settings),
        "totals": host.settings.totals,
        "track": host.settings.track,
        "limitInlining": !host.settings.is_light() && !attached,
        "dumpAtStart": host.settings.dump_on.has(DumpEvent::Start) && !attached,
        "dumpAtLimit": host.settings.dump_on.has(DumpEvent::OutOfMemory),
        "attached": attached,
    });
    if host.check_libraries().is_ok() {
        host.unpack("addon.node", ADDON)?;
    }
    host.unpack("node.json", settings.to_string().as_bytes())?;
    // Coverage and stack traces go by this name, and tools pass over Node's own scripts. Dumps and
    // samples go by the path.
    let named = |name, source| format!("{source}//# sourceURL=node:tenure/{name}\n");
    let files =
        AGENT.iter().map(|(name, source)| host.unpack(name, named(name, source).as_bytes()));
    Ok(files.collect::<Result<Vec<_>>>()?.swap_remove(0))
}

fn interval(settings: &Settings) -> u64 {
    if settings.track { NEVER } else { settings.interval(INTERVAL, LIGHT_INTERVAL) }
}

fn handshake(host: &AgentHost, stream: UnixStream, children: &Children) {
    let mut wire = Wire::new(stream);
    let Ok(Some(Hello { version: messages::VERSION, heap, finish, catchable })) =
        wire.receive(HANDSHAKE_TIMEOUT)
    else {
        return;
    };
    if let Some(heap) = heap {
        let kill = children.register(heap.process);
        NodeProbe::start(Link::new(wire, kill), heap, host);
    } else if let Some(process) = finish {
        // Its parent waits until we hang up.
        while host.startup.is_expecting(Some(process)) {
            std::thread::sleep(Duration::from_millis(5));
        }
        if !children.has(process) {
            host.send(SessionEvent::NeverStarted(process));
        }
        children.finish(process, catchable);
    }
}

/// As Node splits `NODE_OPTIONS`.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}
