//! Threads, loaders and the JVM's own state, against what `jcmd` says of the same process.

use std::collections::BTreeMap;

use serde_json::Value;
use tenure_test_support::*;

/// A frame as `jstack` prints it, without its module.
fn call(frame: &Value) -> String {
    let place = match (frame["file"].as_str(), frame["line"].as_u64()) {
        _ if frame["native"] == true => "Native Method".to_owned(),
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (file, _) => file.unwrap_or("Unknown Source").to_owned(),
    };
    format!("{}({place})", text(&frame["function"]))
}

/// The state and frames of each thread in `jstack`'s listing that has any frames.
fn stacks(listing: &str) -> BTreeMap<&str, (&str, Vec<String>)> {
    let module = regex::Regex::new(r"\([\w.]+@[^/]+/").unwrap();
    let threads = listing.split("\n\"").skip(1).filter_map(|part| {
        let state = part.split_once("Thread.State: ")?.1.split_whitespace().next()?;
        let calls = part.lines().filter_map(|line| line.strip_prefix("\tat "));
        let calls = Vec::from_iter(calls.map(|call| module.replace(call, "(").into_owned()));
        (!calls.is_empty()).then_some((part.split_once('"')?.0, (state, calls)))
    });
    threads.collect()
}

fn thread<'a>(report: &'a Value, name: &str) -> &'a Value {
    rows(&report["threads"]).find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name}"))
}

/// The bytes in the arrays that each call of `hold` has.
fn held(thread: &Value) -> Vec<u64> {
    let frames = rows(&thread["frames"]).filter(|frame| frame["function"] == "ThreadStates.hold");
    frames.map(|frame| sum(rows(&frame["locals"]), "bytes") - 16).collect()
}

#[test]
#[ignore = "needs a JDK; scripts/test runs it"]
fn real_jdk_stacks_equal_jstacks_and_the_thread_that_threw_comes_first() {
    for jdk in jdks([17, 25]) {
        let sandbox = Sandbox::empty();
        let flags =
            "-Xmx32m -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof -Dshop.mode=é=1";
        let mut process = Running::start(&mut sandbox.java(jdk, &format!("{flags} ThreadStates")));
        while process.line() != "ready" {}
        let mut jcmd = sandbox.tool(&format!("jdk{jdk}/bin/jcmd"));
        jcmd.arg(process.id().to_string())
            .arg("GC.heap_dump idle.hprof\nThread.print\nVM.system_properties");
        let listing = sandbox.output(&mut jcmd);
        process.write("\n");
        process.finish();

        let served = sandbox.view("idle.hprof");
        let (ours, theirs) = (served.ask("threads"), stacks(&listing));
        // The JVM's other threads may move between the two listings.
        for name in ["holder", "sleeper", "blocked", "Finalizer"] {
            let thread = thread(&ours, name);
            let frames = rows(&thread["frames"]).map(call).collect();
            assert_eq!((text(&thread["state"]), frames), theirs[name], "{name}");
            assert!(thread["daemon"] == true && thread["threw_oom"] == false);
        }
        assert_eq!(ours["threads"][0]["name"], "holder");
        assert_eq!(held(&ours["threads"][0]), [1000, 2000, 3000, 500_000]);
        assert_within(1, number(&ours["threads"][0]["retained"]), 506_000);
        if jdk >= 21 {
            let light = thread(&ours, "light");
            assert!(light["virtual"] == true && light["state"] == "WAITING");
            assert_eq!(held(light), [1000, 2000, 7000]);
        }
        assert_eq!(rows(&served.ask("threads?filter=ThreadStates.sleep")["threads"]).count(), 2);
        assert_eq!(ours, sandbox.json_of("threads idle.hprof"));
        assert_eq!(served.ask("runtime?limit=1000"), sandbox.json_of("runtime idle.hprof"));
        check_loaders_and_state(&served, &listing);
        check_out_of_memory(&sandbox);
        crate::mcp::check_a_jvms_own_strings_are_withheld(&sandbox, "oom.hprof");
    }
}

fn check_loaders_and_state(served: &Served, listing: &str) {
    let runtime = served.ask("runtime?limit=1000");
    let properties = rows(&runtime["properties"]).map(|it| (text(&it["key"]), text(&it["value"])));
    let properties = BTreeMap::from_iter(properties);
    let theirs = listing.rsplit_once("\n#").unwrap().1.lines().skip(1);
    let theirs = BTreeMap::from_iter(theirs.filter_map(|line| line.split_once('=')));
    assert!(properties.keys().eq(theirs.keys()) && properties["shop.mode"] == "é=1");
    // `jcmd` escapes some characters.
    assert!(theirs.iter().all(|(key, value)| value.contains('\\') || properties[key] == *value));
    let duplicates = Vec::from_iter(rows(&runtime["duplicate_classes"]));
    assert!(
        matches!(duplicates[..], [one] if one["name"] == "ThreadStates$Plugin" && one["copies"] == 3)
    );
    let loader = text(&duplicates[0]["loaders"][0]["id"]);
    let members = |class: &str| rows(&served.ask(&format!("top?class={class}"))["objects"]).count();
    assert_eq!(members("ThreadStates$Plugin"), 3);
    assert_eq!(members(&format!("ThreadStates$Plugin+(loader+{loader})")), 1);
    // One is being finalized.
    assert_eq!(class(&runtime["finalizers"], "ThreadStates$Stuck")["count"], 49);
    assert_within(5, number(&runtime["finalizers"]["queued_retained"]), 49 * 1032);

    let classes = served.ask("histogram?limit=10000");
    for by in ["package", "loader"] {
        let groups = served.ask(&format!("histogram?by={by}&limit=10000"));
        assert_eq!(sum(rows(&groups["classes"]), "bytes"), classes["total_bytes"]);
        assert_eq!(sum(rows(&groups["classes"]), "classes"), runtime["loaded_classes"]);
        assert!(
            rows(&groups["classes"]).all(|row| number(&row["retained"]) >= number(&row["bytes"]))
        );
    }
    let is_util =
        |row: &&Value| text(&row["name"]).rsplit_once('.').is_some_and(|it| it.0 == "java.util");
    let packages = served.ask("histogram?by=package&limit=10000");
    assert_eq!(
        class(&packages, "java.util")["count"],
        sum(rows(&classes["classes"]).filter(is_util), "count")
    );
    let loaders = served.ask("histogram?by=loader");
    let plugin = class(&loaders, "java.net.URLClassLoader \"plugin1\"");
    assert_within(5, number(&plugin["retained"]), 300_000);
}

fn check_out_of_memory(sandbox: &Sandbox) {
    let report = sandbox.run("report oom.hprof").ok().stdout;
    let start = "The thread \"request of ada\" ran out of memory";
    assert!(report.starts_with(start), "{report}");
    assert!(
        report.lines().nth(1).unwrap().starts_with("  at ThreadStates.export(ThreadStates.java:"),
        "{report}"
    );
    let threads = sandbox.json_of("threads oom.hprof");
    assert_eq!(rows(&threads["threads"]).filter(|row| row["threw_oom"] == true).count(), 1);
    let locals = &threads["threads"][0]["frames"][0]["locals"];
    let values = Vec::from_iter(rows(locals).filter_map(|local| local["value"].as_str()));
    assert_eq!(values, ["\"/export?since=0\"", "\"SELECT * FROM orders\""]);

    let shared = sandbox.run("report oom.hprof --html -").ok().stdout;
    assert!(
        shared.contains("ThreadStates.export")
            && !shared.contains("of ada")
            && !shared.contains("since=0")
    );
}
