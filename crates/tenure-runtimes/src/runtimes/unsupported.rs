//! JavaScript runtimes that cannot be recorded. Reports name their processes as not measured.

use super::node::command_line::{EVALUATE, OPTIONS_WITH_VALUES, is_script};
use crate::runtime::{About, Runtime};
use crate::unrecorded::{CommandLine, Descendant};

pub const BUN: Unsupported = Unsupported("Bun", &["bun"]);
pub const DENO: Unsupported = Unsupported("Deno", &["deno"]);

pub struct Unsupported(&'static str, &'static [&'static str]);

impl Runtime for Unsupported {
    fn about(&self) -> About {
        let Self(name, executables) = *self;
        About { name, executables, options_with_values: OPTIONS_WITH_VALUES, ..About::default() }
    }

    fn program(&self, command: &CommandLine) -> Option<String> {
        let word = match command.first() {
            _ if command.has(&EVALUATE) => None,
            Some("test" | "bench" | "eval") => None,
            // Bun also runs a package's scripts, as npm does.
            Some("run" | "serve") => {
                Some(command.second().filter(|w| self.0 != BUN.0 || is_script(w))?)
            }
            word => Some(word.filter(|word| is_script(word) || word.contains('/'))?),
        };
        Some(command.script(word))
    }

    fn check_agent_loads(&self, _: &Descendant) -> Result<(), String> {
        Err(format!("it runs on {}, which cannot be recorded. Its snapshots open", self.0))
    }
}
