//! `redact`, `strings` and the collections in `report`, on programs that plant secrets and waste.

use std::fs;

use serde_json::{Value, json};
use tenure_test_support::*;

use crate::commands::shop;

/// The planted words and numbers that a file has, in any encoding.
fn secrets_in(sandbox: &Sandbox, file: &str) -> Vec<String> {
    // The last is 918273645 as LEB128.
    let secrets =
        r"(?-u)h\x00?u\x00?n\x00?t\x00?e\x00?r\x00?2|swordfish|9182736\.?45|\xed\xf4\xee\xb5\x03";
    let secrets = regex::bytes::Regex::new(&format!("(?:{secrets})[ -~]{{0,20}}")).unwrap();
    let bytes = fs::read(sandbox.path(file)).unwrap();
    secrets.find_iter(&bytes).map(|found| found.as_bytes().escape_ascii().to_string()).collect()
}

/// Redacts `dump` to `clean`.
fn assert_redacts(sandbox: &Sandbox, dump: &str, holder: &str) {
    assert!(secrets_in(sandbox, dump).len() > 10_000);
    sandbox.run(&format!("redact {dump} -o clean")).says(0, "It still has");
    assert_eq!(secrets_in(sandbox, "clean"), [""; 0]);

    let [before, after] = [dump, "clean"].map(|file| {
        let histogram = sandbox.json_of(&format!("histogram {file}"));
        let is_made_of_keys =
            |name: &str| name.starts_with('{') || name.contains('@') || name == "Object";
        let named = rows(&histogram["classes"]).filter(|row| !is_made_of_keys(text(&row["name"])));
        let mut named: Vec<_> =
            named.map(|row| (number(&row["count"]), number(&row["bytes"]))).collect();
        named.sort();
        let top = sandbox.json_of(&format!("top {file} --filter Session$"));
        let fields = ["id", "bytes", "retained", "dominator"];
        let tree: Vec<_> =
            rows(&top["objects"]).map(|row| fields.map(|at| row[at].clone())).collect();
        assert!(tree.len() >= 10_000);
        let leak = &sandbox.json_of(&format!("leaks {file}"))["leaks"][0];
        let figures = json!([
            histogram["total_bytes"],
            leak["holder"],
            leak["fingerprint"],
            leak["retained"]
        ]);
        (figures, named, tree)
    });
    assert_eq!(before.0, after.0);
    assert!(text(&after.0[1]).contains(holder), "{}", after.0);
    assert_eq!(before.1, after.1);
    assert!(before.2 == after.2);
    assert_eq!(sandbox.json_of("strings clean")["duplicates"], 0);
}

fn assert_finds_strings(sandbox: &Sandbox, dump: &str, bytes_each: u64) {
    let worst = &sandbox.json_of(&format!("strings {dump}"))["strings"][0];
    assert!(text(&worst["text"]).starts_with("administrator of everything"), "{worst}");
    assert!((10_000..10_003).contains(&number(&worst["count"])), "{worst}");
    assert_eq!(number(&worst["wasted_bytes"]), (number(&worst["count"]) - 1) * bytes_each);
    assert!(text(&worst["holders"][0]["holder"]).ends_with("Session.role"), "{worst}");

    let found = sandbox.json_of(&format!("strings {dump} --filter ^hunter2(é|€|é€|id9999)$"));
    let texts: Vec<_> = rows(&found["strings"]).map(|row| text(&row["text"])).collect();
    assert!(
        texts.contains(&"hunter2id9999") && texts.iter().any(|text| text.ends_with('€')),
        "{found}"
    );
    let long =
        &sandbox.json_of(&format!("strings {dump} --filter ^(hunter2long){{9}}"))["strings"][0];
    assert_eq!(json!([long["truncated"], long["whole"]]), json!([true, dump.ends_with("hprof")]));
}

fn assert_wastes(sandbox: &Sandbox, dump: &str, [class, field, holder]: [&str; 3]) {
    let report = sandbox.json_of(&format!("report {dump}"));
    let row = rows(&report["collections"]).find(|row| row["class"] == class).unwrap();
    assert!((10_000..11_000).contains(&number(&row[field])), "{row}");
    assert!(text(&row["holders"][0]["holder"]).ends_with(holder), "{row}");
}

fn devtools_total(sandbox: &Sandbox, file: &str) -> Value {
    let oracle = in_repository("oracles/devtools/oracle.mjs");
    let theirs = sandbox.output(sandbox.tool("node24/bin/node").args([&oracle, file]));
    serde_json::from_str::<Value>(&theirs).unwrap()["totals"]["size"].clone()
}

#[test]
#[ignore = "needs Node and DevTools; scripts/test runs it"]
fn real_node_secrets_are_found_and_redacted() {
    for node in nodes([18, 26]) {
        let sandbox = Sandbox::empty();
        sandbox.output(
            sandbox.command(&node).args([&in_repository("workloads/node/secrets.cjs"), "heap"]),
        );
        assert_finds_strings(&sandbox, "heap", 48);
        assert_wastes(&sandbox, "heap", ["Map", "empty", "Session.tags"]);
        assert_wastes(&sandbox, "heap", ["Array", "mostly_empty", "Session.recent"]);
        assert_redacts(&sandbox, "heap", "registry.sessions");
        assert_eq!(
            devtools_total(&sandbox, "clean"),
            sandbox.json_of("histogram heap")["total_bytes"]
        );
    }
}

#[test]
#[ignore = "needs JDK 17 and VisualVM; scripts/test runs it"]
fn real_jdk_secrets_are_found_and_redacted() {
    let sandbox = Sandbox::empty();
    sandbox.output(&mut sandbox.java(17, "-Xmx256m Secrets heap.hprof"));
    assert_finds_strings(&sandbox, "heap.hprof", 24 + 48);
    assert_wastes(&sandbox, "heap.hprof", ["java.util.HashMap", "empty", "Session.tags"]);
    assert_wastes(
        &sandbox,
        "heap.hprof",
        ["java.util.ArrayList", "mostly_empty", "Session.recent"],
    );
    assert_redacts(&sandbox, "heap.hprof", "Secrets.sessions");
    let histogram = |file| visualvm(&sandbox, "Histogram", &[file]);
    assert_eq!(histogram("clean"), histogram("heap.hprof"));
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_secrets_are_found_and_redacted() {
    let (sandbox, source) = (Sandbox::empty(), in_repository("workloads/dart/secrets.dart"));
    sandbox.output(sandbox.tool("dart/bin/dart").args([&source, "heap"]));
    assert_finds_strings(&sandbox, "heap", 48);
    let report = sandbox.json_of("report heap");
    let lists = rows(&report["collections"]).find(|row| row["class"] == "_GrowableList").unwrap();
    assert!((20_000..21_000).contains(&number(&lists["empty"])), "{lists}");
    assert_redacts(&sandbox, "heap", "sessions");
}

#[test]
fn secrets_in_lua_are_found_and_redacted() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = Sandbox::with(include_str!("../../../../workloads/lua/secrets.lua"));
        sandbox.run(&format!("record -o out --dump-format {format} app.lua")).ok();
        let dump = format!("out/app-exit.{format}");
        let found = sandbox.json_of(&format!("strings {dump} --filter é€|^admin"));
        let found: Vec<_> = rows(&found["strings"]).map(|row| number(&row["count"])).collect();
        assert_eq!(found, [10_000, 1, 1]);
        assert_redacts(&sandbox, &dump, "sessions");
        sandbox.run(&format!("redact {dump} --all-keys -o bare")).ok();
        assert!(
            !String::from_utf8_lossy(&fs::read(sandbox.path("bare")).unwrap()).contains("sessions")
        );
    }
}

#[test]
fn lua_dumps_that_list_no_code_are_judged_by_their_constants() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = Sandbox::empty();
        let dump = in_repository(&format!("crates/tenure/tests/recordings/names.{format}.gz"));
        sandbox.write("heap", fs::read(dump).unwrap());
        assert!(sandbox.run("histogram heap --limit 0").stdout.contains("HUNTER2"));
        sandbox.run("redact heap -o clean").ok();
        let clean = String::from_utf8_lossy(&fs::read(sandbox.path("clean")).unwrap()).into_owned();
        assert!(!clean.to_lowercase().contains("hunter2"));
        assert!(["Session", "sessions@names.lua:4"].iter().all(|name| clean.contains(name)));
    }
}

#[test]
#[ignore = "needs Chromium and DevTools; scripts/test runs it"]
fn real_chromium_snapshots_are_redacted() {
    let (sandbox, page) = (Sandbox::empty(), in_repository("workloads/node/chromium-page.mjs"));
    sandbox.output(sandbox.tool("node24/bin/node").args([&page, "heap"]));
    sandbox.run("redact heap -o clean").ok();
    let [heap, clean] =
        ["heap", "clean"].map(|file| fs::read_to_string(sandbox.path(file)).unwrap());
    // The page's code is evaluated from a string.
    for data in ["row99", "Q7 xxx", "\"cases\""] {
        assert!(heap.contains(data) && !clean.contains(data), "{data}");
    }
    assert_eq!(class(&sandbox.json_of("histogram clean"), "Detached <li>")["count"], 100);
    assert_eq!(devtools_total(&sandbox, "clean"), devtools_total(&sandbox, "heap"));
}

#[test]
fn a_copy_is_whole_or_absent_and_never_replaces_its_source() {
    let (sandbox, heap) = (Sandbox::empty(), shop(300));
    sandbox.write("heap", &heap);
    std::os::unix::fs::symlink("heap", sandbox.path("link")).unwrap();
    sandbox.run("redact heap -o link").says(2, "that is the source itself");
    sandbox.run("redact heap -o gone/copy").says(2, "cannot write gone/copy");
    sandbox.write("cut", &heap[..heap.len() - 20]);
    sandbox.run("redact cut -o copy").says(2, "only a whole dump");
    assert_eq!(fs::read_to_string(sandbox.path("heap")).unwrap(), heap);
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 4);

    for packed in ["copy.gz", "copy.zst"] {
        sandbox.run(&format!("redact heap -o {packed}")).ok();
        let plain = sandbox.run(&format!("redact {packed} -o -")).ok().stdout;
        assert!(plain.contains("Array") && !plain.contains("tea"));
        assert!(fs::metadata(sandbox.path(packed)).unwrap().len() < plain.len() as u64 / 2);
    }
}
