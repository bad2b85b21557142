//! A forked child writes V8's own snapshot, and the program neither waits for it nor sees it.
#![cfg(target_os = "linux")]

use rustix::process::Signal;
use tenure_test_support::*;

use super::{VERSIONS, app};

/// 30 MB, which is past where `peak` begins.
const FILL: &str = "globalThis.kept = Array.from({ length: 30 }, () => new Array(125e3).fill(0));";

/// `stopChild()` returns the id of a forked child that it has stopped, or nothing.
const STOP_CHILD: &str = "const fs = require('fs');
    function stopChild() {
      const read = (file) => fs.readFileSync(`/proc/${file}`, 'latin1');
      for (const id of fs.readdirSync('/proc').filter(Number)) try {
        const is = (state) => RegExp(`\\\\(tenure-dump\\\\) ${state} ${process.pid} `).test(read(`${id}/stat`));
        if (!is('[^Z]')) continue;
        process.kill(id, 'SIGSTOP');
        while (!is('T'));
        return id;
      } catch {}
    }";

#[test]
#[ignore = "needs Node"]
fn real_node_a_forked_snapshot_is_v8s_own() {
    let script = "const { Worker, isMainThread } = require('worker_threads');
        class Item { cells = new Array(40).fill(0); text = `item ${Math.random()}`.padEnd(40).repeat(2).split('').join(''); }
        class Shelf { items = new Map(Array.from({ length: 3000 }, (_, i) => [i, new Item()])); }
        class Captured { bytes = new Uint8Array(50_000); }
        // Their code comes and goes, so it must be in no retained size.
        globalThis.classes = [Item, Shelf, Captured];
        globalThis.shelf = new Shelf();
        globalThis.closure = ((captured) => () => captured)(new Captured());
        globalThis.weak = new WeakMap([[shelf, new (classes[3] = class Weakly { cells = new Array(999).fill(0); })()]]);
        require('v8').writeHeapSnapshot(isMainThread ? 'app.heapsnapshot' : 'app.worker.heapsnapshot');
        if (isMainThread) new Worker(__filename);";
    for node in nodes([18, 20, 22, 24, 26]) {
        let sandbox = app("app.js", script);
        sandbox.watch("", &[&node, "app.js"]).ok();
        for heap in ["app", "app.worker"] {
            let dumps = [format!("{heap}.heapsnapshot"), format!("out/{heap}-exit.heapsnapshot")];
            let head = std::fs::read_to_string(sandbox.path(&dumps[1])).unwrap();
            assert!(head.starts_with(r#"{"snapshot":{"lasting_ids":false"#), "it was not forked");
            let [own, forked] = dumps.map(|dump| {
                let histogram = sandbox.json_of(&format!("histogram --retained {dump}"));
                ["Item", "Shelf", "Captured", "Weakly"].map(|name| {
                    let row = class(&histogram, name);
                    let path = sandbox.json_of(&format!("path {dump} --class {name}"));
                    let sizes = ["count", "bytes", "retained"].map(|key| number(&row[key]));
                    let holders = edges(&path["paths"][0]).join(" ");
                    (name, sizes, holders.replace(|it: char| it.is_ascii_digit(), ""))
                })
            });
            assert_eq!(own, forked, "{node} {heap}");
            assert!(own[0].1[0] >= 3000 && own[1].1[2] > 3000 * 320, "{own:?}");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_every_dump_arrives_under_heavy_allocation() {
    let workload = in_repository("workloads/node/churn.cjs");
    for node in nodes(VERSIONS) {
        let sandbox = Sandbox::empty();
        let command = [&*node, &workload, "worker"];
        let mut running = Running::start(&mut sandbox.record("-q --dump-on signal", &command));
        running.line();
        eventually("the worker is watched", || sandbox.path("out/churn.worker.tenure").exists());
        for round in 1..=4 {
            running.signal(Signal::USR2);
            for heap in ["churn", "churn.worker"] {
                let dump = format!("out/{heap}-signal-{round}.heapsnapshot");
                eventually(&dump, || sandbox.path(&dump).exists());
                let histogram = sandbox.json_of(&format!("histogram {dump}"));
                assert!(
                    (20_000..=20_001).contains(&number(&class(&histogram, "Planted")["count"]))
                );
            }
        }
        assert_eq!(running.finish().ok().stderr, "");
    }
}

/// So no test times out and no request waits, however long the dump takes.
#[test]
#[ignore = "needs Node"]
fn real_node_the_program_works_on_while_a_dump_is_written_and_shares_nothing_with_the_child() {
    let script = format!(
        "{STOP_CHILD} {FILL}
        const {{ once }} = require('events'), net = require('net');
        process.on('exit', () => console.log('exit'));
        const sleep = () => new Promise((resolve) => setTimeout(resolve, 1));
        (async () => {{
          const server = net.createServer().listen(0, '127.0.0.1');
          await once(server, 'listening');
          const {{ port }} = server.address();
          let child;
          while (!(child = stopChild())) await sleep();
          await once(server.close(), 'close');
          await once(server.listen(port, '127.0.0.1'), 'listening');
          server.close();
          process.kill(child, 'SIGCONT');
          while (fs.existsSync(`/proc/${{child}}`)) await sleep();
          console.log('no zombie');
          // Not before, since the system tells a parent of any child that stops.
          const dumps = () => fs.readdirSync('out').length;
          for (const seen = dumps(); dumps() === seen; ) await sleep();
          process.on('SIGCHLD', () => console.log('SIGCHLD'));
          for (const seen = dumps(); dumps() < seen + 2; ) await sleep();
        }})();"
    );
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", &script);
        let ran = sandbox.watch("-q --dump-on every:200ms", &[&node, "app.js"]).ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("no zombie\nexit\n", ""));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_stuck_child_is_tried_again() {
    // The child calls `listenerCount`, where the first three wait for good.
    let script = "const agent = globalThis['(tenure)'], { fork } = agent;
        let [isForking, forks] = [false, 0];
        agent.fork = (request) => {
          isForking = true;
          try { return fork(request); } finally { (isForking = false), forks++; }
        };
        const never = new Int32Array(new SharedArrayBuffer(4));
        process.listenerCount = () => (isForking && forks < 3 && Atomics.wait(never, 0, 0), 0);
        while (!require('fs').existsSync('out/app-every-1.heapsnapshot'));
        console.log(forks > 3);";
    let options = "-q --dump-on every:500ms --pause-budget 0";
    let ran = app("app.js", script).watch(options, &[&newest_node(), "app.js"]).ok();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("true\n", ""));
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_default_dumps_take_none_of_the_programs_memory() {
    let script = "globalThis.kept = Array.from({ length: 4e5 }, (_, i) => ({ i, list: [i] }));
        const isDone = () => !process.argv[2] || require('fs').existsSync('out/app-peak-1.heapsnapshot');
        const timer = setInterval(() => isDone() && clearInterval(timer), 10);
        process.on('exit', () => console.log(process.resourceUsage().maxRSS * 1024));";
    let (sandbox, node) = (app("app.js", script), newest_node());
    let size = |stdout: String| stdout.trim().parse::<u64>().unwrap();
    let alone = size(sandbox.output(sandbox.command(&node).arg("app.js")));
    let recorded = size(sandbox.watch("", &[&node, "app.js", "waits"]).ok().stdout);
    // A snapshot in the program itself would treble it.
    assert!(recorded < alone * 3 / 2, "{recorded} {alone}");
    let report = sandbox.json("report");
    let reported = rows(&report["memory"]["sizes"]).map(|at| number(&at["resident_bytes"])).max();
    assert!(reported.unwrap() < recorded, "{reported:?} {recorded}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_sigterm_does_not_wait_for_the_last_dump() {
    let script = "globalThis.kept = Array.from({ length: 3e5 }, () => new (globalThis.Row ??= class Row {})());
        process.on('SIGTERM', () => {
          console.log(require('fs').existsSync('out/app-exit.heapsnapshot'));
          process.exit(0);
        });
        setInterval(() => {}, 1000);";
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", &format!("{script} console.log('ready');"));
        let mut running = Running::start(&mut sandbox.record("-q", &[&node, "app.js"]));
        running.line();
        running.signal(Signal::TERM);
        assert_eq!(running.finish().ok().stdout, "ready\nfalse\n");
        assert!((300_000..=300_001).contains(&sandbox.survivors("Row")));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_first_signal_after_the_programs_end_loses_no_dump() {
    let script = "globalThis.kept = Array.from({ length: 2e5 }, (_, i) => ({ i }));
        console.log(process.pid);";
    let sandbox = app("app.js", script);
    let mut running = Running::start(&mut sandbox.record("-q", &[&newest_node(), "app.js"]));
    let program = format!("/proc/{}", running.line());
    eventually("it has ended", || !std::fs::exists(&program).unwrap());
    running.signal(Signal::TERM);
    running.finish();
    assert!(sandbox.path("out/app-exit.heapsnapshot").exists());
}

#[test]
#[ignore = "needs Node"]
fn real_node_being_measured_leaves_no_native_objects_behind() {
    // Each has a handle, and keeps its blocks from `malloc` until a major collection.
    let script = "const handles = () => require('v8').getHeapStatistics().used_global_handles_size;
        const before = handles();
        for (let i = 0; i < 200; i++) globalThis['(tenure)'].sense();
        console.log(handles() - before);";
    for node in nodes(VERSIONS) {
        let options = "-q --dump-on none --pause-budget 0";
        let ran = app("app.js", script).watch(options, &[&node, "app.js"]).ok();
        assert!(ran.stdout.trim().parse::<i64>().unwrap() < 500, "{ran:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_stable_ids_last_from_dump_to_dump() {
    let script = "globalThis.marker = new (class Marker {})();
        while (!require('fs').existsSync('out/app-every-1.heapsnapshot'));
        globalThis.earlier = Array.from({ length: 1000 }, () => ({}));";
    let sandbox = app("app.js", script);
    sandbox.watch("--stable-ids --dump-on every:500ms,exit", &[&newest_node(), "app.js"]).ok();
    let dumps = ["every-1", "exit"].map(|event| format!("out/app-{event}.heapsnapshot"));
    let [first, last] = dumps.clone().map(|dump| sandbox.inspect(&dump, "Marker")["id"].clone());
    assert!(first == last && first.is_string(), "{first} {last}");
    sandbox.run(&format!("top {} --old {}", dumps[1], dumps[0])).ok();
}

#[test]
#[ignore = "needs Node"]
fn real_node_where_it_cannot_fork_a_default_dump_waits_for_the_end() {
    let script = format!("{FILL} process.stdin.resume();");
    let sandbox = app("app.js", &script);
    let command = [&newest_node(), "--no-addons", "app.js"];
    let running = Running::start(&mut sandbox.record("", &command));
    eventually("it says so", || sandbox.run("report out").stdout.contains("put off"));
    running.finish().ok();
    assert_eq!(sandbox.files(), ["app-exit.heapsnapshot", "app.tenure"]);
}

#[test]
#[ignore = "needs Node"]
fn real_node_later_processes_that_are_brief_and_small_get_no_dump() {
    let sandbox = app("app.js", &format!("if (process.argv[2]) {{ {FILL} }}"));
    let several = "for _ in 1 2 3 4 5; do \"$0\" app.js; done; \"$0\" app.js large";
    sandbox.watch("", &["sh", "-c", several, &newest_node()]).ok();
    for (name, is_due) in [("app", true), ("app.3", true), ("app.5", false), ("app.6", true)] {
        let report = sandbox.json_of(&format!("report out/{name}.tenure"));
        let is_long = number(&report["recording"]["duration_ms"]) >= 2000;
        let is_dumped = sandbox.path(format!("out/{name}-exit.heapsnapshot")).exists();
        assert_eq!(is_dumped, is_due || is_long, "{name}");
    }
    // Nothing passes without evidence.
    let unknown = sandbox.run("check out/app.5.tenure --max-count Object=0");
    assert_ne!(unknown.status, 0, "{unknown:?}");
}
