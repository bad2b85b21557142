use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenure_test_support::*;

const NODES: [u32; 2] = [18, 24];

fn zoo(node: &str, mode: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.output(sandbox.command(node).args([&in_repository("workloads/node/zoo.cjs"), mode]));
    sandbox
}

fn assert_equals_devtools(sandbox: &Sandbox, file: &str) {
    let oracle = in_repository("oracles/devtools/oracle.mjs");
    let theirs = sandbox.output(sandbox.command(&node(24)).args([&oracle, "--nodes", file]));
    // A name can hold a lone surrogate, which we show as U+FFFD.
    let lone = regex::Regex::new(r"\\ud[89a-f][0-9a-f]{2}").unwrap();
    let theirs: Value = serde_json::from_str(&lone.replace_all(&theirs, "\u{fffd}")).unwrap();

    let top = sandbox.json_of(&format!("top {file}"));
    let ours: BTreeMap<_, _> = rows(&top["objects"]).map(|row| (text(&row["id"]), row)).collect();
    let root = &theirs["nodes"][0][0];
    assert!(ours.len() > 1000);
    assert_eq!(ours.len(), rows(&theirs["nodes"]).count() - 1);
    for node in rows(&theirs["nodes"]).skip(1) {
        let row = ours[&*format!("@{}", node[0])];
        let dominator = json!((node[3] != *root).then(|| format!("@{}", node[3])));
        assert_eq!(
            [&row["bytes"], &row["retained"], &row["dominator"]],
            [&node[1], &node[2], &dominator],
            "{row}"
        );
    }

    let histogram = sandbox.json_of(&format!("histogram {file} --retained"));
    let table = |report: &Value, fields: [&str; 4]| {
        let mut table: Vec<_> = rows(&report["classes"])
            .map(|row| fields.map(|field| row[field].to_string()))
            .collect();
        table.sort();
        table
    };
    let expected = table(&theirs, ["name", "count", "selfSize", "retainedSize"]);
    assert_eq!(table(&histogram, ["name", "count", "bytes", "retained"]), expected);
    assert_eq!(histogram["total_bytes"], theirs["totals"]["size"]);
    assert_eq!(
        histogram["reach"].as_object().unwrap().values().map(number).sum::<u64>(),
        histogram["total_bytes"]
    );
}

#[test]
#[ignore = "needs Node and DevTools; scripts/test runs it"]
fn real_node_snapshots_equal_devtools() {
    for node in nodes(NODES) {
        assert_equals_devtools(&zoo(&node, "snapshots"), "second.heapsnapshot");
    }
    // A timeline's rows have a field more. The oracle cannot load its stacks, so it is told of none.
    let sandbox = zoo(&node(24), "timeline");
    let file = std::fs::read_to_string(sandbox.path("zoo.heaptimeline")).unwrap();
    sandbox.write("zoo.heaptimeline", file.replacen("trace_function_count", "unknown", 1));
    assert_equals_devtools(&sandbox, "zoo.heaptimeline");
}

#[test]
#[ignore = "needs Chromium and DevTools; scripts/test runs it"]
fn real_chromium_snapshots_equal_devtools() {
    let sandbox = Sandbox::empty();
    sandbox.output(
        sandbox
            .command(&node(24))
            .args([&in_repository("workloads/node/chromium-page.mjs"), "page"]),
    );
    assert_equals_devtools(&sandbox, "page");
    assert_eq!(class(&sandbox.json_of("histogram page"), "Detached <li>")["count"], 100);

    // A hundred arrays of 10,000 slots, of 4 bytes each, hold one object each.
    let report = sandbox.json_of("report page");
    let arrays = rows(&report["collections"]).find(|row| row["class"] == "Array").unwrap();
    assert_within(1, number(&arrays["wasted_bytes"]), 4_000_000);
    assert!(number(&arrays["empty"]) >= 100, "{arrays}");
}

#[test]
#[ignore = "needs Bun and DevTools; scripts/test runs it"]
fn real_bun_snapshots_equal_devtools() {
    let sandbox = Sandbox::empty();
    let program = "class Żółw {}; globalThis.kept = Array.from({ length: 1000 }, () => new Żółw());
        require('fs').writeFileSync('heap', Bun.generateHeapSnapshot('v8'))";
    let os = std::env::consts::OS.replace("macos", "darwin");
    let package = format!("bun-{os}-{}", std::env::consts::ARCH.replace("x86_64", "x64"));
    sandbox.output(
        sandbox.tool(&format!("bun/node_modules/@oven/{package}/bin/bun")).args(["-e", program]),
    );
    assert_equals_devtools(&sandbox, "heap");
    let paths = sandbox.json_of("path heap --class Żółw");
    assert_eq!(paths["paths"][0]["count"], 1000);
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_leaks_are_found_and_compared() {
    for node in nodes(NODES) {
        let sandbox = zoo(&node, "snapshots");
        let holder = &sandbox.json_of("report second.heapsnapshot")["holders"][0];
        assert_eq!(
            (text(&holder["class"]), &edges(holder)[1..]),
            ("Map", &["zoo", "sessions"][..])
        );

        let path = &sandbox.json_of("path second.heapsnapshot --class Account")["paths"][0];
        assert_eq!(
            (number(&path["count"]), &edges(path)[1..]),
            (800, &["zoo", "sessions", "table", "[]"][..])
        );
        let path = &sandbox.json_of("path second.heapsnapshot --class Link")["paths"][0];
        assert_eq!((number(&path["count"]), text(&path["steps"][2]["linked_by"])), (500, "next"));
        assert!(
            sandbox.run("path second.heapsnapshot --class Job").stdout.contains("[4000000000]")
        );

        let strings = sandbox.run(r"top second.heapsnapshot --limit 0 --filter string").ok().stdout;
        assert!(!strings.contains('\x1b'));

        let diff = sandbox.json_of("diff first.heapsnapshot second.heapsnapshot");
        let change = |name| {
            ["count_delta", "added", "removed"].map(|field| class(&diff, name)[field].clone())
        };
        assert_eq!(
            json!([diff["matched_by"], change("Account"), change("Job")]),
            json!(["id", [400, 400, 0], [0, 70, 70]])
        );
        let diff = sandbox.json_of("diff second.heapsnapshot renumbered.heapsnapshot");
        let session = class(&diff, "Account");
        assert_eq!(
            json!([diff["unstable_ids"], session["count_delta"], session["added"]]),
            json!([true, 400, null])
        );
    }
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_sizes_pass_32_bits() {
    let holder = &zoo(&node(24), "huge").json_of("report huge.heapsnapshot")["holders"][0];
    assert_eq!(holder["bytes"], 5_u64 << 30);
    assert!(edges(holder).contains(&"huge"));
}

/// How V8 shares bytes between a function and its caller depends on what it has inlined by then.
fn own_sites(allocs: &Value) -> impl Iterator<Item = &Value> + Clone {
    let sites = allocs["sites"].as_array().unwrap().iter();
    sites.filter(|site| site["file"].as_str().is_some_and(|file| file.ends_with("zoo.cjs")))
}

/// The sum of one number of each record in a trace tree.
fn traced(records: &Value, field: usize) -> u64 {
    let records = records.as_array().unwrap().chunks(5);
    records.map(|record| number(&record[field]) + traced(&record[4], field)).sum()
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_timelines_give_survivors_and_stacks() {
    for node in nodes(NODES) {
        let sandbox = zoo(&node, "timeline");
        // Each account has a date. A filter on "Account" would match the constructor as a site too.
        let timeline = sandbox.json_of("timeline zoo.heaptimeline --filter ^Date$");
        let born: Vec<_> = rows(&timeline["intervals"])
            .skip(1)
            .map(|row| number(&row["live_count"]))
            .filter(|&n| n > 0)
            .collect();
        assert_eq!(born, [100, 300]);

        let file = std::fs::read_to_string(sandbox.path("zoo.heaptimeline")).unwrap();
        let file = format!(
            "{}}}",
            file[..file.rfind("\"strings\":[").unwrap()].trim_end().trim_end_matches(',')
        );
        let file: Value = serde_json::from_str(&file).unwrap();
        let width = rows(&file["snapshot"]["meta"]["node_fields"]).count();
        let nodes = file["nodes"].as_array().unwrap().chunks(width);
        let objects = nodes.clone().filter(|node| number(&node[2]) % 2 == 1);
        let timeline = sandbox.json_of("timeline zoo.heaptimeline");
        assert_eq!(
            sum(rows(&timeline["intervals"]), "live_bytes"),
            objects.map(|node| number(&node[3])).sum::<u64>()
        );

        let allocs = sandbox.json_of("allocs zoo.heaptimeline");
        let (own, total) = (own_sites(&allocs), &allocs["total"]);
        let (all, live) = (sum(own.clone(), "bytes"), sum(own.clone(), "live_bytes"));
        // V8 loses the stacks of a few survivors, so the file says how much there is to find.
        let with_stack: u64 = nodes.filter(|node| node[5] != 0).map(|node| number(&node[3])).sum();
        assert_eq!(total["live_bytes"], with_stack);
        assert!(live * 10 > with_stack * 9 && all - live > 600 * 2000 * 8, "{all} {live}");
        let churn = own.clone().find(|site| site["function"] == "churn").unwrap();
        assert!(
            churn["line"] == 39 && number(&churn["live_bytes"]) * 100 < number(&churn["bytes"]),
            "{churn}"
        );
        // An object can grow after it is allocated, and then counts at its last size.
        let in_file = traced(&file["trace_tree"], 3);
        assert!(number(&total["bytes"]).abs_diff(in_file) < in_file / 200, "{total} {in_file}");
    }
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_profiles_give_bytes_by_site() {
    fn own_bytes(call: &Value) -> u64 {
        number(&call["selfSize"]) + rows(&call["children"]).map(own_bytes).sum::<u64>()
    }
    let sandbox = zoo(&node(24), "profile");
    let file: Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("zoo.heapprofile")).unwrap()).unwrap();
    let allocs = sandbox.json_of("allocs zoo.heapprofile");
    assert_eq!(sum(rows(&allocs["sites"]), "bytes"), own_bytes(&file["head"]));
    // There are 2,000 accounts of 8 kB.
    assert!((14_000_000..20_000_000).contains(&sum(own_sites(&allocs), "bytes")), "{allocs}");
    let first = &allocs["sites"][0];
    assert_eq!(json!([allocs["coverage"], first["count"]]), json!(["sampled", null]));
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_collections_of_small_integers_are_not_called_waste() {
    let script = "globalThis.kept = Array.from({ length: 5000 }, (_, n) => ({
            map: new Map([[n, 1]]), set: new Set([n, -1]), none: [],
            mixed: Array.from({ length: 40 }, (_, at) => at || {}) }));
        require('v8').writeHeapSnapshot('heap');";
    for node in nodes([18, 26]) {
        let sandbox = Sandbox::empty();
        sandbox.output(sandbox.command(&node).args(["-e", script]));
        let report = sandbox.json_of("report heap");
        let row = |name| rows(&report["collections"]).find(|row| row["class"] == name).unwrap();
        let proven =
            |name| number(&row(name)["wasted_bytes"]) - number(&row(name)["unproven_bytes"]);
        assert_eq!(["Map", "Set"].map(proven), [0, 0]);
        let arrays = row("Array");
        assert_eq!(["empty", "unproven"].map(|field| number(&arrays[field]) / 1000), [5, 5]);
        assert_eq!(proven("Array"), 32 * number(&arrays["empty"]));
        assert!(sandbox.run("report heap").ok().stdout.contains("unused or holds small integers"));
    }
}
