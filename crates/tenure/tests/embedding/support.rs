//! Builds C against the library, and reads what the programs leave.

use std::ffi::OsStr;

use tenure_test_support::*;

pub fn example_sources() -> [String; 3] {
    ["main", "mutator", "collector"]
        .map(|name| in_repository(&format!("crates/tenure-capi/example/{name}.c")))
}

/// Makes `./program`.
pub fn compile(sandbox: &Sandbox, sources: &[String], flags: &[impl AsRef<OsStr>]) {
    let mut command = sandbox.command(&std::env::var("CC").unwrap_or("cc".into()));
    command.args(["-std=gnu11", "-O1", "-Wall", "-Wextra", "-Werror", "-pthread", "-o", "program"]);
    Ran::of(command.args(sources).args(flags), "").ok();
}

/// Builds a program with the shared library, and runs it in a new folder.
pub fn run_c(sources: &[String], arguments: &[&str]) -> (Sandbox, Ran) {
    let (sandbox, libraries) = (Sandbox::with(""), libraries());
    let (include, libraries) = (in_repository("crates/tenure-capi/include"), libraries.display());
    let flags = [format!("-I{include}"), format!("-L{libraries}"), "-ltenure".into()];
    compile(&sandbox, sources, &flags);
    let mut program = sandbox.command("./program");
    let ran = Ran::of(program.args(arguments).env("LD_LIBRARY_PATH", libraries.to_string()), "");
    (sandbox, ran.ok())
}

/// A report with every row, on a source that must be whole.
pub fn json(sandbox: &Sandbox, words: &str) -> serde_json::Value {
    let ran = sandbox.run(&format!("{words} --json --limit 0")).ok();
    let report: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["partial"], false, "{words}");
    report
}

/// Each object's death in order of birth, and `None` if it is alive at the end.
pub fn deaths(sandbox: &Sandbox, source: &str) -> Vec<Option<u64>> {
    let rows = sandbox.run(&format!("export {source} --to csv")).ok().stdout;
    let death = |row: &str| {
        let id: u64 = row.split(',').next().unwrap().parse().unwrap();
        (id, row.rsplit(',').nth(1).unwrap().parse().ok())
    };
    let mut deaths: Vec<_> = rows.lines().skip(1).map(death).collect();
    deaths.sort_unstable();
    assert!(deaths.iter().zip(1..).all(|(&(id, _), expected)| id == expected));
    deaths.into_iter().map(|(_, death)| death).collect()
}

/// Names the first object that differs, where `assert_eq` would print a million.
#[track_caller]
pub fn assert_same_deaths(found: &[Option<u64>], expected: &[Option<u64>]) {
    let differs = (1..).zip(found.iter().zip(expected)).find(|(_, (a, b))| a != b);
    assert_eq!((differs, found.len()), (None, expected.len()));
}
