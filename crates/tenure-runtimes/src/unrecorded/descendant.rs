//! How a process was started, which decides whether an agent can get into it.
//!
//! An error is the reason why no agent can, whatever the runtime.

use std::path::Path;

use tenure_system::Process;

pub const NO_ENVIRONMENT: &str = "it was started without Tenure's environment variables";
pub const IN_CONTAINER: &str =
    "it is in a container. Use `tenure attach`, or run Tenure inside that container";

/// A runtime that the command has started.
pub struct Descendant<'a> {
    pub process: &'a Process,
    pub words: &'a [String],
    pub(super) agents: Option<&'a Path>,
}

pub struct Environment<'a> {
    process: &'a Process,
    variables: Vec<String>,
    agents: String,
}

impl Descendant<'_> {
    pub fn agents(&self) -> Result<&Path, String> {
        Ok(self.agents.ok_or("a Lua program started it. Record it by itself")?)
    }

    /// Whether its command line names a file in the agents' folder.
    pub fn has_our_option(&self) -> Result<bool, String> {
        let agents = self.agents()?.to_string_lossy();
        Ok(self.words.iter().any(|word| word.contains(&*agents)))
    }

    pub fn environment(&self) -> Result<Environment<'_>, String> {
        let (process, agents) = (self.process, self.agents()?.to_string_lossy().into_owned());
        let is_same_user = process.status("Uid:") == Process::own().status("Uid:");
        let variables = process.strings("environ").filter(|_| is_same_user);
        let variables =
            variables.ok_or("it runs as another user, or with privileges of its own")?;
        let sees_agents = process.file(&format!("root{agents}")).exists();
        sees_agents.then_some(Environment { process, variables, agents }).ok_or(IN_CONTAINER.into())
    }
}

impl Environment<'_> {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.iter().find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    /// Whether the variable names a file in the agents' folder.
    pub fn is_ours(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.contains(&self.agents))
    }

    /// Whether the launcher is there to read it. Only a dynamic loader heeds `LD_PRELOAD`.
    pub fn is_for_launcher(&self, name: &str) -> bool {
        self.is_ours(name) && self.is_ours("LD_PRELOAD") && self.process.maps().contains("/ld")
    }
}
