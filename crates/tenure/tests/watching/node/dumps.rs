use tenure_test_support::*;

use super::{LEAK, SERVER, VERSIONS, app};

#[test]
#[ignore = "needs Node"]
fn real_node_every_event_gives_a_dump_that_opens() {
    let script = format!("{}{SERVER}", LEAK.replace("200", "160"));
    let sandbox = app("app.js", &script);
    let events =
        "--dump-on start,exit,peak,gc:3,size:12MB,rss:70MB,every:2s,signal --pause-budget 20";
    let mut running = Running::start(&mut sandbox.record(events, &[&newest_node(), "app.js"]));
    running.line();
    running.write("process.pid");
    let asked = sandbox.run(&format!("dump {}", running.line())).ok();
    assert!(asked.stdout.ends_with("/out/app-signal-1.heapsnapshot\n"), "{asked:?}");
    let names = ["start", "peak-1", "gc-1", "size", "rss", "every-1", "signal-1", "exit"];
    let names = names.map(|event| format!("out/app-{event}.heapsnapshot"));
    eventually("all are written", || names[..7].iter().all(|name| sandbox.path(name).exists()));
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
