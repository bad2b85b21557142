//! Has the command, and what it starts, load the preload.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::command_line::{self, PERMISSION};
use super::node_options::{self, Route};
use crate::host::AgentHost;
use crate::session::{LaunchPlan, SessionEvent};

/// The launcher would do as much for a command that is Node, but not every system has it.
pub fn prepare(plan: &mut LaunchPlan, host: &AgentHost, [inherited, added]: [String; 2]) {
    let theirs = std::env::var_os("NODE_OPTIONS");
    let is_node = plan.program() == "node";
    let words = plan.words.iter().filter(|_| is_node).map(|word| word.as_bytes());
    let words: Vec<_> = words.collect();
    match command_line::route(&words, theirs.as_deref().map(OsStr::as_bytes), Path::new("")) {
        Route::Variable => {
            // Even an empty value is kept, since it too hides the options in a file.
            let all = [OsString::from(&inherited)].into_iter().chain(theirs);
            plan.set("NODE_OPTIONS", all.collect::<Vec<_>>().join(" ".as_ref()));
        }
        Route::CommandLine => {
            let added: Vec<_> = node_options::unquoted(added.as_bytes()).collect();
            let words = added.split(|&byte| byte == 0).filter(|word| !word.is_empty());
            plan.words.splice(1..1, words.map(|word| OsStr::from_bytes(word).into()));
        }
        Route::Closed => host.send(SessionEvent::NoProgram(PERMISSION.into())),
    }
    // For the launcher.
    plan.set("TENURE_NODE_OPTIONS", inherited);
    plan.set("TENURE_NODE_ADDED", added);
}
