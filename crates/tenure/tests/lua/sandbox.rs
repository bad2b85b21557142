//! A scratch folder in which to run the real binary.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const TENURE: &str = env!("CARGO_BIN_EXE_tenure");

pub fn in_repository(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

#[derive(Debug, PartialEq, Eq)]
pub struct Ran {
    /// The exit status, or minus the signal.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or_else(|| -output.status.signal().unwrap()),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }

    #[track_caller]
    pub fn says(&self, status: i32, message: &str) {
        assert!(self.status == status && self.stderr.contains(message), "{self:?}");
    }
}

pub struct Sandbox(TempDir);

impl Sandbox {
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
        let mut command = self.command(TENURE);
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
            *census.entry(row["name"].as_str().unwrap().into()).or_default() +=
                row["last_count"].as_u64().unwrap();
        }
        census
    }

    pub fn survivors(&self, class: &str) -> u64 {
        self.last_census().remove(class).unwrap_or(0)
    }

    /// What is in `out` besides the recording, without `app-` and the extension.
    pub fn dumps(&self) -> Vec<String> {
        let files = fs::read_dir(self.path("out")).unwrap().map(|file| file.unwrap().path());
        let stems =
            files.map(|path| path.file_stem().unwrap().to_str().unwrap().replace("app-", ""));
        let mut dumps: Vec<_> = stems.filter(|stem| stem != "app").collect();
        dumps.sort();
        dumps
    }
}

pub fn rows(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

pub fn sum<'a>(rows: impl Iterator<Item = &'a Value>, field: &str) -> u64 {
    rows.map(|row| row[field].as_u64().unwrap()).sum()
}
