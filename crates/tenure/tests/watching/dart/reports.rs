//! What a recording of Dart says.

use serde_json::Value;
use tenure_test_support::*;

use super::{PLANTED, app, dart};

/// The count and live count of a site.
fn site(allocs: &Value, function: &str) -> [u64; 2] {
    let sites = || rows(&allocs["sites"]).filter(|site| site["function"] == function);
    ["count", "live_count"].map(|field| sum(sites(), field))
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_without_tracing_there_are_totals_and_no_sites() {
    let sandbox = app();
    let command = [&dart(), "app.dill", "halves"];
    let running = Running::start(&mut sandbox.record("--pause-budget 100", &command));
    eventually("half are counted", || {
        sandbox.run("histogram out --limit 0").stdout.contains("Global")
    });
    running.finish().ok();
    for report in ["allocs", "lifetimes"] {
        let report = sandbox.json(report);
        assert!(report["sites"].is_null());
        assert!(text(&report["unavailable"]).contains("--trace-class"));
    }
    let timeline = sandbox.json("timeline --filter ^Global$");
    let counts: Vec<_> = rows(&class(&timeline, "Global")["counts"]).map(number).collect();
    assert!(counts[0] < PLANTED && counts.is_sorted(), "{counts:?}");
    assert_eq!(counts.last(), Some(&PLANTED));
    assert_eq!(sum(rows(&timeline["intervals"]), "live_count"), PLANTED);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_traced_class_has_exact_totals_and_live_counts_by_site() {
    let sandbox = app();
    let options = "--trace-class Global --trace-class Local --trace-class scratch";
    let ran = sandbox.watch(options, &[&dart(), "app.dill", "end", "600"]);
    ran.says(0, "--trace-class scratch: there is no such class. Did you mean Scratch?");
    let allocs = sandbox.json("allocs");
    assert_eq!(site(&allocs, "leak"), [PLANTED, PLANTED]);
    // They are few, since one that shared its random hash with a live object could be taken for it.
    assert_eq!(site(&allocs, "glance"), [100, 0]);
    assert_eq!(site(&allocs, "main"), [PLANTED, PLANTED]);
    assert_eq!(number(&allocs["total"]["bytes"]), (2 * PLANTED + 100) * 16);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_an_interrupted_trace_counts_no_garbage_as_live() {
    let sandbox = app();
    let command = [&dart(), "app.dill", "trickle"];
    let mut running = Running::start(&mut sandbox.record("--trace-class Global", &command));
    running.write("\n");
    while running.line() != "ready" {}
    running.interrupt();
    running.wait();
    let allocs = sandbox.json("allocs");
    assert!(site(&allocs, "leak")[1] > PLANTED && site(&allocs, "glance")[1] <= 1, "{allocs}");
    assert_eq!(site(&allocs, "(sample dropped by the VM)"), [0, 0]);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_samples_that_the_vm_drops_are_counted() {
    let sandbox = app();
    // The user's flag comes after ours, and makes the VM's ring small.
    let command = [&dart(), "--sample_buffer_duration=1", "app.dill", "flood"];
    sandbox.watch("--trace-class Local", &command).ok();
    let allocs = sandbox.json("allocs");
    let (dropped, kept) =
        (site(&allocs, "(sample dropped by the VM)")[1], site(&allocs, "main")[1]);
    assert!(dropped > 0 && kept > 0);
    assert_eq!(dropped + kept, PLANTED + 200_000);
    assert!(allocs["recording"]["notes"].to_string().contains(&format!("at least {dropped}.")));
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_events_have_their_dumps_and_external_memory_its_pool() {
    let sandbox = Sandbox::with_file(
        "app.dart",
        "import 'dart:io'; import 'dart:isolate'; import 'dart:typed_data';
        final heap = List.filled(4000000, 0);
        final outside = TransferableTypedData.fromList([Uint8List(20000000)]);
        void main() async { print([heap.length, outside].length); await stdin.drain(); }",
    );
    // Any other dump at that size would stand for the `peak` one.
    for events in ["peak", "start,gc:2,size:30MB,rss:1MB,every:1s,signal"] {
        let options = format!("--pause-budget 50 --dump-on {events}");
        let mut running = Running::start(&mut sandbox.record(&options, &[&dart(), "app.dart"]));
        running.line();
        if events.ends_with("signal") {
            sandbox.run(&format!("dump {}", running.id())).ok();
        }
        for event in events.split(',') {
            let name = format!("app-{}", event.split(':').next().unwrap());
            eventually(&name, || sandbox.files().iter().any(|file| file.starts_with(&name)));
        }
        running.finish().ok();
    }
    let last = *sandbox.pool("external memory").last().unwrap();
    assert!((20_000_000..20_100_000).contains(&last), "{last}");
}
