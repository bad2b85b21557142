//! All that the rest of Tenure knows of a runtime. `runtimes/` has the implementations.

use std::path::Path;

use tenure_system::Process;

use crate::error::Result;
use crate::host::AgentHost;
use crate::session::LaunchPlan;
use crate::unrecorded::{CommandLine, Descendant};

pub trait Runtime: Sync {
    fn about(&self) -> About;

    /// Amends a command so that the heaps that it starts are added to the host. Any command may
    /// start any runtime, so each is asked. An error keeps the command from running.
    fn prepare(&self, _: &mut LaunchPlan, _: &AgentHost) -> Result<()> {
        Ok(())
    }

    /// Has a running process's heaps added to the host. `None` if it is not this runtime's.
    fn attach(&self, _: &Process, _: &AgentHost) -> Option<Result<()>> {
        None
    }

    /// Has a running process write a dump by its runtime's own means, and gives the extension for that.
    /// `None` if it is not this runtime's, or there are no such means.
    fn own_dump(&self, _: &Process, _: &AgentHost, _part: &Path) -> Option<Result<&'static str>> {
        None
    }

    /// The script or main class that one of its processes runs. `None` if it runs no program, or a
    /// tool that we leave out. No other word may be given away: it might be a secret.
    fn program(&self, command: &CommandLine) -> Option<String>;

    /// Fails with what keeps our agent out of one of its processes, and what would work. If nothing
    /// does, it is the agent's to say whether the process is recorded.
    fn check_agent_loads(&self, process: &Descendant) -> Result<(), String>;
}

#[derive(Default)]
pub struct About {
    pub name: &'static str,
    /// What messages call one of its processes.
    pub noun: &'static str,
    /// Those that can be recorded, if any can.
    pub versions: Option<&'static str>,
    /// Without a version. The usual one comes first.
    pub executables: &'static [&'static str],
    /// Extensions, the usual one first, and the words that go before such a file to run it.
    pub scripts: &'static [(&'static [&'static str], &'static [&'static str])],
    /// Its options whose value is the next word.
    pub options_with_values: &'static [&'static str],
    pub features: &'static [Feature],
}

/// What only some runtimes can do. Help and advice name those that can. Most are named for a
/// command or an option.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    /// It is recorded when the command starts it, and not only as the command itself.
    Inherited,
    Attach,
    Track,
    TraceClass,
    SampleInterval,
    Totals,
    StableIds,
}
