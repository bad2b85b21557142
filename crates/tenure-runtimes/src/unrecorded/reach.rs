//! Whether an agent can get into a process, going by how the process was started.

use std::fs;
use std::path::Path;

use tenure_system::Process;

use super::command_line::{CommandLine, Runtime};
use crate::jvm::check_folder;

const PERMISSION_FLAGS: [&str; 3] =
    ["--permission", "--experimental-permission", "--experimental-policy"];

const BUN: &str = "it runs on Bun, which cannot be recorded. Its snapshots open";
const DENO: &str = "it runs on Deno, which cannot be recorded. Its snapshots open";
const LUA: &str = "Lua is recorded only if it is the command itself";
const DART: &str = "Dart is recorded only if it is the command itself";
const UNDER_LUA: &str = "a Lua program started it. Record it by itself";
const OTHER_USER: &str = "it runs as another user, or with privileges of its own";
const CONTAINER: &str = "it is in a container. Run Tenure inside that container";
const PERMISSION: &str = "Node's permission model shuts out every profiler";
const ENVIRONMENT: &str = "it was started without Tenure's environment variables";

/// What keeps the agent out, and what would work. If nothing does, it is the agent's to say whether
/// the process is recorded.
pub fn obstacle(process: &Process, command: &CommandLine, agents: Option<&Path>) -> Option<String> {
    let agents = match (command.runtime, agents) {
        (Runtime::Bun, _) => return Some(BUN.into()),
        (Runtime::Deno, _) => return Some(DENO.into()),
        (Runtime::Lua, _) => return Some(LUA.into()),
        (_, None) => return Some(UNDER_LUA.into()),
        (_, Some(agents)) => agents,
    };
    let folder = agents.to_string_lossy();
    let is_told = command.words.iter().any(|word| word.contains(&*folder));
    if command.runtime == Runtime::Dart {
        return (!is_told).then(|| DART.into());
    }
    let is_same_user = process.status("Uid:") == Process::own().status("Uid:");
    let Some(environment) = process.strings("environ").filter(|_| is_same_user) else {
        return Some(OTHER_USER.into());
    };
    if !process.file(&format!("root{folder}")).exists() {
        return Some(CONTAINER.into());
    }
    let variable =
        |name: &str| environment.iter().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
    let is_ours = |name| variable(name).is_some_and(|value| value.contains(&*folder));
    let launcher_adds = |name| is_ours(name) && is_ours("LD_PRELOAD") && is_dynamic(process);
    if command.runtime == Runtime::Java {
        let why = || check_folder(agents).err().unwrap_or_else(|| ENVIRONMENT.into());
        return (!is_told && !launcher_adds("TENURE_JVM_OPTION")).then(why);
    }
    let inherited = variable("NODE_OPTIONS");
    let flags = || command.node_flags().chain(inherited.unwrap_or("").split(' '));
    if flags().any(|flag| PERMISSION_FLAGS.contains(&flag.split('=').next().unwrap_or(flag))) {
        return Some(PERMISSION.into());
    }
    let has_file = inherited.is_none() && flags().any(|flag| flag.starts_with("--env-file"));
    let is_reached = is_ours("NODE_OPTIONS") || launcher_adds("TENURE_NODE_OPTIONS") && !has_file;
    (!is_reached).then(|| ENVIRONMENT.into())
}

/// Whether it has a loader, which is what heeds `LD_PRELOAD`.
fn is_dynamic(process: &Process) -> bool {
    let maps = fs::read(process.file("maps")).unwrap_or_default();
    String::from_utf8_lossy(&maps).contains("/ld")
}
