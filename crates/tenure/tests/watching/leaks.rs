//! Every program in `workloads/leaks`, against the verdict and holder that it is known to have.

use std::fs;
use std::os::unix::fs::symlink;

use regex::Regex;
use serde_json::Value;
use tenure_test_support::*;

/// For a run that is only wanted for its dump.
const DUMP_ONLY: &str = "--quiet --pause-budget 0 --dump-on exit";

fn record(sandbox: &Sandbox, file: &str, options: &str) -> Ran {
    fs::copy(in_repository(&format!("workloads/leaks/{file}")), sandbox.path(file)).unwrap();
    symlink(tool("leak-cases/node_modules"), sandbox.path("node_modules")).unwrap();
    let ran = match file.split_once('.').unwrap() {
        (_, "lua") => sandbox.watch(options, &["lua", file]),
        (_, "dart") => sandbox.watch(options, &[&tool("dart/bin/dart"), file]),
        (class, "java") => sandbox.watch(options, &java(17, class)),
        _ => sandbox.watch(options, &[&node(24), file]),
    };
    ran.ok()
}

/// Leaves a case's recording and dumps in `out`, and returns the report that a person reads.
fn prepare(sandbox: &Sandbox, case: &Value) -> String {
    let file = text(&case["file"]);
    if file.ends_with(".lua") {
        // Its verdict goes by births and not by time, so every run has the same.
        return record(sandbox, file, "").stderr;
    } else if case["live"] == true {
        // The one case of its runtime that is judged end to end. Each dump measures the heap,
        // and the program stands still for it, so even a busy machine gives several measurements.
        return record(sandbox, file, "--dump-on every:600ms,exit --stable-ids").stderr;
    } else if !case["holder"].is_null() {
        record(sandbox, file, DUMP_ONLY);
    }
    sandbox.use_stored_recording(file.split_once('.').unwrap().0);
    sandbox.run("report out").ok().stdout
}

fn judge(case: &Value) {
    let sandbox = Sandbox::empty();
    let said = prepare(&sandbox, case);
    let check = sandbox.run("check out --no-leaks --json");
    let report = &serde_json::from_str::<Value>(&check.stdout).unwrap()["no_leaks"];
    let context = format!("{case}\n{said}\n{report}");
    let Some(holder) = case["holder"].as_str() else {
        let is_cleared = said.contains("Steady") && rows(&report["leaks"]).count() == 0;
        return assert!(check.status == 0 && is_cleared, "{context}");
    };
    assert!(check.status == 1 && report["verdict"] == "growing", "{context}");
    let (leak, holder) = (&report["leaks"][0], Regex::new(holder).unwrap());
    let mut names = rows(&leak["steps"]).flat_map(|step| [&step["edge"], &step["class"]]);
    assert!(names.any(|name| holder.is_match(text(name))), "{context}");
    let expected = case["megabytes"].as_f64().unwrap() * 1e6;
    assert_within(25, number(&leak["retained"]), expected as u64);
    assert_eq!(said.contains("Growing outside the heap"), case["outside"] == true, "{context}");
    assert!(case["named"].is_null() || case["named"] == leak["holder"], "{context}");
    assert!(said.contains(text(&leak["holder"]).split(' ').next().unwrap()), "{context}");
}

fn judge_all(extension: &str) {
    let cases = fs::read_to_string(in_repository("workloads/leaks/cases.json")).unwrap();
    let cases: Value = serde_json::from_str(&cases).unwrap();
    let ours = || rows(&cases).filter(|case| case["file"].as_str().unwrap().ends_with(extension));
    let healthy = ours().filter(|case| case["holder"].is_null()).count();
    assert!(healthy >= 2 && ours().count() - healthy >= 3);
    ours().for_each(judge);
}

#[test]
#[ignore = "needs Node and npm packages"]
fn leak_cases_on_node() {
    judge_all("js");
}

#[test]
#[ignore = "needs a JDK"]
fn leak_cases_on_the_jvm() {
    judge_all("java");
}

#[test]
#[ignore = "needs Dart"]
fn leak_cases_on_dart() {
    judge_all("dart");
}

#[test]
#[ignore = "needs Dart"]
fn leak_cases_on_dart_have_the_site_of_a_traced_class() {
    let sandbox = Sandbox::empty();
    record(&sandbox, "outbox.dart", DUMP_ONLY);
    sandbox.use_stored_recording("outbox-traced");
    let leak = &sandbox.json("leaks")["leaks"][0];
    assert_eq!(leak["allocated_at"]["function"], "post", "{leak}");
    assert_within(25, number(&leak["retained"]), 20_000_000);
}

#[test]
#[ignore = "needs dkjson"]
fn leak_cases_on_lua() {
    judge_all("lua");
}

#[test]
#[ignore = "needs Node"]
fn leak_cases_in_a_suspended_function_are_not_blamed_on_what_it_awaits() {
    let sandbox = Sandbox::with_file(
        "app.cjs",
        "async function main() {
           const seen = new Map();
           for (let id = 0; id < 20000; id++) seen.set(id, { id, rows: Array(60).fill(id) });
           setImmediate(() => { require('v8').writeHeapSnapshot('app.heapsnapshot'); process.exit(); });
           await new Promise((done) => setTimeout(done, 1e9));
           console.log(seen.size);
         }
         main();",
    );
    Ran::of(sandbox.command(&tool("node24/bin/node")).arg("app.cjs"), "").ok();
    let leak = &sandbox.json_of("leaks app.heapsnapshot")["leaks"][0];
    let cut = rows(&leak["steps"]).find(|step| step["cut"] == true).unwrap();
    assert_eq!((&leak["holder"], &cut["class"]), (&"a local of main".into(), &"Map".into()));
    assert!(leak["suspect"].is_null(), "{leak}");
}
