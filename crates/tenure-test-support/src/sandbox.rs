//! A scratch folder in which to run the real binary.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Ran, Running, binary, in_repository, java, names_in, number, rows, text, tool};

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn empty() -> Self {
        Self::with("")
    }

    pub fn with_file(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::empty();
        sandbox.write(name, contents);
        sandbox
    }

    /// With `app.lua` in it.
    pub fn with(script: &str) -> Self {
        let sandbox = Self(tempfile::Builder::new().prefix("é ").tempdir().unwrap());
        sandbox.write("app.lua", script);
        sandbox
    }

    /// With `app.lua` recorded into `out`, under the oracle.
    pub fn recorded(script: &str) -> Self {
        let sandbox = Self::with(script);
        sandbox.run("record -o out --verify app.lua").ok();
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        for name in ["LUA_INIT", "LUA_PATH", "LUA_CPATH"] {
            command.env_remove(name).env_remove(format!("{name}_5_4"));
        }
        command
    }

    pub fn tenure(&self, words: &str) -> Command {
        let mut command = self.command(&binary());
        command.args(words.split_whitespace());
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        Ran::of(&mut self.tenure(words), "")
    }

    /// A report on `out`, with every row.
    pub fn json(&self, words: &str) -> Value {
        self.json_of(&format!("{words} out"))
    }

    pub fn json_of(&self, words: &str) -> Value {
        let ran = self.run(&format!("{words} --json --limit 0")).ok();
        let report: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(report["schema"], 1);
        report
    }

    /// How many objects of each class are alive at the end.
    pub fn last_census(&self) -> BTreeMap<String, u64> {
        let mut census = BTreeMap::new();
        for row in rows(&self.json("histogram")["classes"]).filter(|row| row["last_count"] != 0) {
            *census.entry(text(&row["name"]).into()).or_default() += number(&row["last_count"]);
        }
        census
    }

    pub fn survivors(&self, class: &str) -> u64 {
        self.last_census().remove(class).unwrap_or(0)
    }

    /// What is in `out` besides the recording, without `app-` and the extension.
    pub fn dumps(&self) -> Vec<String> {
        let stems = self
            .files()
            .into_iter()
            .map(|file| file.rsplit_once('.').unwrap().0.replace("app-", ""));
        let mut dumps: Vec<_> = stems.filter(|stem| stem != "app").collect();
        dumps.sort();
        dumps
    }

    /// A program that `scripts/test` installed.
    pub fn tool(&self, path: &str) -> Command {
        self.command(&tool(path))
    }

    pub fn output(&self, command: &mut Command) -> String {
        Ran::of(command, "").ok().stdout
    }

    /// Runs a Java workload, after any flags in `words`.
    pub fn java(&self, jdk: u32, words: &str) -> Command {
        let words = java(jdk, words);
        let mut command = self.command(words[0]);
        // A JVM in the C locale cannot name the sandbox's folder.
        command.args(&words[1..]).env("LC_ALL", "C.UTF-8");
        command
    }

    /// Puts one of the recordings that `scripts/record-cases` makes in place of the one in `out`.
    /// The dumps stay. How often a heap is measured depends on the machine's load, so a verdict on a
    /// new recording would too.
    pub fn use_stored_recording(&self, name: &str) {
        let recording = self.files().into_iter().find(|file| file.ends_with(".tenure"));
        let stored = in_repository(&format!("crates/tenure/tests/recordings/cases/{name}.tenure"));
        fs::create_dir_all(self.path("out")).unwrap();
        fs::copy(stored, self.path("out").join(recording.unwrap_or("app.tenure".into()))).unwrap();
    }

    /// `inspect` on the largest object of a class.
    pub fn inspect(&self, dump: &str, class: &str) -> Value {
        let top = self.json_of(&format!("top {dump} --filter ^{}$", regex::escape(class)));
        self.json_of(&format!("inspect {dump} {}", text(&top["objects"][0]["id"])))
    }

    /// `tenure record -o out OPTIONS -- COMMAND`, with no earlier `out`.
    pub fn record(&self, options: &str, command: &[&str]) -> Command {
        let _ = fs::remove_dir_all(self.path("out"));
        let mut tenure = self.tenure(&format!("record -o out {options} --"));
        tenure.args(command);
        tenure
    }

    /// Records to the end.
    #[track_caller]
    pub fn watch(&self, options: &str, command: &[&str]) -> Ran {
        Running::start(&mut self.record(options, command)).finish()
    }

    /// Runs a command alone and recorded, each under `drive`. Checks that its output and status are
    /// the same and that our temporary folder is gone, and returns them.
    #[track_caller]
    pub fn unchanged(&self, command: &[&str], drive: impl Fn(&mut Running)) -> Ran {
        let temporary = tempfile::tempdir().unwrap();
        let mut alone = self.command(command[0]);
        alone.args(&command[1..]);
        let [alone, recorded] = [alone, self.record("--quiet", command)].map(|mut command| {
            let mut running = Running::start(command.env("TMPDIR", temporary.path()));
            drive(&mut running);
            running.finish()
        });
        assert_eq!(alone, recorded);
        let left = names_in(&temporary);
        assert!(!left.iter().any(|name| name.starts_with("tenure")), "{left:?} is left");
        recorded
    }

    /// The names in `out`, without the baselines, of which a slower machine has more.
    pub fn files(&self) -> Vec<String> {
        names_in(self.path("out")).into_iter().filter(|name| !name.contains("-baseline-")).collect()
    }

    /// The size of a pool outside the heap, after each major collection that measured it.
    pub fn pool(&self, name: &str) -> Vec<u64> {
        let memory = &self.json("report")["memory"];
        let index = rows(&memory["pools"]).position(|pool| pool["name"] == name).unwrap();
        let size = |point: &Value| point["outside_bytes"][index].as_u64();
        rows(&memory["live"]).filter_map(size).collect()
    }
}
