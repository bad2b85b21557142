//! Our agents' objects are in no report. The oracle is the same program, run alone.

use std::collections::BTreeMap;

use tenure_recording::{Consumer, Event, ObjectEvent};
use tenure_test_support::*;

/// What the Node agent makes, or makes Node make.
const NODE_CLASSES: [&str; 14] = [
    "Session",
    "Connection",
    "Worker",
    "MessagePort",
    "MessageChannel",
    "BroadcastChannel",
    "ReadableWorkerStdio",
    "GCProfiler",
    "Timeout",
    "TimersList",
    "Module",
    "Node / Worker",
    "Node / MessagePort",
    "Node / JSBindingsConnection",
];

/// Alone, each thread writes its own snapshot as it ends.
const NODE_ORACLE: &str = "
if (process.env.ALONE) process.on('exit', () => {
  const name = process.argv[2] === 'worker' ? 'worker' : 'alone';
  require('v8').writeHeapSnapshot(`${name}.heapsnapshot`);
});
";

const OWNS_THE_SAME: &str = "
const { Worker, MessageChannel } = require('worker_threads');
const inspector = require('inspector');
class Session {}
const sessions = [new Session(), new Session(), new inspector.Session()];
sessions[2].connect();
const channel = new MessageChannel();
const worker = new Worker('setInterval(() => {}, 1000)', { eval: true });
worker.on('online', () => worker.unref());
globalThis.kept = { sessions, channel, worker };
";

fn counts(sandbox: &Sandbox, source: &str) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::new();
    for row in rows(&sandbox.json_of(&format!("histogram {source}"))["classes"]) {
        let count = row.get("last_count").unwrap_or(&row["count"]);
        *counts.entry(text(&row["name"]).into()).or_default() += number(count);
    }
    counts
}

#[track_caller]
fn assert_same(sandbox: &Sandbox, oracle: &str, sources: &[&str], classes: &[&str]) {
    let of = |source| {
        let counts = counts(sandbox, source);
        Vec::from_iter(classes.iter().map(|&name| (name, counts.get(name).copied().unwrap_or(0))))
    };
    let expected = of(oracle);
    sources.iter().for_each(|source| assert_eq!(of(source), expected, "{source}"));
}

#[track_caller]
fn assert_same_size(sandbox: &Sandbox, dump: &str, copy: &str) {
    for live in ["", "--live"] {
        let total =
            |dump| number(&sandbox.json_of(&format!("histogram {dump} {live}"))["total_bytes"]);
        assert_eq!(total(copy), total(dump), "{live}");
    }
}

fn alone_and_recorded(node: &str, options: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::with_file("app.js", format!("{NODE_ORACLE}{script}"));
    sandbox.output(sandbox.command(node).arg("app.js").env("ALONE", "1"));
    sandbox.watch(&format!("--dump-on exit {options}"), &[node, "app.js"]).ok();
    sandbox
}

const RECORDED: [&str; 2] = ["out/app.tenure", "out/app-exit.heapsnapshot"];

#[test]
#[ignore = "needs Node"]
fn real_node_a_program_that_only_prints_has_none_of_our_objects() {
    for (node, options) in nodes_with([(18, ""), (20, "--track"), (24, ""), (26, "")]) {
        let sandbox = alone_and_recorded(&node, options, "console.log('hi');");
        assert_same(&sandbox, "alone.heapsnapshot", &RECORDED, &NODE_CLASSES);
        let budgets = "--max-count Session=0 --max-count Worker=0 --max-count MessagePort=0";
        for source in RECORDED {
            sandbox.run(&format!("check {source} {budgets}")).ok();
        }
        for report in ["top", "strings"] {
            let shown = sandbox.run(&format!("{report} out --limit 0")).ok().stdout;
            assert!(!shown.contains("uninstall") && !shown.contains("sensor.cjs"), "{shown}");
        }

        sandbox.run("redact out -o redacted.heapsnapshot").ok();
        assert_same(&sandbox, RECORDED[1], &["redacted.heapsnapshot"], &NODE_CLASSES);
        assert_same_size(&sandbox, RECORDED[1], "redacted.heapsnapshot");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_programs_own_sessions_workers_and_ports_all_count() {
    for node in nodes([18, 26]) {
        let sandbox = alone_and_recorded(&node, "", OWNS_THE_SAME);
        assert_same(&sandbox, "alone.heapsnapshot", &RECORDED, &NODE_CLASSES);
        assert_eq!(counts(&sandbox, RECORDED[0])["Session"], 3);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_worker_has_none_of_our_objects() {
    let script = "if (process.argv[2] !== 'worker')
        new (require('worker_threads').Worker)(__filename, { argv: ['worker'] });";
    for node in nodes([18, 26]) {
        let sandbox = alone_and_recorded(&node, "", script);
        let sources = ["out/app.worker.tenure", "out/app.worker-exit.heapsnapshot"];
        assert_same(&sandbox, "worker.heapsnapshot", &sources, &NODE_CLASSES);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_data_in_a_module_that_we_loaded_too_is_the_programs() {
    let script = "class Item {}
        const items = (count) => Array.from({ length: count }, () => new Item());
        require('worker_threads').setEnvironmentData('a', items(100));
        require('inspector').Session.prototype.b = items(20);
        require('dgram').createSocket.c = items(3);
        globalThis.data = { '(tenure)': { uninstall() {}, d: items(4000) } };
        const local = items(50000);";
    let sandbox =
        alone_and_recorded(&newest_node(), "", &format!("{script} globalThis.f = () => local;"));
    assert_eq!(counts(&sandbox, RECORDED[1])["Item"], 54_123);
    let paths = sandbox.json("path --class Item");
    assert_eq!(rows(&paths["paths"]).filter(|path| edges(path).contains(&"(tenure)")).count(), 1);
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_dump_of_a_running_program_has_none_of_our_objects() {
    let script = "process.stdin.resume(); console.log('ready');";
    for node in nodes([18, 26]) {
        let sandbox = Sandbox::with_file("app.js", format!("{NODE_ORACLE}{script}"));
        let start = |command: &mut std::process::Command| {
            let mut server = Running::start(command.args(["--inspect-port=0", "app.js"]));
            server.line();
            server
        };
        start(sandbox.command(&node).env("ALONE", "1")).finish().ok();
        let server = start(&mut sandbox.command(&node));
        let dump = sandbox.run(&format!("dump {}", server.id())).ok().stdout;
        assert_same(&sandbox, "alone.heapsnapshot", &[&dump], &NODE_CLASSES);
        server.finish().ok();
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_sites_are_the_programs_though_it_calls_through_our_wrappers() {
    let script = "require('vm').runInThisContext(
        'function fill() { return new Array(1e6).fill(0); } globalThis.kept = fill();');";
    for (options, sources) in [("", &RECORDED[..1]), ("--track", &RECORDED[..])] {
        let sandbox = alone_and_recorded(&newest_node(), options, script);
        for source in sources {
            let allocs = sandbox.json_of(&format!("allocs {source}"));
            assert_eq!(allocs["sites"][0]["function"], "fill", "{source}");
            assert!(!allocs.to_string().contains(".cjs"), "{allocs}");
        }
    }
}

/// The runtime's last live size, and the agent's part by each census.
#[derive(Default)]
struct Measured(u64, Vec<u64>);

impl Consumer for Measured {
    fn event(&mut self, event: Event) {
        match event {
            Event::Memory(memory) if memory.collected => self.0 = memory.heap,
            Event::AgentBytes(bytes) => self.1.push(bytes),
            _ => {}
        }
    }

    fn object(&mut self, _: ObjectEvent) {}
}

#[test]
#[ignore = "needs Node"]
fn real_node_live_sizes_are_without_the_agents_part() {
    let (sandbox, mut measured) = (alone_and_recorded(&newest_node(), "", ""), Measured::default());
    let recording = std::fs::File::open(sandbox.path(RECORDED[0])).unwrap();
    tenure_recording::read(recording, &mut measured).unwrap();
    let ours = measured.1.into_iter().min().unwrap();
    assert!(ours > 0);
    let report = sandbox.json("report");
    let last = rows(&report["memory"]["live"]).last().unwrap();
    assert_eq!(number(&last["heap_bytes"]), measured.0 - ours);
}

/// With a thread that has our thread's name. Given a word, it uses the beans.
const JAVA: &str = r#"
class App {
    static Object beans;
    public static void main(String[] words) throws Exception {
        Thread thread = new Thread("Tenure") {
            public void run() { while (true) java.util.concurrent.locks.LockSupport.park(); }
        };
        thread.setDaemon(true);
        thread.start();
        if (words.length > 0) beans = java.lang.management.ManagementFactory.getMemoryPoolMXBeans();
        System.out.println("ready");
        System.in.read();
    }
}"#;

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_our_thread_hook_and_beans_do_not_count_and_the_programs_do() {
    let sandbox = Sandbox::with_file("App.java", JAVA);
    sandbox.output(sandbox.tool("jdk17/bin/javac").arg("App.java"));
    for (jdk, words) in jdks_with([(17, &[][..]), (25, &[]), (25, &["beans"])]) {
        let java = tool(&format!("jdk{jdk}/bin/java"));
        let command =
            [&[&java, "-XX:+UseSerialGC", "-XX:+StartAttachListener", "App"], words].concat();
        let mut alone = Running::start(sandbox.command(&java).args(&command[1..]));
        alone.line();
        let mut jcmd = sandbox.tool(&format!("jdk{jdk}/bin/jcmd"));
        let table = sandbox.output(jcmd.args([&alone.id().to_string(), "GC.class_histogram"]));
        alone.finish().ok();
        let expected = |name: &str| {
            let rows = table.lines().map(|line| Vec::from_iter(line.split_whitespace()));
            rows.filter(|row| row.get(3) == Some(&name)).map(|row| row[1].parse().unwrap()).next()
        };

        sandbox.watch("--dump-on exit", &command).ok();
        let redacted = "redacted.hprof";
        sandbox.run(&format!("redact out -o {redacted}")).ok();
        assert_same_size(&sandbox, "out/App-exit.hprof", redacted);
        for source in
            ["out/App.tenure", "out/App-exit.hprof", "out/App-exit.hprof --live", redacted]
        {
            let counts = counts(&sandbox, source);
            for name in [
                "App$1",
                "java.lang.Thread",
                "java.lang.Thread$FieldHolder",
                "sun.management.MemoryPoolImpl",
                "com.sun.management.internal.HotSpotDiagnostic",
                "tenure.Hook",
            ] {
                // The JVM holds its hidden threads in a way that no dump shows.
                if !(source.ends_with("--live") && name.starts_with("java.lang.Thread")) {
                    assert_eq!(counts.get(name).copied(), expected(name), "{jdk} {source} {name}");
                }
            }
        }
    }
}
