//! The agent's start: under resource limits, across a change of user, and in a short process.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tenure_test_support::*;

use super::{VERSIONS, app};

const WORK: &str = "globalThis.kept = Array.from({ length: 1e4 }, (_, i) => ({ i }));
    require('fs').readFile(__filename, () => console.log('done'));";
/// A user that has no other processes.
const OTHER: &str = "54321";

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Runs `app.js` alone, and if that works, with the limit on it and then on Tenure too. Returns
/// whether it was recorded each time.
fn within(sandbox: &Sandbox, node: &str, flag: &str, value: u64) -> Option<[bool; 2]> {
    let limit = format!("ulimit -c 0; ulimit {flag} {value}; exec \"$@\"");
    let limited = |words: &[&str]| {
        let mut shell = sandbox.command("bash");
        shell.args(["-c", &limit, "-"]).args(words);
        shell
    };
    let alone = Ran::of(&mut limited(&[node, "app.js"]), "");
    let commands = [
        sandbox.record("--quiet", &["bash", "-c", &limit, "-", node, "app.js"]),
        limited(&[&binary(), "record", "-o", "out", "--quiet", node, "app.js"]),
    ];
    (alone.status == 0).then(|| {
        commands.map(|mut command| {
            let _ = fs::remove_dir_all(sandbox.path("out"));
            let ran = Running::start(&mut command).finish();
            assert_eq!((ran.status, &ran.stdout), (0, &alone.stdout), "{limit}: {ran:?}");
            let is_recorded = sandbox.path("out/app.tenure").exists();
            assert!(is_recorded || ran.stderr.contains(&format!("`ulimit {flag}`")), "{ran:?}");
            is_recorded
        })
    })
}

#[test]
#[ignore = "needs Node"]
fn real_node_runs_as_alone_under_a_limit_on_address_space() {
    let sandbox = app("app.js", WORK);
    for node in nodes(VERSIONS) {
        assert_eq!(within(&sandbox, &node, "-v", 1_500_000), Some([true; 2]), "{node}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_runs_as_alone_with_few_files() {
    let (sandbox, node) = (app("app.js", WORK), newest_node());
    let ran = [20, 22, 24, 28, 32, 64].map(|files| within(&sandbox, &node, "-n", files));
    assert!(ran.contains(&Some([false; 2])) && ran[5] == Some([true; 2]), "{ran:?}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_with_no_room_for_the_relay_is_still_measured() {
    let script = "const fs = require('fs');
        const open = [];
        try { for (;;) open.push(fs.openSync(__filename)); } catch {}
        open.slice(-4).forEach((descriptor) => fs.closeSync(descriptor));
        setTimeout(() => console.log('done'), 500);";
    let sandbox = app("app.js", script);
    assert_eq!(within(&sandbox, &newest_node(), "-n", 100), Some([true; 2]));
    sandbox.run("check --max-heap 100MB out").ok();
}

#[test]
#[ignore = "needs Node"]
fn real_node_is_recorded_after_it_becomes_another_user() {
    let change = format!("process.setgid({OTHER}); process.setuid({OTHER});");
    let rest = "globalThis.kept = new (class Kept {})();
        new (require('worker_threads').Worker)('console.log(1)', { eval: true, env: {} });";
    let scripts = [
        format!("{change} {rest}"),
        format!("process.seteuid({OTHER}); {rest}"),
        format!("setTimeout(() => {{ {change} {rest} }}, 400);"),
    ];
    // Only root can, and Node 20 refuses even then if it was built with io_uring.
    for (node, script) in nodes_with([18, 24, 26].into_iter().zip(scripts).filter(|_| is_root())) {
        let (sandbox, closed) = (app("app.js", &script), tempfile::tempdir().unwrap());
        fs::set_permissions(&closed, fs::Permissions::from_mode(0o700)).unwrap();
        let mut command = sandbox.record("--quiet", &[&node, "app.js"]);
        let ran = Running::start(command.env("TMPDIR", closed.path())).finish().ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("1\n", ""), "{script}");
        let files = sandbox.files();
        for name in ["app.tenure", "app-exit.heapsnapshot", "node.worker.tenure"] {
            assert!(files.contains(&name.into()), "{files:?} of {script}");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_another_user_cannot_find_our_socket_or_plant_a_file() {
    let script = format!(
        "const fs = require('fs'), path = require('path');
        const agents = path.dirname(process.env.TENURE_NODE_ADDED.split(' ')[1]);
        const secret = path.basename(fs.readlinkSync(`${{agents}}/sockets/node`));
        process.setgid({OTHER}); process.setuid({OTHER});
        const code = (attempt) => {{ try {{ attempt(); }} catch (error) {{ return error.code; }} }};
        const shown = ['/proc/net/unix', `${{agents}}/node.json`].map((file) => fs.readFileSync(file));
        console.log([
          code(() => fs.readlinkSync(`${{agents}}/sockets/node`)),
          ...['sockets', 'open'].map((name) => code(() => fs.readdirSync(`${{agents}}/${{name}}`))),
          ...['.', 'sockets', 'open'].map((name) => code(() => fs.mkdirSync(`${{agents}}/${{name}}/x`))),
          `${{shown}}${{Object.values(process.env)}}`.includes(secret),
        ].join());"
    );
    if is_root() {
        let ran = app("app.js", &script).watch("--quiet", &[&newest_node(), "app.js"]).ok();
        assert_eq!(ran.stdout, format!("{}false\n", "EACCES,".repeat(6)));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_program_that_is_busy_from_its_first_line_is_watched() {
    let script = "const { existsSync } = require('fs');
        globalThis.kept = new Array(4e6).fill(0);
        while (!existsSync('out/app-size.heapsnapshot'));";
    for node in nodes(VERSIONS) {
        app("app.js", script).watch("--dump-on size:20MB", &[&node, "app.js"]).ok();
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_every_short_process_is_measured_with_or_without_the_addon() {
    let sandbox = app("app.js", "globalThis.kept = new Array(2e6).fill(0);");
    for node in nodes(VERSIONS) {
        let several = "\"$0\" app.js; \"$0\" --no-addons app.js";
        sandbox.watch("--dump-on none --pause-budget 0", &["sh", "-c", several, &node]).ok();
        assert_eq!(sandbox.files(), ["app.2.tenure", "app.tenure"]);
        for file in sandbox.files() {
            sandbox.run(&format!("check --max-heap 30MB out/{file}")).ok();
            assert_eq!(sandbox.run(&format!("check --max-heap 15MB out/{file}")).status, 1);
        }
    }
}
