//! Every program in `workloads/leaks`, recorded with default options.

use std::fs;
use std::os::unix::fs::symlink;

use regex::Regex;
use serde_json::Value;
use tenure_test_support::*;

fn record(file: &str, options: &str) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with("");
    fs::copy(in_repository(&format!("workloads/leaks/{file}")), sandbox.path(file)).unwrap();
    symlink(tool("leak-cases/node_modules"), sandbox.path("node_modules")).unwrap();
    let ran = match file.split_once('.').unwrap() {
        (_, "lua") => sandbox.watch(options, &["lua", file]),
        (_, "dart") => sandbox.watch(options, &[&tool("dart/bin/dart"), file]),
        (class, "java") => {
            Ran::of(sandbox.command(&tool("jdk17/bin/javac")).arg(file), "").ok();
            sandbox.watch(options, &[&tool("jdk17/bin/java"), class])
        }
        _ => sandbox.watch(options, &[&tool("node24/bin/node"), file]),
    };
    (sandbox, ran.ok())
}

/// A busy machine may allow too few looks for any verdict. A wrong one is never tried again.
fn judge(case: &Value, retries: u32) {
    let (sandbox, ran) = record(case["file"].as_str().unwrap(), "");
    let check = sandbox.run("check out --no-leaks --json");
    let report = &serde_json::from_str::<Value>(&check.stdout).unwrap()["no_leaks"];
    if report["verdict"] == "inconclusive" && retries > 0 {
        return judge(case, retries - 1);
    }
    let context = format!("{case}\n{}\n{report}", ran.stderr);
    let Some(holder) = case["holder"].as_str() else {
        let is_cleared = ran.stderr.contains("Steady") && rows(&report["leaks"]).count() == 0;
        return assert!(check.status == 0 && is_cleared, "{context}");
    };
    assert!(check.status == 1 && report["verdict"] == "growing", "{context}");
    let (leak, holder) = (&report["leaks"][0], Regex::new(holder).unwrap());
    let mut names = rows(&leak["steps"]).flat_map(|step| [&step["edge"], &step["class"]]);
    assert!(names.any(|name| holder.is_match(name.as_str().unwrap())), "{context}");
    let expected = case["megabytes"].as_f64().unwrap() * 1e6;
    assert_within(25, leak["retained"].as_u64().unwrap(), expected as u64);
    let is_outside = ran.stderr.contains("Growing outside the heap");
    assert_eq!(is_outside, case["outside"] == true, "{context}");
    assert!(case["named"].is_null() || case["named"] == leak["holder"], "{context}");
    let first_word = leak["holder"].as_str().unwrap().split(' ').next().unwrap();
    assert!(ran.stderr.contains(first_word), "{context}");
}

fn judge_all(extension: &str) {
    let cases = fs::read_to_string(in_repository("workloads/leaks/cases.json")).unwrap();
    let cases: Value = serde_json::from_str(&cases).unwrap();
    let ours = || rows(&cases).filter(|case| case["file"].as_str().unwrap().ends_with(extension));
    let healthy = ours().filter(|case| case["holder"].is_null()).count();
    assert!(healthy >= 2 && ours().count() - healthy >= 3);
    ours().for_each(|case| judge(case, 3));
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
    let (sandbox, _) = record("outbox.dart", "--trace-class Message");
    let leak = &sandbox.json("leaks")["leaks"][0];
    assert_eq!(leak["allocated_at"]["function"], "post", "{leak}");
    assert_within(25, leak["retained"].as_u64().unwrap(), 20_000_000);
}

#[test]
#[ignore = "needs dkjson"]
fn leak_cases_on_lua() {
    judge_all("lua");
}

#[test]
#[ignore = "needs Node"]
fn leak_cases_in_a_suspended_function_are_not_blamed_on_what_it_awaits() {
    let sandbox = Sandbox::with("");
    sandbox.write(
        "app.cjs",
        "async function main() {
           const seen = new Map();
           for (let id = 0; id < 20000; id++) seen.set(id, { id, rows: Array(60).fill(id) });
           setImmediate(() => require('v8').writeHeapSnapshot('app.heapsnapshot'));
           await new Promise((done) => setTimeout(done, 300));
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
