//! What holds for any command, and needs no runtime.

use std::fs;

use rustix::process::Signal;
use tenure_test_support::*;

#[test]
fn a_command_without_a_runtime_runs_as_it_is_and_is_told_what_would_work() {
    let sandbox = Sandbox::empty();
    let mut running = Running::start(&mut sandbox.record("", &["sh", "-c", "cat; exit 3"]));
    running.write("passed on\n");
    let ran = running.finish();
    ran.says(3, "nothing was recorded of sh: it started no runtime that we can record");
    ran.says(3, "Lua 5.4, Node 18 or later, Java 17 or later, Dart 3 and Python 3.10 to 3.14");
    assert_eq!(ran.stdout, "passed on\n");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn what_cannot_run_is_refused_and_leaves_nothing() {
    let sandbox = Sandbox::empty();
    sandbox.run("record -- no-such-program").says(2, "cannot run no-such-program");
    sandbox.run("record missing.js").says(2, "cannot run missing.js");
    sandbox.run("record --verify -- true").says(2, "--verify works only for Lua");
    sandbox.run("record --pause-budget 101 -- true").says(2, "from 0 to 100");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);
}

#[test]
fn a_signal_reaches_the_command_and_ends_us_as_it_ends_it() {
    let sandbox = Sandbox::empty();
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        let command = ["sh", "-c", "echo ready; while :; do sleep 0.05; done"];
        let mut running = Running::start(&mut sandbox.record("", &command));
        running.line();
        running.signal(signal);
        assert_eq!(running.finish().status, -signal.as_raw());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn attaching_to_something_else_says_so_and_leaves_it_running() {
    let sandbox = Sandbox::empty();
    let mut other = Running::start(&mut sandbox.command("cat"));
    sandbox.run(&format!("attach {}", other.id())).says(2, "it is neither Node, a JVM nor Python");
    sandbox.run("attach 999999999").says(2, "there is no such process");
    other.write("still here\n");
    assert_eq!(other.finish().ok().stdout, "still here\n");
}
