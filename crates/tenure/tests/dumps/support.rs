use std::process::Command;

use serde_json::Value;

use crate::sandbox::{Ran, Sandbox, in_repository, rows};

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

/// The row of a report's `classes` with this name.
pub fn class<'a>(report: &'a Value, name: &str) -> &'a Value {
    rows(&report["classes"]).find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

/// The labels along a path, with every index as `[]`.
pub fn edges(path: &Value) -> Vec<&str> {
    let labels = rows(&path["steps"]).map(|step| text(&step["edge"]));
    labels.map(|label| if label.starts_with('[') { "[]" } else { label }).collect()
}

impl Sandbox {
    pub fn empty() -> Self {
        Self::with("")
    }

    /// A program that `scripts/test` installed.
    pub fn tool(&self, path: &str) -> Command {
        self.command(&format!(
            "{}/{path}",
            std::env::var("TENURE_TOOLS").expect("run by scripts/test")
        ))
    }

    pub fn output(&self, command: &mut Command) -> String {
        Ran::of(command, "").ok().stdout
    }

    /// Runs one of `workloads/jvm`, which is compiled the first time.
    pub fn java(&self, jdk: u32, flag: &str, program: &str, argument: &str) {
        let tool = |name| self.tool(&format!("jdk{jdk}/bin/{name}"));
        if !self.path(format!("{program}.class")).exists() {
            let source = in_repository(&format!("workloads/jvm/{program}.java"));
            self.output(tool("javac").args(["-d", ".", &source]));
        }
        // A JVM in the C locale cannot name the sandbox's folder.
        self.output(tool("java").env("LC_ALL", "C.UTF-8").args([flag, program, argument]));
    }

    /// `inspect` on the largest object of a class.
    pub fn inspect(&self, dump: &str, class: &str) -> Value {
        let top = self.json_of(&format!("top {dump} --filter ^{}$", regex::escape(class)));
        self.json_of(&format!("inspect {dump} {}", text(&top["objects"][0]["id"])))
    }
}
