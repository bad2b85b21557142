#![cfg(target_os = "linux")]

use std::fs;

use rustix::process::Signal;
use tenure_test_support::*;

use super::{SERVER, VERSIONS, app};

/// What the program can see of itself.
const SELF: &str = "JSON.stringify([Object.getOwnPropertyNames(globalThis), process.listenerCount('exit'), \
    Object.keys(require.cache), require('inspector').url()])";

fn sockets(pid: u32) -> usize {
    let files = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
    let targets = files.filter_map(|file| fs::read_link(file.path()).ok());
    targets.filter(|target| target.to_string_lossy().starts_with("socket:")).count()
}

#[test]
#[ignore = "needs Node"]
fn real_node_attach_watches_dumps_once_and_leaves_no_trace() {
    let leak =
        "setInterval(function grow() { sessions.push(new Array(2e4).fill(0)); }, 20).unref();";
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", &format!("{SERVER}{leak}"));
        let mut server =
            Running::start(sandbox.command(&node).args(["--inspect-port=0", "app.js"]));
        server.line();
        server.write(SELF);
        let (before, pid) = (server.line(), server.id());
        let mut assert_as_it_was = || {
            eventually("it has no socket", || sockets(pid) == 0);
            server.write(SELF);
            assert_eq!(server.line(), before);
        };

        sandbox.run(&format!("attach {pid} -o out --duration 1s")).ok();
        assert_eq!(sandbox.files(), ["app-exit.heapsnapshot", "app.tenure"]);
        assert_eq!(sandbox.json("allocs")["sites"][0]["function"], "grow");
        assert!(sandbox.survivors("Session") >= 1000);
        assert_as_it_was();

        let attach = Running::start(&mut sandbox.tenure(&format!("attach {pid} -o again")));
        eventually("it is watched", || sandbox.path("again/app.tenure").exists());
        attach.interrupt();
        attach.finish().says(0, "More: tenure");
        assert!(sandbox.path("again/app-exit.heapsnapshot").exists());
        assert_as_it_was();

        let dump = sandbox.run(&format!("dump {pid}")).ok().stdout;
        sandbox.run(&format!("top {dump}")).ok();
        assert_as_it_was();
        assert!(server.finish().ok().stdout.ends_with("bye\n"));
    }
}

/// A server whose inspector would take any free port.
fn server(sandbox: &Sandbox, node: &str, options: &[&str]) -> Running {
    let mut server =
        Running::start(sandbox.command(node).arg("--inspect-port=0").args(options).arg("app.js"));
    server.line();
    server
}

fn has_guard(pid: u32) -> bool {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let mut commands = processes.flat_map(|entry| fs::read_to_string(entry.path().join("cmdline")));
    commands.any(|command| command.contains(&format!("\0guard-node\0{pid}\0")))
}

/// Returns whether its inspector was ever opened.
#[track_caller]
fn assert_ends_closed(mut server: Running) -> bool {
    eventually("the guard has left", || !has_guard(server.id()));
    server.write("require('inspector').url()");
    assert_eq!(server.line(), "undefined");
    let ran = server.finish().ok();
    assert!(ran.stdout.ends_with("bye\n"));
    ran.stderr.contains("Debugger listening")
}

#[test]
#[ignore = "needs Node"]
fn real_node_attach_closes_or_never_opens_an_inspector_that_is_not_listed() {
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", SERVER);
        let server = server(&sandbox, &node, &["--inspect-publish-uid=stderr"]);
        let dump = sandbox.run(&format!("dump {}", server.id()));
        // Not every system lets one process read another's memory.
        match assert_ends_closed(server) {
            true => drop(dump.ok()),
            false => dump.says(2, "--inspect-publish-uid"),
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_attach_sends_no_signal_under_the_permission_model() {
    let older = is_full_run().then(|| (node(20), "--experimental-permission"));
    for (node, flag) in older.into_iter().chain([(newest_node(), "--permission")]) {
        let sandbox = app("app.js", SERVER);
        let server = server(&sandbox, &node, &[flag, "--allow-fs-read=*"]);
        sandbox.run(&format!("dump {}", server.id())).says(2, "permission model");
        assert!(!assert_ends_closed(server));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_attach_closes_the_inspector_if_the_agent_cannot_load() {
    let refusal = "require.extensions['.js'] = () => { throw new Error('no more modules'); };";
    let sandbox = app("app.js", &format!("{refusal}{SERVER}"));
    let server = server(&sandbox, &newest_node(), &[]);
    sandbox.run(&format!("dump {}", server.id())).says(2, "no more modules");
    assert!(assert_ends_closed(server));
}

#[test]
#[ignore = "needs Node"]
fn real_node_closes_an_inspector_that_opens_after_tenure_is_killed() {
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", SERVER);
        let mut server = server(&sandbox, &node, &[]);
        let pid = server.id();
        server.write("void require('child_process').execSync(': >blocked; until [ -e go ]; do sleep 0.05; done')");
        eventually("it is blocked", || sandbox.path("blocked").exists());
        let dump = Running::start(&mut sandbox.tenure(&format!("dump {pid}")));
        eventually("it has the signal", || has_unread_wake_up(pid));
        dump.signal(Signal::KILL);
        dump.finish();
        sandbox.write("go", "");
        server.line();
        assert!(assert_ends_closed(server));
    }
}

fn has_unread_wake_up(pid: u32) -> bool {
    let files = fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap().flatten();
    let mut facts = files.flat_map(|file| fs::read_to_string(file.path()));
    facts.any(|text| {
        text.lines().any(|line| line.starts_with("eventfd-count") && !line.ends_with(" 0"))
    })
}

#[test]
#[ignore = "needs Node"]
fn real_node_closes_an_inspector_that_opens_again_after_a_busy_loop() {
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", SERVER);
        let mut server = server(&sandbox, &node, &[]);
        server.write("console.log('busy'); while (!require('fs').existsSync('go'));");
        server.line();
        for _ in 0..2 {
            sandbox.run(&format!("dump {}", server.id())).ok();
        }
        sandbox.write("go", "");
        server.line();
        assert!(assert_ends_closed(server));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_attach_closes_the_inspectors_of_a_clusters_workers() {
    const CLUSTER: &str = "const cluster = require('cluster');
if (cluster.isWorker) return process.on('message', () => process.send(`${require('inspector').url()}`));
cluster.setupPrimary({ inspectPort: 0 });
const worker = cluster.fork().on('online', () => console.log('ready')).on('message', (url) => console.log(url));
process.stdin.on('data', () => worker.send('ask')).on('end', () => worker.disconnect());";
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", CLUSTER);
        let mut server = server(&sandbox, &node, &[]);
        sandbox.run(&format!("dump {}", server.id())).ok();
        eventually("the guard has left", || !has_guard(server.id()));
        server.write("ask");
        assert_eq!(server.line(), "undefined");
        let announced = server.finish().ok().stderr;
        let ports = announced.lines().filter(|line| line.starts_with("Debugger listening"));
        assert!(ports.collect::<std::collections::HashSet<_>>().len() > 1, "{announced}");
    }
}
