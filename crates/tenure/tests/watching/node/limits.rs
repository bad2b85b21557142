//! A dump that would not fit in the memory or on the disk is skipped, and the program ends unharmed.
#![cfg(target_os = "linux")]

use tenure_test_support::*;

use super::app;

/// What Node 24 and later set aside for the code of each thread.
const CODE_MEGABYTES: u32 = 525;

/// A shell's command to limit the rest of the data.
fn limit(megabytes: u32) -> String {
    format!("ulimit -d {}", (CODE_MEGABYTES + megabytes) * 1000)
}

/// Records `app.js` with a limit on the size of its data.
fn watch_within(sandbox: &Sandbox, options: &str, megabytes: u32) -> Ran {
    let limited = format!("{}; exec \"$0\" app.js", limit(megabytes));
    sandbox.watch(options, &["sh", "-c", &limited, &node(24)])
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_dump_that_would_not_fit_is_skipped_and_the_sites_lead() {
    let script = "globalThis.kept = [];\nfunction fill() { for (let i = 0; i < 6e5; i++) kept.push({ list: [0] }); }\n\
        fill();\nconsole.log('done');";
    let sandbox = app("app.js", script);
    for (options, megabytes, lack) in [
        ("", 250, "more memory"),
        ("--stable-ids", 250, "more memory"),
        ("--dump-limit 1MB", 9000, "of disk"),
    ] {
        let ran = watch_within(&sandbox, &format!("--dump-on exit {options}"), megabytes);
        ran.says(0, "The exit dump was skipped: it");
        ran.says(0, lack);
        ran.says(0, "app.js:2 fill");
        assert_eq!((&*ran.stdout, sandbox.files()), ("done\n", vec!["app.tenure".into()]));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_dump_that_fits_is_taken_however_large_the_heap() {
    let script = "globalThis.kept = Array.from({ length: 250 }, () => new Array(1e5).fill(0));";
    for options in ["", "--stable-ids"] {
        let sandbox = app("app.js", script);
        watch_within(&sandbox, &format!("--dump-on exit {options}"), 900).ok();
        assert_eq!(sandbox.files(), ["app-exit.heapsnapshot", "app.tenure"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_guard_sees_growth_just_before_the_dump() {
    // A busy program does this by chance, between our last measure and the dump.
    let script = "const agent = globalThis['(tenure)'], { dump } = agent;
        agent.dump = (...given) => {
          globalThis.kept = Array.from({ length: 6e5 }, (_, i) => ({ i, list: [i] }));
          return dump(...given);
        };";
    let sandbox = app("app.js", script);
    let ran = watch_within(&sandbox, "--stable-ids --dump-on exit", 600);
    ran.says(0, "The exit dump was skipped: the heap has just grown too large");
    assert_eq!(sandbox.files(), ["app.tenure"]);
}

#[test]
#[ignore = "needs Node"]
fn real_node_workers_that_end_together_share_the_free_memory() {
    let script = "const { Worker, isMainThread, workerData } = require('worker_threads');
        if (isMainThread) {
          const workerData = new Int32Array(new SharedArrayBuffer(4));
          for (let i = 0; i < 4; i++) new Worker(__filename, { workerData });
        } else {
          globalThis.kept = Array.from({ length: 3e5 }, (_, i) => ({ i, list: [i] }));
          Atomics.add(workerData, 0, 1);
          while (Atomics.load(workerData, 0) < 4) Atomics.wait(workerData, 0, workerData[0], 5);
        }";
    let sandbox = app("app.js", script);
    watch_within(&sandbox, "--dump-on exit", 1700 + 4 * CODE_MEGABYTES).ok();
    let files = sandbox.files();
    let is_a_workers_dump = |name: &String| name.contains("worker") && name.contains("-exit");
    assert!(files.iter().any(is_a_workers_dump), "{files:?}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_relay_fits_in_a_limit_that_the_program_fits_in() {
    let sandbox = app("app.js", "console.log('done');");
    assert_eq!(watch_within(&sandbox, "", 375).ok().stdout, "done\n");
    assert!(sandbox.path("out/app.tenure").exists());
}

#[test]
#[ignore = "needs Node"]
fn real_node_processes_whose_dumps_clash_take_turns() {
    let script = "const rows = () => Array.from({ length: 1e3 }, (_, i) => ({ i, list: [i] }));
        globalThis.kept = Array.from({ length: 200 }, rows);";
    let twice = format!("{}; \"$0\" app.js & \"$0\" app.js; wait", limit(1000));
    let sandbox = app("app.js", script);
    sandbox.watch("--dump-on exit", &["sh", "-c", &twice, &newest_node()]).ok();
    let files = sandbox.files();
    assert_eq!(files.iter().filter(|name| name.contains("-exit")).count(), 2, "{files:?}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_guard_lets_a_passing_text_through() {
    let script = "const agent = globalThis['(tenure)'], { dump } = agent;
        agent.dump = (...given) => (/y/.test('x'.repeat(1e7)), dump(...given));";
    let sandbox = app("app.js", script);
    watch_within(&sandbox, "--stable-ids --dump-on exit", 2000).ok();
    assert_eq!(sandbox.files(), ["app-exit.heapsnapshot", "app.tenure"]);
}
