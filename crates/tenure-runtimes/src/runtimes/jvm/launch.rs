//! Gets the agent into each JVM that a command starts, without a word on its output.

use super::agent::{Agent, check_folder};
use crate::error::{Error, Result};
use crate::host::AgentHost;
use crate::session::LaunchPlan;

/// These are recorded only if they are the command itself.
const TOOLS: [&str; 6] = ["jar", "javac", "javadoc", "jdeps", "jlink", "jpackage"];

pub fn prepare(plan: &mut LaunchPlan, host: &AgentHost) -> Result<()> {
    let prefix = match plan.program().to_str() {
        Some("java") => Some(""),
        Some(tool) if TOOLS.contains(&tool) => Some("-J"),
        _ => None,
    };
    if let Err(why) = check_folder(&host.agents) {
        if prefix.is_some() {
            return Err(Error::Unsupported(why));
        }
        host.report_no_program(why);
        return Ok(());
    }
    let Agent { library, socket } = Agent::unpack(host, false)?;
    let option = format!("-agentpath:{}={}", library.display(), socket.display());
    if let Some(prefix) = prefix.filter(|_| plan.words.len() > 1) {
        plan.words.insert(1, format!("{prefix}{option}").into());
    }
    if cfg!(target_os = "linux") {
        plan.set("TENURE_JVM_AGENT", library);
        plan.set("TENURE_JVM_OPTION", option);
    } else if prefix.is_none() {
        plan.prepend("JAVA_TOOL_OPTIONS", &option);
    }
    Ok(())
}
