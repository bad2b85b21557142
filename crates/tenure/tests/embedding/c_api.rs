//! The programs in `c/`, which check what the library returns. The files are checked here.

use serde_json::{Value, json};
use tenure_test_support::*;

use crate::support::*;

fn run(name: &str) -> (Sandbox, Ran) {
    run_c(&[in_repository(&format!("crates/tenure/tests/embedding/c/{name}.c"))], &[])
}

fn columns(list: &Value, names: &[&str]) -> Value {
    rows(list).map(|row| names.iter().map(|&name| row[name].clone()).collect::<Value>()).collect()
}

fn fates(sandbox: &Sandbox, source: &str) -> Value {
    columns(&json(sandbox, &format!("lifetimes {source}"))["classes"], &["name", "died", "alive"])
}

#[test]
fn heaps_on_several_threads_record_at_once() {
    let (sandbox, _) = run("threads");
    for heap in 1..=4 {
        let expected = json!([[heap.to_string(), 99_000 * heap, 1000 * heap]]);
        assert_eq!(fates(&sandbox, &format!("out/{heap}.tenure")), expected);
    }
}

#[test]
fn a_forked_child_never_touches_its_parents_files() {
    let (sandbox, _) = run("fork");
    assert_eq!(names_in(sandbox.path("out")), ["child.tenure", "parent.tenure"]);
    assert_eq!(fates(&sandbox, "out/parent.tenure"), json!([["Parent", 396_000, 4000]]));
    assert_eq!(fates(&sandbox, "out/child.tenure"), json!([["Child", 495, 5]]));
}

#[test]
fn misuse_is_counted_and_every_report_shows_the_count() {
    let (sandbox, _) = run("misuse");
    for name in names_in(sandbox.path("out")).iter().filter(|name| name.ends_with(".tenure")) {
        json(&sandbox, &format!("report out/{name}"));
    }
    for command in ["report", "histogram", "allocs", "timeline", "lifetimes", "simulate"] {
        let words = format!("{command} out/three.tenure");
        assert_eq!(json(&sandbox, &words)["recording"]["misuses"], 3);
        assert!(sandbox.run(&words).stdout.contains("3 ignored calls"), "{command}");
    }
}

#[test]
fn a_vm_can_replace_open_write_and_close() {
    let (sandbox, ran) = run("sink");
    let mut written = names_in(sandbox.path("."));
    written.retain(|name| name.starts_with("own"));
    assert_eq!(written, ["own-peak-2.hprof", "own-peak-3.hprof", "own.tenure"]);
    assert_eq!(fates(&sandbox, "own.tenure"), json!([["Cell", 990, 10], ["Buffer", 0, 1]]));
    assert!(
        rows(&json(&sandbox, "histogram own-peak-3.hprof")["classes"])
            .any(|c| c["name"] == "Buffer")
    );
    assert_eq!(ran.stderr, "tenure: recording stopped: the VM's write callback failed\n");
}

#[test]
fn walks_samples_and_ephemerons_arrive() {
    let (sandbox, _) = run("levels");
    let classes = &json(&sandbox, "histogram out/census.tenure")["classes"];
    assert_eq!(
        columns(classes, &["name", "library", "internal", "first_bytes", "last_bytes"]),
        json!([["Table", null, true, 1000, 1000], ["Cell", "core", false, 64, 48]])
    );
    sandbox.run("simulate out/census.tenure").says(2, "no births and deaths");

    // The estimate's standard deviation is 0.3%.
    let sampled = json(&sandbox, "allocs out/sampled.tenure");
    assert_eq!(sampled["coverage"], "sampled");
    assert!(number(&sampled["total"]["count"]).abs_diff(1_000_000) < 20_000);

    let expected = [None, Some(4), Some(4), None, None];
    assert_eq!(deaths(&sandbox, "out/ephemeron.tenure"), expected);
    assert_eq!(deaths(&sandbox, "out/ephemeron.tenure --replay"), expected);
    let cell = json(&sandbox, "inspect out/ephemeron-exit.heapsnapshot @5");
    assert_eq!(
        columns(&cell["references"], &["edge", "kind", "weak", "value"]),
        json!([
            ["[7]", "element", false, "\"hello\""],
            ["captured", "variable", false, "\"hello\""],
            ["cache", "internal", true, "\"hello\""],
        ])
    );
}
