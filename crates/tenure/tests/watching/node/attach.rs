#![cfg(target_os = "linux")]

use std::fs;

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
