//! SIGKILL in the middle of a dump, for the program and for Tenure.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::process::{Pid, Signal, kill_process};
use tenure_test_support::*;

// Each keeps many objects, and runs until there is a file named `stop`.
const LUA: &str = "local kept = {} for i = 1, 50000 do kept[i] = { i } end
    repeat kept[1] = {} until io.open('stop') print('done')";
const NODE: &str = "globalThis.kept = Array.from({ length: 50000 }, (_, i) => ({ i }));
    (function wait() { require('fs').existsSync('stop') ? console.log('done') : setTimeout(wait, 10); })();";
const JAVA: &str = r#"class App { public static void main(String[] args) throws Exception {
    var kept = new int[500000][1];
    while (!new java.io.File("stop").exists()) Thread.sleep(10);
    System.out.println("done"); } }"#;
const DART: &str = "import 'dart:io';
    void main() async {
      while (!File('stop').existsSync()) await Future.delayed(Duration(milliseconds: 10));
      print('done');
    }";

fn has_unfinished_dump(folder: &Path) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let is_part = entry.file_name().to_string_lossy().ends_with(".part");
        is_part && entry.metadata().is_ok_and(|file| file.len() > 0)
            || has_unfinished_dump(&entry.path())
    })
}

/// Lua's dumps have no name while they are written.
fn has_unnamed_file(process: u64) -> bool {
    let files = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    files
        .filter_map(|file| fs::metadata(file.path()).ok())
        .any(|file| file.is_file() && file.nlink() == 0)
}

fn kill_while_dumping(runtime: &str, script: &str, source: &str, kills_tenure: bool) {
    let (sandbox, temporary) = (Sandbox::empty(), tempfile::tempdir().unwrap());
    sandbox.write(script, source);
    let mut command = sandbox.record("--quiet --dump-on every:200ms", &[runtime, script]);
    let mut running =
        Running::start(command.env("TMPDIR", temporary.path()).env("LC_ALL", "C.UTF-8"));
    let dumps = || sandbox.files().into_iter().filter(|name| name.contains("-every-"));
    let named_dumps = || dumps().filter(|name| !name.starts_with('.'));
    eventually("there is a dump", || named_dumps().next().is_some());
    eventually("there is a recording", || sandbox.run("timeline out").status == 0);
    let victim = match kills_tenure {
        true => running.id().into(),
        false => number(&sandbox.json("timeline")["recording"]["watching"]["process"]),
    };
    eventually("a dump is under way", || match runtime {
        "lua" => has_unnamed_file(victim),
        _ => has_unfinished_dump(&sandbox.path("out")),
    });
    kill_process(Pid::from_raw(victim as i32).unwrap(), Signal::KILL).unwrap();
    running.wait();

    sandbox.write("stop", "");
    let ran = running.finish();
    let carried_on = kills_tenure && runtime != "lua";
    assert_eq!((ran.status, ran.stdout == "done\n"), (-9, carried_on), "{ran:?}");
    assert_eq!(sandbox.json("report")["partial"], kills_tenure);
    assert!(carried_on || !has_unfinished_dump(&sandbox.path("out")));
    for dump in named_dumps() {
        assert_eq!(sandbox.json_of(&format!("histogram out/{dump}"))["partial"], false, "{dump}");
    }
}

fn kill_each(runtime: &str, script: &str, source: &str) {
    for kills_tenure in [false, true] {
        kill_while_dumping(runtime, script, source, kills_tenure);
    }
}

#[test]
fn a_kill_leaves_only_whole_lua_dumps() {
    kill_while_dumping("lua", "app.lua", LUA, true);
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_kill_leaves_only_whole_dumps() {
    kill_each(&newest_node(), "app.js", NODE);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_a_kill_leaves_only_whole_dumps() {
    kill_each(&tool("jdk17/bin/java"), "App.java", JAVA);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_kill_leaves_only_whole_dumps() {
    kill_each(&tool("dart/bin/dart"), "app.dart", DART);
}
