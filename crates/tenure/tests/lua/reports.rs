//! What the reports say about programs whose answers are known.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use tenure_test_support::*;

#[test]
fn the_example_ends_with_one_screen_that_names_the_leaking_line() {
    let sandbox = Sandbox::with(&fs::read_to_string(in_repository("examples/leaky.lua")).unwrap());
    let ran = sandbox.run("record -o out app.lua").ok();
    assert_eq!(ran.stdout, "served 100000 requests\n");
    let lines: Vec<_> = ran.stderr.trim().lines().collect();
    assert!(lines[1].starts_with("Growing, a likely leak"), "{ran:?}");
    let words = ran.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("25,000 Session objects (4.59 MB) are kept by sessions and"), "{words}");
    assert!(words.contains("a second; allocated at app.lua:9 in open_session"), "{words}");
    assert!(lines.len() <= 24 && lines.iter().all(|line| line.chars().count() <= 80), "{ran:?}");
    assert!(sandbox.run("out").ok().stdout.contains(lines[1]));
}

/// Line 3's table is last reachable at the birth of the third table after it, and line 4's pair at
/// the birth of the fifth after the first of them.
const KNOWN: &str = "local function pad(n) for _ = 1, n do local _ = {} end end
for _ = 1, 100 do
  local single = {} pad(3) single = nil
  local a = {} a.b = { a } pad(4) a = nil
end";

#[test]
fn lifetimes_count_allocations_until_the_last_reference_goes() {
    let report = Sandbox::recorded(KNOWN).json("lifetimes");
    assert_eq!((&report["timing"], &report["clock"]), (&json!("exact"), &json!("ticks")));
    let at = |line: u32| {
        let site = rows(&report["sites"]).find(|site| site["line"] == line).unwrap();
        ["died", "alive", "median_low", "median_high", "max"].map(|field| number(&site[field]))
    };
    assert_eq!([at(3), at(4)], [[100, 0, 3, 3, 3], [200, 0, 4, 4, 5]]);
}

#[test]
fn the_export_has_every_object_and_agrees_with_the_reports() {
    let sandbox = Sandbox::recorded(KNOWN);
    sandbox.run("export out --to csv -o objects.csv").ok();
    let mut csv = csv::Reader::from_path(sandbox.path("objects.csv")).unwrap();
    assert_eq!(
        csv.headers().unwrap().iter().collect::<Vec<_>>().join(","),
        "id,class,bytes,function,file,line,born,died,freed"
    );
    type Row = (u64, String, u64, String, String, Option<u32>, u64, Option<u64>, Option<u64>);
    let mut objects: Vec<Row> = csv.deserialize().map(Result::unwrap).collect();
    objects.sort();
    assert!(objects.iter().zip(1..).all(|(row, id)| (row.0, row.6) == (id, id)));
    assert!(objects.iter().all(|row| row.7.is_some() == row.8.is_some() && row.7 <= row.8));

    let singles: Vec<_> = objects.iter().filter(|row| row.1 == "single@app.lua:3").collect();
    assert!(singles.len() == 100 && singles.iter().all(|row| row.7 == Some(row.6 + 3)));

    let alive = || objects.iter().filter(|row| row.7.is_none());
    let (live_count, live_bytes) = (alive().count() as u64, alive().map(|row| row.2).sum::<u64>());
    let bytes: u64 = objects.iter().map(|row| row.2).sum();
    let total = json!({ "count": objects.len(), "bytes": bytes, "live_count": live_count, "live_bytes": live_bytes });
    let (allocs, timeline) = (sandbox.json("allocs"), sandbox.json("timeline"));
    assert_eq!(allocs["total"], total);
    assert_eq!(
        (sum(rows(&allocs["sites"]), "bytes"), &allocs["tree"]["bytes"]),
        (bytes, &json!(bytes))
    );
    assert_eq!(sum(rows(&timeline["intervals"]), "live_bytes"), live_bytes);
    assert_eq!(sum(rows(&sandbox.json("timeline --filter pad@")["intervals"]), "live_count"), 1);
}

#[test]
fn a_census_adds_up_to_the_count_that_lua_gives() {
    let sandbox = Sandbox::with(
        "local function deep(n) if n > 0 then deep(n - 1) else coroutine.yield() end end
        local co, big = coroutine.create(deep), {}
        coroutine.resume(co, 70000)
        for i = 1, 5000 do big[i], big['k' .. i] = i, i end
        for _ = 1, 12 do collectgarbage() end
        io.write(collectgarbage('count') * 1024 // 1 | 0)",
    );
    let counted: u64 = sandbox.run("record -o out app.lua").ok().stdout.parse().unwrap();
    let report = sandbox.json("histogram");
    assert_eq!(
        (sum(rows(&report["classes"]), "last_bytes"), &report["last_bytes"]),
        (counted, &json!(counted))
    );
    assert!(number(&report["samples"]) >= 13);
}

#[test]
fn the_stats_stream_ends_where_the_timeline_does() {
    let sandbox =
        Sandbox::with("kept = {} for i = 1, 300000 do kept[i % 3 == 0 and i or 0] = {} end");
    sandbox.run("record -o out --stats-stream stats.jsonl app.lua").ok();
    let mut latest = BTreeMap::new();
    for line in fs::read_to_string(sandbox.path("stats.jsonl")).unwrap().lines() {
        for update in rows(&serde_json::from_str::<Value>(line).unwrap()["updates"]) {
            let figures = (update["count"].clone(), update["bytes"].clone());
            let before = latest.insert(number(&update["interval"]), figures.clone());
            assert_ne!(before, Some(figures));
        }
    }
    assert!(latest.len() > 1);
    for (interval, row) in (0..).zip(rows(&sandbox.json("timeline")["intervals"])) {
        let streamed = latest.remove(&interval).unwrap_or((json!(0), json!(0)));
        assert_eq!(streamed, (row["live_count"].clone(), row["live_bytes"].clone()));
    }
    assert!(latest.is_empty());
}

const CLASSIC: &str = "local Point = {}
local function make(n) if n > 0 then return { make(n - 1) } end return setmetatable({}, Point) end
local function main() return { make(2), make(0), ('x'):rep(100) } end
kept = main()";

#[test]
fn the_classic_layouts_are_those_of_the_dart_vm_and_v8() {
    let sandbox = Sandbox::recorded(CLASSIC);
    insta::assert_snapshot!(sandbox.run("histogram out --classic --filter ^(Point|upvalue)$").ok().stdout, @r"
    Printing Object Histogram
    ____bytes___count_description____________
          120       3 `upvalue`
          112       2 Point, library 'app.lua'
    ");
    // The root's row counts the start-up, which depends on the length of the paths involved.
    let tree = sandbox.run("allocs out --classic").ok().stdout;
    let lines: Vec<_> = tree.lines().collect();
    assert!(lines[2].ends_with("  <unknown function> #1"));
    insta::assert_snapshot!([&lines[..2], &lines[3..]].concat().join("\n"), @r"
    [AllocationTraceTree:]
    Total size | Allocation count | Function id | id
           232          5   main chunk #2
           104          1     main #3
           256          4       make #4
           125          1       string.rep #5
    ");
}

#[test]
fn a_deep_recursion_is_one_node_of_the_tree() {
    let sandbox = Sandbox::with("");
    Ran::of(
        sandbox.tenure("record -o out").args([&in_repository("workloads/lua/deep.lua"), "10"]),
        "",
    )
    .ok();
    let tree = sandbox.json("allocs --sort count")["tree"].take();
    let down = &tree["children"][0]["children"][0];
    let figures = ["function", "recursive", "count", "children"].map(|field| down[field].clone());
    assert_eq!(figures, [json!("down"), json!(true), json!(1001), json!([])]);
}
