//! Lua is recorded inside Tenure's own process, so here it is only recognised.

use crate::runtime::{About, Runtime};
use crate::unrecorded::{CommandLine, Descendant};

pub struct Lua;

impl Runtime for Lua {
    fn about(&self) -> About {
        About {
            name: "Lua",
            versions: Some("5.4"),
            executables: &["lua", "luajit"],
            scripts: &[(&["lua"], &["lua"])],
            options_with_values: &["-e", "-l"],
            ..About::default()
        }
    }

    fn program(&self, command: &CommandLine) -> Option<String> {
        let runs = !command.has(&["-v"]) || command.first().is_some() || command.has(&["-e", "-i"]);
        runs.then(|| command.script(command.first()))
    }

    fn check_agent_loads(&self, _: &Descendant) -> Result<(), String> {
        Err("Lua is recorded only if it is the command itself".into())
    }
}
