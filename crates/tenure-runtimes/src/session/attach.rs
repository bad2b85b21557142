//! Finds the runtime of a running process, and has it attach.

use std::os::unix::fs::MetadataExt;

use tenure_system::Process;

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::unrecorded::IN_CONTAINER;
use crate::{advice, runtimes};

pub fn attach(process: &Process, host: &AgentHost) -> Result<()> {
    check_access(process).map_err(Error::Unsupported)?;
    let attached = runtimes::ALL.iter().rev().find_map(|runtime| runtime.attach(process, host));
    attached.unwrap_or_else(|| Err(Error::Unsupported(advice::not_attachable())))
}

/// Its agent must see our folders, and be let in.
fn check_access(process: &Process) -> Result<(), String> {
    if !cfg!(target_os = "linux") {
        return Err("that needs Linux. Start the program with `tenure record`".into());
    }
    let user = process.status("Uid:").ok_or("there is no such process")?;
    if Process::own().status("Uid:").as_ref() != Some(&user) {
        return Err(format!("it is another user's. Run Tenure as that user: sudo -u '#{user}'"));
    }
    let root = |process: &Process| process.file("root/").metadata().map(|m| (m.dev(), m.ino()));
    match (root(process), root(&Process::own())) {
        (Ok(theirs), Ok(ours)) if theirs != ours => Err(IN_CONTAINER.into()),
        _ => Ok(()),
    }
}
