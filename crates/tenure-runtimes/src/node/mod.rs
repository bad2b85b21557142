//! Node: a preload in every thread, and a relay thread that speaks for them over our socket.

mod attach;
mod calibration;
mod children;
mod cost;
mod frames;
mod link;
mod messages;
mod notes;
mod probe;
mod samples;
mod sizes;
mod snapshot;
mod source_map;
mod tracking;

use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use attach::{attach, is_node};
use children::Children;
use link::Link;
use messages::Hello;
pub use notes::Notes;
use probe::NodeProbe;
use serde_json::json;
use tenure_recorder::DumpEvent;

use crate::Settings;
use crate::error::{Error, Result};
use crate::session::Plan;
use crate::venue::Venue;
use crate::wire::Wire;

const INTERVAL: u64 = 128 << 10;
/// A sample's stack trace takes about 70 µs in a large program.
const LIGHT_INTERVAL: u64 = 1 << 20;
/// With full tracking, the sampler is only our way to force a collection.
const NEVER: u64 = 1 << 30;
const GREETING: Duration = Duration::from_secs(60);

macro_rules! agent {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../agents/node/", $name)))),*]
    };
}
const AGENT: [(&str, &str); 13] = agent![
    "preload.cjs",
    "thread.cjs",
    "sensor.cjs",
    "main-module.cjs",
    "patches.cjs",
    "inheritance.cjs",
    "claims.cjs",
    "gate.cjs",
    "idleness.cjs",
    "relay.cjs",
    "inspectors.cjs",
    "link.cjs",
    "requests.cjs"
];

pub fn prepare(plan: &mut Plan, venue: &Venue) -> Result<()> {
    let is_guard =
        |word: &std::ffi::OsString| word == "--permission" || word == "--experimental-permission";
    let mut own_options =
        plan.words[1..].iter().take_while(|w| w.as_encoded_bytes().starts_with(b"-"));
    if plan.program() == "node" && own_options.any(is_guard) {
        let why =
            "Node's permission model shuts out every profiler. Record it without --permission";
        return Err(Error::Unsupported(why.into()));
    }
    unpack(venue, false)?;
    let [inherited, added] = options(venue);
    plan.prepend("NODE_OPTIONS", &inherited);
    let for_launcher = [("TENURE_NODE_OPTIONS", inherited), ("TENURE_NODE_ADDED", added)];
    plan.environment.extend(for_launcher.map(|(name, value)| (name.into(), value.into())));
    Ok(())
}

/// What loads the preload: as the command inherits it, and as it is added for a process that has
/// options of its own. The spellings differ so that the preload can take the second out again.
fn options(venue: &Venue) -> [String; 2] {
    let mut rest = venue.agents.join(AGENT[0].0).display().to_string();
    if venue.settings.dump_on.has(DumpEvent::OutOfMemory) {
        rest += &format!(" --diagnostic-dir={}", quoted(venue.output()));
    }
    ["--require", "-r"].map(|flag| format!("{flag} {rest}"))
}

/// Opens the socket, writes the agent, and returns its first file.
fn unpack(venue: &Venue, attached: bool) -> Result<PathBuf> {
    let children = Children::default();
    let socket = venue.listen("node", move |venue, stream| greet(venue, stream, &children))?;
    let [inherited, added] = options(venue);
    let settings = json!({
        "options": inherited,
        "addedOptions": added,
        "socket": socket.to_string_lossy(),
        "interval": interval(&venue.settings),
        "totals": venue.settings.totals,
        "track": venue.settings.track,
        "limitInlining": !venue.settings.is_light() && !attached,
        "dumpAtStart": venue.settings.dump_on.has(DumpEvent::Start) && !attached,
        "dumpAtLimit": venue.settings.dump_on.has(DumpEvent::OutOfMemory),
        "attached": attached,
    });
    venue.unpack("node.json", settings.to_string().as_bytes())?;
    let files = AGENT.iter().map(|(name, source)| venue.unpack(name, source.as_bytes()));
    Ok(files.collect::<Result<Vec<_>>>()?.swap_remove(0))
}

fn interval(settings: &Settings) -> u64 {
    if settings.track { NEVER } else { settings.interval(INTERVAL, LIGHT_INTERVAL) }
}

fn greet(venue: &Venue, stream: UnixStream, children: &Children) {
    let mut wire = Wire::new(stream);
    let Ok(Some(Hello { version: messages::VERSION, heap, finish, catchable })) =
        wire.receive(GREETING)
    else {
        return;
    };
    if let Some(heap) = heap {
        let fate = children.enrol(heap.process);
        venue.admit(NodeProbe::new(Link::new(wire, fate), heap, venue));
    } else if let Some(process) = finish {
        // Its parent waits until we hang up.
        while venue.notes().is_expecting(Some(process)) {
            std::thread::sleep(Duration::from_millis(5));
        }
        if !children.has(process) {
            venue.dismiss(process);
        }
        children.finish(process, catchable);
    }
}

/// As Node splits `NODE_OPTIONS`.
fn quoted(path: &Path) -> String {
    format!("\"{}\"", path.to_string_lossy().replace('\\', r"\\").replace('"', "\\\""))
}
