//! Finds the runtime of a running process, and has it attach.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tenure_system::Process;

use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::unrecorded::IN_CONTAINER;
use crate::{advice, runtimes};

pub fn attach(process: &Process, host: &AgentHost) -> Result<()> {
    check_user(process).and_then(|()| check_view(process, host)).map_err(Error::Unsupported)?;
    let attached = runtimes::ALL.iter().rev().find_map(|runtime| runtime.attach(process, host));
    attached.unwrap_or_else(|| Err(Error::Unsupported(advice::not_attachable())))
}

/// For a runtime that is reached through a port.
pub fn check_network(process: &Process) -> Result<()> {
    match is_same(process, "ns/net") {
        Some(false) => Err(Error::Unsupported(elsewhere(process, "network"))),
        _ => Ok(()),
    }
}

fn check_user(process: &Process) -> Result<(), String> {
    if !cfg!(target_os = "linux") {
        return Err("that needs Linux. Start the program with `tenure record`".into());
    }
    let user = process.status("Uid:").ok_or("there is no such process")?;
    if Process::own().status("Uid:").as_ref() != Some(&user) {
        return Err(format!("it is another user's. Run Tenure as that user: sudo -u '#{user}'"));
    }
    Ok(())
}

/// It must know itself by the id that we know, and its agent must see our folders.
fn check_view(process: &Process, host: &AgentHost) -> Result<(), String> {
    if is_same(process, "root/") == Some(false) {
        return Err(IN_CONTAINER.into());
    }
    if is_same(process, "ns/pid") == Some(false) {
        return Err(elsewhere(process, "PID"));
    }
    let sees = |folder: &Path| {
        identity(&process.file(&format!("root{}", folder.display()))) == identity(folder)
    };
    let mut folders = [&host.agents, &host.scratch].into_iter();
    match folders.find(|folder| is_same(process, "ns/mnt") == Some(false) && !sees(folder)) {
        Some(folder) => {
            let hidden = folder.parent().unwrap_or(folder).display();
            Err(format!("it does not see our {hidden}: {}", elsewhere(process, "mount")))
        }
        None => Ok(()),
    }
}

fn elsewhere(process: &Process, namespace: &str) -> String {
    format!(
        "it is in another {namespace} namespace, as in a container. Run Tenure inside that \
         container, or under `nsenter --all --target {}`",
        process.id()
    )
}

/// Whether an entry in `/proc` leads to the same for it as for us. `None` if we may not look.
fn is_same(process: &Process, entry: &str) -> Option<bool> {
    Some(identity(&process.file(entry))? == identity(&Process::own().file(entry))?)
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}
