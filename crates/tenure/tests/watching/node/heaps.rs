//! Workers, children and package managers.

use tenure_test_support::*;

use super::{VERSIONS, app};

/// Each part keeps its own number of `Item`s, and ends in its own way.
const FAMILY: &str = "
const { Worker, isMainThread, workerData, parentPort } = require('worker_threads');
const cluster = require('cluster');
class Item { cells = new Array(500).fill(0); }
const keep = (n) => (globalThis.kept = Array.from({ length: n }, () => new Item()));
if (!isMainThread) {
  keep(workerData.keep);
  parentPort.postMessage('ready');
  while (workerData.spin);
} else if (process.send) {
  keep(Number(process.env.KEEP));
  process.send('ready');
  setInterval(() => {}, 1000);
} else (async () => {
  const { once } = require('events');
  keep(100);
  await once(new Worker(__filename, { workerData: { keep: 200 } }), 'exit');
  const stopped = new Worker(__filename, { workerData: { keep: 300, spin: true } });
  await once(stopped, 'message');
  await stopped.terminate();
  const child = require('child_process').fork(__filename, { env: { ...process.env, KEEP: 4000 } });
  await once(child, 'message');
  child.kill('SIGKILL');
  const member = cluster.fork({ KEEP: 500 });
  await once(member, 'message');
  await once(member.disconnect(), 'disconnect');
  member.process.kill();
  await once(new Worker(__filename, { workerData: { keep: 600, spin: true } }), 'message');
  process.exit(4);
})();
";

#[test]
#[ignore = "needs Node"]
fn real_node_every_worker_and_child_has_a_last_census_however_it_is_ended() {
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", FAMILY);
        let ran = sandbox.watch("--dump-on none", &[&node, "app.js"]);
        ran.says(4, "6 heaps. The report above is of the first");
        let last = |name: &str| {
            let histogram = sandbox.json_of(&format!("histogram out/{name}.tenure"));
            number(&class(&histogram, "Item")["last_count"]) / 100
        };
        let names = ["app", "app.worker", "app.worker.2", "app.2", "app.3", "app.worker.3"];
        assert_eq!(names.map(last), [1, 2, 3, 40, 5, 6]);
        sandbox.run("allocs out").says(0, "using out/app.2.tenure, the largest of 6");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_npm_and_npx_are_left_out_and_jest_is_mapped_to_its_source() {
    let sandbox = app("server.js", "console.log('served');");
    sandbox.write("package.json", r#"{"scripts": {"start": "node server.js"}}"#);
    let test = "\n\nconst kept = (require('fs').kept = []);\nconst load = () => kept.push(new Array(2e6).fill(0));\n\
        test('loads', () => { for (let i = 0; i < 4; i++) load(); });";
    sandbox.write("app.test.js", test);
    std::os::unix::fs::symlink(tool("node-programs/node_modules"), sandbox.path("node_modules"))
        .unwrap();
    let path = format!("{}:{}", tool("node24/bin"), std::env::var("PATH").unwrap());
    let run = |command| {
        let mut tenure = sandbox.record("--dump-on none --pause-budget 0", command);
        Running::start(tenure.env("PATH", &path).env("npm_config_update_notifier", "false"))
            .finish()
            .ok()
    };
    assert!(run(&["npm", "start"]).stdout.ends_with("served\n"));
    assert_eq!(sandbox.files(), ["server.tenure"]);

    run(&["npx", "jest"]).says(0, "1 passed");
    assert_eq!(sandbox.files(), ["jest.tenure"]);
    let allocs = sandbox.json("allocs");
    let first = &allocs["sites"][0];
    assert_eq!(
        (&first["function"], &first["file"], &first["line"]),
        (&"load".into(), &"app.test.js".into(), &4.into())
    );
    assert!(allocs.to_string().contains("\"jest-runtime@29.7.0/build/index.js\""));
}

#[test]
#[ignore = "needs Node"]
fn real_node_its_own_test_runner_has_each_file_recorded() {
    for node in nodes(VERSIONS) {
        let sandbox = app("a.test.js", "require('node:test')('passes', () => {});");
        sandbox.watch("--dump-on none --pause-budget 0", &[&node, "--test", "a.test.js"]).ok();
        assert_eq!(sandbox.files(), ["a.test.tenure"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_child_that_handles_a_signal_is_recorded_to_its_own_end() {
    let script = "
        if (process.send) {
          process.on('SIGTERM', function late() { globalThis.kept = new Array(4e6).fill(0); process.exit(); });
          setInterval(() => {}, 1000);
        } else {
          const child = require('child_process').fork(__filename);
          process.stdin.on('end', () => child.kill()).resume();
        }";
    let sandbox = app("app.js", script);
    let running = Running::start(
        &mut sandbox.record("--dump-on none --pause-budget 0", &[&newest_node(), "app.js"]),
    );
    let is_measured =
        |name| sandbox.run(&format!("report out/{name}.tenure")).stdout.contains("with garbage");
    eventually("both are watched", || is_measured("app") && is_measured("app.2"));
    running.finish().ok();
    assert_eq!(sandbox.json("allocs")["sites"][0]["function"], "late");
}
