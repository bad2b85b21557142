use tenure_test_support::*;

use super::{LEAK, SERVER, VERSIONS, app};

#[test]
#[ignore = "needs Node"]
fn real_node_every_event_gives_a_dump_that_opens() {
    let script = format!("{}{SERVER}", LEAK.replace("200", "160"));
    let sandbox = app("app.js", &script);
    let events = "--dump-on start,exit,gc:3,size:12MB,rss:70MB,every:2s,signal --pause-budget 20";
    let mut running = Running::start(&mut sandbox.record(events, &[&newest_node(), "app.js"]));
    running.line();
    running.write("process.pid");
    let asked = sandbox.run(&format!("dump {}", running.line())).ok();
    assert!(asked.stdout.ends_with("/out/app-signal-1.heapsnapshot\n"), "{asked:?}");
    let names = ["start", "gc-1", "size", "rss", "every-1", "signal-1", "exit"];
    let names = names.map(|event| format!("out/app-{event}.heapsnapshot"));
    eventually("all are written", || names[..6].iter().all(|name| sandbox.path(name).exists()));
    running.finish().ok();
    for name in &names {
        let histogram = sandbox.json_of(&format!("histogram {name}"));
        assert_eq!(histogram["partial"], false);
        assert_eq!(
            histogram.to_string().contains("\"Timeout\""),
            !name.contains("start"),
            "{name}"
        );
    }
}

/// Apart from the other events, since any dump that is kept at that size would stand for this one.
#[test]
#[ignore = "needs Node"]
fn real_node_a_peak_gives_a_dump_even_if_a_census_sees_it_first() {
    let sandbox = app("app.js", SERVER);
    let options = "--dump-on peak --pause-budget 100";
    let mut running = Running::start(&mut sandbox.record(options, &[&newest_node(), "app.js"]));
    running.line();
    let censuses = || sandbox.run("histogram out --json").stdout;
    eventually("it has a census", || censuses().contains("Session"));
    // Memory outside the heap provokes no collection of V8's own.
    running.write("(globalThis.kept = Buffer.alloc(2e7)).length");
    let dump = "out/app-peak-1.heapsnapshot";
    eventually("the peak is dumped", || sandbox.path(dump).exists());
    running.finish().ok();
    assert!(number(&sandbox.json_of(&format!("histogram {dump}"))["total_bytes"]) > 20_000_000);
}

#[test]
#[ignore = "needs Node"]
fn real_node_running_out_of_memory_leaves_a_dump() {
    let script = "class Row { cells = new Array(500).fill(0); }\nfor (const rows = []; ;) rows.push(new Row());";
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", script);
        let ran = sandbox.watch("--dump-on oom", &[&node, "--max-old-space-size=32", "app.js"]);
        ran.says(-6, "heap out of memory");
        assert_eq!(sandbox.files(), ["app-oom.heapsnapshot", "app.tenure"]);
        let histogram = sandbox.json_of("histogram out/app-oom.heapsnapshot");
        assert!(number(&class(&histogram, "Row")["count"]) > 5000);
    }
}
