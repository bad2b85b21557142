//! However a program ends, it ends as it would without us.

use rustix::process::Signal;
use tenure_test_support::*;

use super::{SERVER, VERSIONS, app};

const KEEP: &str =
    "class Session {}\nglobalThis.kept = Array.from({ length: 1000 }, () => new Session());\n";

#[track_caller]
fn assert_last_census(sandbox: &Sandbox) {
    assert!((1000..=1001).contains(&sandbox.survivors("Session")));
    assert_eq!(sandbox.files(), ["app-exit.heapsnapshot", "app.tenure"]);
}

#[test]
#[ignore = "needs Node"]
fn real_node_streams_and_status_are_the_programs() {
    let endings = [
        ("process.stdin.pipe(process.stdout); console.error(process.argv.slice(2));", 0),
        ("process.on('exit', (code) => console.log(code)); process.exit(7);", 7),
        ("require('fs').readFileSync('missing');", 1),
        ("setTimeout(async () => { throw new Error('late'); });", 1),
        ("process.kill(process.pid, 'SIGTERM');", -15),
        ("process.removeAllListeners('exit'); process.exit(3);", 3),
        ("process.stdout.write(require('fs').readFileSync(__filename));", 0),
    ];
    for (node, (ending, status)) in nodes([20, 26]).flat_map(|n| endings.map(|e| (n.clone(), e))) {
        let sandbox = app("app.js", &format!("{KEEP}{ending}"));
        let ran = sandbox.unchanged(&[&node, "app.js", "a b"], |it| it.write("é\n"));
        assert_eq!(ran.status, status);
        assert_last_census(&sandbox);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_signal_takes_the_last_dump_even_in_a_busy_loop() {
    let endings = [
        ("for (ready(); ;);", Signal::INT, -2),
        ("setInterval(() => {}, 1000); ready();", Signal::INT, -2),
        (
            "process.on('SIGTERM', () => process.exit(5)); setInterval(() => {}, 1000); ready();",
            Signal::TERM,
            5,
        ),
    ];
    for (node, (rest, signal, status)) in
        nodes(VERSIONS).flat_map(|n| endings.map(|e| (n.clone(), e)))
    {
        let script = format!("{KEEP}const ready = () => console.log('ready');\n{rest}");
        let sandbox = app("app.js", &script);
        let ran = sandbox.unchanged(&[&node, "app.js"], |running| {
            running.line();
            if signal == Signal::INT { running.interrupt() } else { running.signal(signal) }
        });
        assert_eq!(ran.status, status);
        assert_last_census(&sandbox);
    }
}

/// Whether there was time for a dump depends on the machine's load.
#[test]
#[ignore = "needs Node"]
fn real_node_sigterm_ends_a_program_that_has_no_handler() {
    let sandbox = app("app.js", "setInterval(() => {}, 1000); console.log('ready');");
    let mut running = Running::start(&mut sandbox.record("-q", &[&newest_node(), "app.js"]));
    running.line();
    running.signal(Signal::TERM);
    assert_eq!(running.finish().status, -15);
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_scripts_timeout_still_stops_it_while_we_dump() {
    let script = "
        for (let i = 0; i < 100 || !require('fs').existsSync('out/app-every-1.heapsnapshot'); i++) {
          try { require('vm').runInNewContext('for (;;) new Array(10)', {}, { timeout: 13 }); }
          catch (error) { if (error.code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error; }
        }";
    let sandbox = app("app.js", script);
    let ran =
        sandbox.watch("-q --dump-on every:400ms --pause-budget 50", &[&newest_node(), "app.js"]);
    assert_eq!(ran.ok().stderr, "");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_script_that_is_cut_short_has_its_own_syntax_error() {
    app("app.js", "const list = [1, 2,")
        .unchanged(&[&newest_node(), "app.js"], |_| {})
        .says(1, "end of input");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_blocked_program_still_gets_its_signal() {
    let script = "console.log('ready'); require('child_process').execSync('sleep 600');";
    let sandbox = app("app.js", script);
    let mut running = Running::start(&mut sandbox.record("", &[&newest_node(), "app.js"]));
    running.line();
    eventually("it is recorded", || sandbox.path("out/app.tenure").exists());
    running.interrupt();
    running.finish().says(-2, "the program is blocked, and does not answer");
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_program_outlives_us_and_its_children_still_start() {
    for node in nodes([20, 26]) {
        let (sandbox, temporary) = (app("app.js", SERVER), tempfile::tempdir().unwrap());
        let mut command = sandbox.record("", &[&node, "app.js"]);
        let mut running = Running::start(command.env("TMPDIR", temporary.path()));
        running.line();
        eventually("it is recorded", || sandbox.run("report out").status == 0);
        running.signal(Signal::KILL);
        running
            .write("`${require('child_process').execFileSync(process.execPath, ['-p', '6 * 7'])}`");
        let ran = running.finish();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("ready\n42\n\nbye\n", ""));
        assert_eq!(sandbox.json("report")["partial"], true);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_killed_program_leaves_a_recording_that_says_so() {
    let sandbox = app("app.js", SERVER);
    let mut running = Running::start(&mut sandbox.record("", &[&newest_node(), "app.js"]));
    eventually("it is measured", || sandbox.run("report out").stdout.contains("with garbage"));
    running.write("require('child_process').execSync('kill -9 $PPID')");
    running.finish().says(-9, "those of the last measurement");
    assert_eq!(sandbox.files(), ["app.tenure"]);
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_users_own_options_and_profiler_keep_working() {
    let sandbox = app("app.js", "console.log(globalThis.loads, typeof gc);");
    sandbox.write("mine.js", "globalThis.loads = 1; console.log('mine');");
    let mut command = sandbox.record(
        "-q",
        &[&newest_node(), "--expose-gc", "--heap-prof", "--heap-prof-name=p.heapprofile", "app.js"],
    );
    let ran = Running::start(command.env("NODE_OPTIONS", "--require ./mine.js")).finish().ok();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("mine\n1 function\n", ""));
    sandbox.run("allocs p.heapprofile").ok();
}

#[test]
#[ignore = "needs Node"]
fn real_node_one_that_we_cannot_watch_says_what_would_work() {
    let sandbox = app("app.js", "console.log('ran');");
    if is_full_run() {
        let ran = sandbox.watch("", &[&node(16), "app.js"]);
        ran.says(0, "Tenure needs 18 or later");
        assert_eq!(ran.stdout, "ran\n");
    }
    let guarded = [&newest_node(), "--permission", "--allow-fs-read=*", "app.js"];
    sandbox.watch("", &guarded).says(0, "permission model");
}

/// `script` gives the command a terminal.
#[test]
#[ignore = "needs Node"]
fn real_node_on_a_terminal_ctrl_c_dumps_and_the_program_can_read() {
    let on_terminal = |sandbox: &Sandbox| {
        let line = format!("exec '{}' record -o out -- '{}' app.js", binary(), newest_node());
        let mut script = sandbox.command("script");
        script.args(["-qec", &format!("stty rows 24 cols 80; {line}"), "/dev/null"]);
        Running::start(script.env("TERM", "xterm").env("SHELL", "sh"))
    };
    let sandbox = app("app.js", &format!("{KEEP}setInterval(() => console.log('tick'), 100);"));
    let mut running = on_terminal(&sandbox);
    while !running.line().contains("tenure: app · heap") {}
    running.write("\x03");
    let ran = running.finish();
    assert_eq!(ran.status, 130);
    assert!(ran.stdout.rfind("\x1b[r") > ran.stdout.rfind("\x1b[1;23r"), "the last row is kept");
    assert_last_census(&sandbox);

    let sandbox = app("app.js", SERVER);
    let mut running = on_terminal(&sandbox);
    running.line();
    running.write("'got ' + 6 * 7\n");
    while !running.line().contains("got 42") {}
    running.write("\x04");
    assert!(running.finish().ok().stdout.contains("More: tenure"));
    assert_last_census(&sandbox);
}

/// A wait that passed for the program's own time would make a leak seem to have stopped.
#[test]
#[ignore = "needs Node"]
fn real_node_an_end_that_comes_while_a_dump_is_counted_keeps_its_time() {
    let script = "const fs = require('fs'), dump = 'out/app-signal-1.heapsnapshot';
        globalThis.kept = Array.from({ length: 3e5 }, (_, i) => ({ i }));
        process.kill(process.ppid, 'SIGUSR2');
        while (!fs.existsSync(dump));
        // Makes the count last three seconds, on any machine.
        process.kill(process.ppid, 'SIGSTOP');
        require('child_process').exec(`sleep 3; kill -CONT ${process.ppid}`);
        fs.writeSync(1, String(Math.ceil(performance.now())));
        process.exit(0);";
    let sandbox = app("app.js", script);
    // With `start`, the heap is watched before the signal comes.
    let ran =
        sandbox.watch("--dump-on start,signal --pause-budget 0", &[&newest_node(), "app.js"]).ok();
    let own_time: u64 = ran.stdout.trim().parse().unwrap();
    let report = sandbox.json("report");
    let times: Vec<_> = rows(&report["memory"]["live"]).map(|at| number(&at["time_ms"])).collect();
    let last = times[times.len() - 1];
    assert!(last <= own_time + 1500, "{times:?} {own_time}");
    assert_eq!(number(&report["recording"]["duration_ms"]), last);
}
