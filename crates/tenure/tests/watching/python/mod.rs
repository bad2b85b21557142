//! Real CPython, from conda-forge and from Debian.

mod attach;
mod dumps;
mod invisible;
mod leaks;
mod lifetimes;
mod processes;

use serde_json::Value;
use tenure_test_support::*;

/// With one of the programs in `workloads/python` as `app.py`.
fn with_workload(name: &str) -> Sandbox {
    let source = std::fs::read(in_repository(&format!("workloads/python/{name}"))).unwrap();
    Sandbox::with_file("app.py", source)
}

/// A command of the virtual environment that has the libraries.
fn installed(command: &str) -> String {
    tool(&format!("python-programs/bin/{command}"))
}

fn query(sandbox: &Sandbox, source: &str, sql: &str) -> Vec<Value> {
    let mut command = sandbox.tenure(&format!("query {source} --json --limit 0"));
    let answer: Value = serde_json::from_str(&sandbox.output(command.arg(sql))).unwrap();
    rows(&answer["rows"]).cloned().collect()
}

/// How many objects of a class a recording's last census has.
fn last_count(sandbox: &Sandbox, recording: &str, name: &str) -> u64 {
    let histogram = sandbox.json_of(&format!("histogram out/{recording}.tenure"));
    sum(rows(&histogram["classes"]).filter(|row| row["name"] == name), "last_count")
}
