//! Processes with options of their own are recorded. Those that cannot be are named in every report.

use std::fs;

use rustix::process::Signal;
use serde_json::Value;
use tenure_test_support::*;

const LIGHT: &str = "--dump-on none --pause-budget 0";
/// Keeps 200 more `Session`s every 10 ms, for as many rounds as its argument says.
const LEAK: &str = "
class Session { cells = new Array(40).fill(0); }
const sessions = [];
const timer = setInterval(() => {
  for (let i = 0; i < 200; i++) sessions.push(new Session());
  if (sessions.length >= 200 * process.argv[2]) clearInterval(timer);
}, 10);";
/// Runs until Tenure has listed it.
const WAIT: &str = "
const fs = require('fs'), list = 'out/unrecorded.jsonl';
while (!fs.existsSync(list) || !fs.readFileSync(list, 'utf8').includes(`:${process.pid},`));";

/// The name and cause of each, in the order of the names.
fn listed(report: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let row = |row: &Value| (text(&row["name"]), text(&row["cause"]));
    let mut listed: Vec<_> = rows(&report["unmeasured"]).map(row).collect();
    listed.sort();
    listed
}

#[track_caller]
fn assert_lists(sandbox: &Sandbox, expected: &[(&str, &str)]) {
    let listed = listed(&sandbox.json("timeline"));
    let agrees = |((name, cause), (wanted, part)): (&(String, String), &(&str, &str))| {
        name == wanted && cause.contains(part)
    };
    let all_agree = listed.iter().zip(expected).all(agrees);
    assert!(listed.len() == expected.len() && all_agree, "{listed:?}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_leak_in_a_process_with_its_own_options_fails_the_check() {
    let (sandbox, node) = (Sandbox::empty(), node(24));
    sandbox.write("leak.js", LEAK);
    sandbox.write(
        "parent.js",
        "require('child_process').spawn(process.execPath, ['leak.js', 25], { env: { PORT: 1 } });",
    );
    let script = format!("{node} -e 0; NODE_OPTIONS=--max-old-space-size=512 {node} leak.js 25");
    for command in [&["sh", "-c", &script][..], &[&node, "parent.js"]] {
        sandbox.watch("--dump-on none", command).ok();
        let ran = sandbox.run("check out --max-count Session=4999");
        assert!(ran.status == 1 && ran.stdout.contains("× Session"), "{ran:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_children_and_workers_are_recorded_and_see_only_their_own_options() {
    let family = "
        const { execFileSync, execSync, fork } = require('child_process');
        const { Worker, SHARE_ENV } = require('worker_threads'), { once } = require('events');
        const [node, stdio, NODE_OPTIONS] = [process.execPath, 'inherit', '-r ./hook.js'];
        (async () => {
          execFileSync('/usr/bin/env', { env: { A: 1 }, stdio });
          execFileSync(node, ['child.js'], { env: {}, stdio });
          execSync(`${node} child.js`, { env: { NODE_OPTIONS }, stdio });
          execSync(`NODE_OPTIONS='${NODE_OPTIONS}' ${node} child.js`, { stdio });
          await once(fork('child.js', { env: { ...process.env, NODE_OPTIONS } }), 'exit');
          await once(new Worker('./child.js', { env: { NODE_OPTIONS } }), 'exit');
          delete process.env.NODE_OPTIONS;
          await once(new (class extends Worker {})('./child.js', { execArgv: ['--no-warnings'] }), 'exit');
          await once(new Worker('./child.js', { execArgv: [], env: SHARE_ENV }), 'exit');
        })();";
    let sandbox = Sandbox::with_file("family.js", family);
    sandbox.write("hook.js", "globalThis.hooked = true;");
    let child = "console.log(process.env.NODE_OPTIONS, process.execArgv, globalThis.hooked);";
    sandbox.write("child.js", child);
    for node in nodes([18, 26]) {
        let alone = sandbox.output(sandbox.command(&node).arg("family.js"));
        assert_eq!(sandbox.watch(LIGHT, &[&node, "family.js"]).ok().stdout, alone);
        assert_eq!(sandbox.files().len(), 8, "{:?}", sandbox.files());
        assert_lists(&sandbox, &[]);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_killed_child_is_named_in_every_report_and_cannot_be_checked() {
    let parent = "
        const child = require('child_process').fork('leak.js', [1e4]);
        process.stdin.on('end', () => process.kill(child.pid, 'SIGKILL')).resume();";
    let sandbox = Sandbox::with_file("leak.js", LEAK);
    sandbox.write("parent.js", parent);
    let running = Running::start(&mut sandbox.record("", &[&node(24), "parent.js"]));
    let report = |name| sandbox.run(&format!("report out/{name}.tenure")).stdout;
    eventually("the child is watched", || report("leak").contains("with garbage"));
    running.finish().says(0, "leak.js (process ");

    assert_lists(&sandbox, &[("leak.js", "it was killed")]);
    for command in ["report", "leaks", "histogram", "allocs", "timeline", "lifetimes", "top"] {
        let text = sandbox.run(&format!("{command} out")).ok().stdout;
        assert!(text.starts_with("Part of the program was not measured:\n  leak.js ("), "{text}");
        assert_eq!(listed(&sandbox.json(command)).len(), 1, "{command}");
    }
    sandbox.run("histogram --classic out").says(0, "leak.js (process ");
    assert!(sandbox.run("report out --html -").stdout.contains("it was killed"));
    assert_eq!(listed(&sandbox.json_of("report out/leak.tenure")).len(), 1);
    assert_eq!(listed(&sandbox.json_of("report out/parent.tenure")), []);
    assert_eq!(sandbox.run("check out --max-count Session=1000000000").status, 2);
    assert_eq!(sandbox.run("check out --max-heap 10GB").status, 2);
    assert_eq!(sandbox.run("check out --max-heap 1kB").status, 1);
    assert_eq!(sandbox.run("check out/parent.tenure --max-heap 10GB").status, 0);
}

#[test]
#[ignore = "needs Node"]
fn real_node_that_cannot_be_recorded_runs_as_it_would_and_is_named_without_its_arguments() {
    let (sandbox, node) = (Sandbox::empty(), newest_node());
    let mut script = format!(
        "set -e; {node} -e 0; env -i {node} --version
        env -i {node} cleared.js --token secret
        (env -i setsid {node} orphan.js secret &) | cat"
    );
    let mut expected = vec![("cleared.js", "environment"), ("orphan.js", "environment")];
    if is_full_run() {
        let [old, guarded] = [16, 20].map(tenure_test_support::node);
        script += &format!(
            "\n{guarded} --experimental-permission --allow-fs-read=\"$PWD/*\" guarded.js secret
            {old} old.js secret"
        );
        expected
            .splice(1..1, [("guarded.js", "permission model"), ("old.js", "needs 18 or later")]);
    }
    expected.iter().for_each(|(name, _)| sandbox.write(name, WAIT));
    sandbox.watch(&format!("--quiet {LIGHT}"), &["sh", "-c", &script]).says(0, "orphan.js (");
    assert_lists(&sandbox, &expected);
    assert!(!fs::read_to_string(sandbox.path("out/unrecorded.jsonl")).unwrap().contains("secret"));
    assert_eq!(sandbox.run("check out --max-heap 10GB").status, 2);
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_list_outlasts_tenure() {
    let (sandbox, node, temporary) =
        (Sandbox::empty(), newest_node(), tempfile::tempdir().unwrap());
    sandbox.write("app.js", WAIT);
    let script = format!("{node} -e 0; env -i {node} app.js; echo listed; cat");
    let mut command = sandbox.record(LIGHT, &["sh", "-c", &script]);
    let mut running = Running::start(command.env("TMPDIR", temporary.path()));
    running.line();
    running.signal(Signal::KILL);
    running.finish();
    assert!(listed(&sandbox.json("timeline")).iter().any(|(name, _)| name == "app.js"));
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_cannot_be_recorded_is_named_and_its_tools_are_not() {
    let source = r#"class App { public static void main(String[] args) throws Exception {
        while (args.length > 0 && !new java.io.File("out/unrecorded.jsonl").exists()) Thread.sleep(10);
    } }"#;
    let (sandbox, mut causes) = (Sandbox::empty(), vec![("App", "environment")]);
    sandbox.write("App.java", source);
    let [old, new] = [if is_full_run() { "jdk8/bin" } else { "jdk17/bin" }, "jdk17/bin"].map(tool);
    let mut script = format!(
        "set -e; export LC_ALL=C.UTF-8; clear='env -i LC_ALL=C.UTF-8'
        $clear {old}/javac App.java; $clear {new}/java -version
        {new}/java App; $clear {new}/java -cp . App secret"
    );
    if is_full_run() {
        script += &format!("; {old}/java App");
        causes.push(("App", "needs Java 17"));
    }
    sandbox.watch(LIGHT, &["sh", "-c", &script]).ok();
    assert_lists(&sandbox, &causes);
}

#[test]
#[cfg(target_os = "linux")]
fn a_steady_program_is_not_called_so_if_its_child_was_not_recorded() {
    let script = "if arg[1] then os.execute('./luajit child.lua secret') end
        for _ = 1, 40 do for _ = 1, 5000 do local _ = {} end collectgarbage() end";
    let sandbox = Sandbox::with(script);
    sandbox.run("record -o alone app.lua").says(0, "Steady");
    assert_eq!(listed(&sandbox.json_of("leaks alone")), []);

    // A runtime is known by its name.
    sandbox.output(sandbox.command("cp").args(["/bin/sh", "luajit"]));
    sandbox.write("child.lua", "until [ -s out/unrecorded.jsonl ]; do :; done");
    sandbox.run("record -o out app.lua child").says(0, "child.lua (process ");
    for report in ["leaks", "report"] {
        assert_eq!(sandbox.json(report)["verdict"], "inconclusive");
    }
    sandbox.write("out/unrecorded.jsonl", r#"{"name":"chi"#);
    assert_lists(&sandbox, &[("a process", "damaged")]);
}
