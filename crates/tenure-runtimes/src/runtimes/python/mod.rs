//! CPython: an agent that writes births and deaths to shared memory, and forks to be measured.
//!
//! The program only fills the `ring`. Its `stream` of records goes into the recorder here, on another
//! core, with a `ledger` of addresses. A child's report is a `measurement`, and its dump becomes a
//! `snapshot`.

mod attach;
mod command_line;
mod cycles;
mod forks;
mod handshake;
mod ledger;
mod measurement;
mod names;
mod probe;
mod ring;
#[path = "../../../agents/python/shared/mod.rs"]
mod shared;
mod snapshot;
mod stream;
mod termination;
mod words;

use std::path::PathBuf;

use command_line::Program;
use handshake::Programs;
use tenure_system::Process;

use crate::error::Result;
use crate::host::{AgentHost, allows_libraries};
use crate::runtime::{About, Feature::*, Runtime};
use crate::session::LaunchPlan;
use crate::unrecorded::{CommandLine, Descendant, NO_ENVIRONMENT};

const AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/python"));
const NO_LIBRARIES: &str = "the temporary folder does not allow libraries. Set TMPDIR to another";

pub struct Python;

impl Runtime for Python {
    fn about(&self) -> About {
        About {
            name: "Python",
            noun: "Python",
            versions: Some("3.10 to 3.14"),
            executables: &["python"],
            scripts: &[(&["py", "pyz"], &["python3"])],
            options_with_values: &["-W", "-X", "--check-hash-based-pycs"],
            features: &[Inherited, Attach, SampleInterval],
        }
    }

    /// The launcher looks for the agent beside itself.
    fn prepare(&self, _: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
        unpack(host).map(drop)
    }

    fn attach(&self, process: &Process, host: &AgentHost) -> Option<Result<()>> {
        attach::is_python(process).then(|| attach::attach(process, host))
    }

    fn program(&self, command: &CommandLine) -> Option<String> {
        match Program::of(command.words) {
            Program::Script(script) => Some(command.script(Some(script))),
            Program::Module(module) => Some(module.into()),
            Program::Text | Program::Worker => Some(command.script(None)),
            Program::Tool => None,
        }
    }

    fn check_agent_loads(&self, process: &Descendant) -> Result<(), String> {
        let environment = process.environment()?;
        match () {
            () if !allows_libraries(process.agents()?) => Err(NO_LIBRARIES.into()),
            () if !environment.is_ours("LD_PRELOAD") => Err(NO_ENVIRONMENT.into()),
            () if !environment.is_for_launcher("LD_PRELOAD") => {
                Err("this Python is linked statically, and can load no agent".into())
            }
            () => Ok(()),
        }
    }
}

/// Opens the socket, and writes the agent.
fn unpack(host: &AgentHost) -> Result<PathBuf> {
    let programs = Programs::default();
    let socket =
        host.listen("python", move |host, stream| handshake::greet(host, stream, &programs))?;
    host.open_to_other_users(&socket)?;
    host.unpack("libtenure-python.so", AGENT)
}
