//! The runtimes that can be recorded from outside.

use std::fs;
use std::os::unix::fs::MetadataExt;

use tenure_system::Process;

use super::plan::LaunchPlan;
use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::{dart, jvm, node};

pub const WHAT_WORKS: &str = "Tenure records Lua 5.4, Node 18 or later, Java 17 or later and \
    Dart 3. Start `lua` and `dart` directly. Node and Java may be started by a script or another \
    tool, if it passes its environment on";

/// Any command may start any runtime, so each gets to amend the plan.
pub fn prepare(plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
    super::launcher::prepare(plan, host)?;
    jvm::prepare(plan, host)?;
    dart::prepare(plan, host)?;
    node::prepare(plan, host)
}

/// Has a running process's heaps admitted to the host.
pub fn attach(pid: u32, host: &AgentHost) -> Result<()> {
    let process = Process::with_id(pid);
    check_reach(&process).map_err(Error::Unsupported)?;
    let maps = fs::read(process.file("maps")).unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    if jvm::is_jvm(&maps) {
        return jvm::attach(pid, &maps, host);
    }
    if node::is_node(&process, &maps) {
        return node::attach(pid, host);
    }
    Err(Error::Unsupported(
        "it is neither Node nor a JVM. Start Lua and Dart programs with `tenure record`".into(),
    ))
}

/// Its agent must see our folders, and be let in.
fn check_reach(process: &Process) -> std::result::Result<(), String> {
    if !cfg!(target_os = "linux") {
        return Err("that needs Linux. Start the program with `tenure record`".into());
    }
    let user = process.status("Uid:").ok_or("there is no such process")?;
    if Process::own().status("Uid:").as_ref() != Some(&user) {
        return Err(format!("it is another user's. Run Tenure as that user: sudo -u '#{user}'"));
    }
    let root = |process: &Process| process.file("root/").metadata().map(|m| (m.dev(), m.ino()));
    match (root(process), root(&Process::own())) {
        (Ok(theirs), Ok(ours)) if theirs != ours => {
            Err("it is in a container. Run Tenure inside that container".into())
        }
        _ => Ok(()),
    }
}
