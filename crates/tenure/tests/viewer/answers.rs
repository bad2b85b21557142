//! The viewer's answers, against sums over every object.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tenure_test_support::*;

fn column(list: &Value, field: &str) -> Vec<Value> {
    rows(list).map(|row| row[field].clone()).collect()
}

#[test]
fn a_comparison_leads_to_the_new_objects_of_a_class() {
    let sandbox = Sandbox::with(
        r#"collectgarbage("stop")
           local Order = { __name = "Order" }
           early, late = {}, {}
           for n = 1, 30 do early[n] = setmetatable({}, Order) end
           collectgarbage()
           for n = 1, 20 do late[n] = setmetatable({}, Order) end"#,
    );
    sandbox.run("record -o out --dump-on gc,exit app.lua").ok();
    let served = sandbox.view("out");
    let last = rows(&served.ask("sources")["sources"]).count() - 1;
    let pair = format!("source={last}&old={}", last - 1);
    assert_eq!(served.ask(&format!("diff?{pair}&filter=^Order$"))["classes"][0]["added"], 20);
    assert_eq!(rows(&served.ask(&format!("top?{pair}&class=Order"))["objects"]).count(), 20);
    let paths = &served.ask(&format!("path?{pair}&class=Order"))["paths"];
    assert_eq!(column(paths, "count"), [20]);
    assert!(column(&paths[0]["steps"], "edge").contains(&json!("late")));

    // The same under an object that is old itself, in every view and in text.
    let early = served.ask(&format!("path?source={last}&class=Order"))["paths"][0]["steps"].take();
    let early = text(&rows(&early).find(|step| step["edge"] == "early").unwrap()["id"]);
    for view in ["list", "children", "tree"] {
        assert_eq!(served.ask(&format!("top?{pair}&id={early}&view={view}"))["objects"], json!([]));
    }
    assert_eq!(served.ask(&format!("treemap?{pair}&id={early}"))["tiles"], json!([]));
    let old = text(&served.ask("sources")["sources"][last - 1]["name"]).to_owned();
    let said = sandbox.run(&format!("histogram out/app-exit.heapsnapshot --old out/{old}")).ok();
    let has = |words: &[&str]| {
        said.stdout.lines().any(|line| words.iter().all(|word| line.contains(word)))
    };
    assert!(
        has(&["not in", &old]) && has(&["Retained", "Class"]) && has(&[" 20 ", "Order"]),
        "{said:?}"
    );
    let swapped = format!("histogram out/{old} --old out/app-exit.heapsnapshot");
    sandbox.run(&swapped).says(0, "was not taken before");
    served.refuses(&format!("top?{pair}&born=0-9"), 400, "cannot be used with");
}

#[test]
fn only_dumps_that_came_alone_are_judged_together() {
    let sandbox = Sandbox::leaky("--dump-on start,exit --dump-format hprof");
    let (start, exit) = ("out/app-start.hprof", "out/app-exit.hprof");
    let served = sandbox.view(&format!("{start} out {exit}"));
    let evidence = [3, 4].map(|at| served.ask(&format!("leaks?source={at}"))["evidence"].clone());
    assert_eq!(evidence, ["dump", "dumps"]);
    assert_eq!(served.ask("diff?source=4&old=0"), sandbox.json_of(&format!("diff {start} {exit}")));

    for route in ["timeline", "allocs", "lifetimes"] {
        served.refuses(&format!("{route}?source=0"), 422, r#""lacking":true"#);
    }
    served.refuses("top?source=4&old=0", 422, "lasting ids");
    let without_dumps = Sandbox::leaky("--dump-on none");
    without_dumps.view("out").refuses("top", 422, r#"recording has none","lacking":false"#);
}

#[test]
fn pages_add_up_to_the_whole_in_every_order() {
    let sandbox = Sandbox::leaky("--dump-on exit");
    let (served, all) = (sandbox.view("out"), sandbox.json("top"));
    let holder =
        rows(&all["objects"]).find(|row| row["class"] == "Session").unwrap()["dominator"].clone();
    let children =
        json!(rows(&all["objects"]).filter(|row| row["dominator"] == holder).collect::<Vec<_>>());
    let (count, holder) = (rows(&children).count(), holder.as_str().unwrap());
    let paged = |question: &str, list: &str| {
        let pages = (0..count + 700)
            .step_by(700)
            .map(|at| served.ask(&format!("{question}&source=1&limit=700&offset={at}")));
        json!(pages.flat_map(|page| page[list].as_array().unwrap().clone()).collect::<Vec<_>>())
    };
    assert!(count >= 3000);
    assert_eq!(
        column(&paged(&format!("top?id={holder}"), "objects"), "id"),
        column(&children, "id")
    );
    let inspected = sandbox.json_of(&format!("inspect out {holder}"));
    assert_eq!(
        column(&paged(&format!("inspect?id={holder}"), "references"), "id"),
        column(&inspected["references"], "id")
    );

    let metatable =
        served.ask(&format!("inspect?source=1&id={}", children[0]["id"].as_str().unwrap()));
    let metatable = rows(&metatable["references"]).find(|row| row["edge"] == "metatable").unwrap();
    let referrers =
        paged(&format!("inspect?id={}", metatable["id"].as_str().unwrap()), "referrers");
    let ids = |list: &Value| -> BTreeSet<_> {
        let sessions = rows(list).filter(|row| row["class"] == "Session");
        sessions.map(|row| row["id"].to_string()).collect()
    };
    assert_eq!(ids(&referrers), ids(&children));
    assert!(rows(&referrers).map(|row| number(&row["retained"])).is_sorted_by(|a, b| a >= b));

    let classes = sandbox.json("histogram --retained");
    for field in ["count", "bytes", "retained"] {
        let mut expected: Vec<_> = column(&classes["classes"], field).iter().map(number).collect();
        expected.sort_unstable();
        let found = paged(&format!("histogram?sort={field}&reverse=true"), "classes");
        assert_eq!(json!(column(&found, field)), json!(expected));
    }
    let means = column(&sandbox.json("histogram --sort count --offset 1")["classes"], "count");
    let mut expected = column(&sandbox.json("histogram")["classes"], "count");
    expected.sort_by(|a, b| b.as_f64().partial_cmp(&a.as_f64()).unwrap());
    assert_eq!(means, expected[1..]);
    let names = column(&paged("top?id=@3&sort=name", "objects"), "class");
    assert!(names.len() > 9 && names.iter().map(Value::as_str).is_sorted());

    let map = served.ask(&format!("treemap?source=1&id={holder}"));
    assert_eq!(sum(rows(&map["tiles"]), "retained"), sum(rows(&children), "retained"));
    assert_eq!(
        (&map["tiles"][0]["class"], &map["tiles"][0]["count"]),
        (&json!("Session"), &json!(3000))
    );
}

#[test]
fn ranges_of_births_share_out_the_objects_as_the_timeline_does() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = Sandbox::leaky(&format!("--dump-on exit --dump-format {format}"));
        let served = sandbox.view("out");
        let timeline = served.ask("timeline");
        // The last interval with survivors, so that neither side is empty.
        let last =
            rows(&timeline["intervals"]).filter(|one| one["live_count"] != 0).last().unwrap();
        let (split, mut allocated, mut sessions) = (number(&last["start_ms"]), 0, 0);
        let mut strings = Vec::new();
        for range in [0..split, split..1 << 40] {
            let born = format!("born={}-{}", range.start, range.end);
            let within = || {
                rows(&timeline["intervals"]).filter(|one| range.contains(&number(&one["start_ms"])))
            };
            let allocs = served.ask(&format!("allocs?{born}"));
            assert_eq!(allocs["total"]["live_bytes"], sum(within(), "live_bytes"));
            assert_eq!(
                served.ask(&format!("lifetimes?{born}"))["total"]["alive"],
                sum(within(), "live_count")
            );
            allocated += number(&allocs["total"]["count"]);

            let dumped = served.ask(&format!("histogram?source=1&filter=^Session$&{born}"));
            let dumped = sum(rows(&dumped["classes"]), "count");
            let recorded = served.ask(&format!("lifetimes?{born}"));
            let recorded =
                sum(rows(&recorded["classes"]).filter(|one| one["name"] == "Session"), "alive");
            assert_eq!(dumped, recorded);
            sessions += dumped;
            strings
                .push(number(&served.ask(&format!("strings?source=1&filter=.&{born}"))["count"]));
        }
        assert_eq!(served.ask("strings?source=1&filter=.")["count"], strings[0] + strings[1]);
        assert_eq!(
            (json!(allocated), sessions),
            (sandbox.json("allocs")["total"]["count"].clone(), 3000)
        );
    }
}

#[test]
fn the_density_counts_every_object_in_its_cell() {
    let sandbox = Sandbox::leaky("--dump-on none");
    let served = sandbox.view("out");
    let exported = sandbox.run("export out --to csv").ok().stdout;
    for (filter, line) in [("", None), ("filter=lua:4$", Some("4"))] {
        let density = &served.ask(&format!("lifetimes?{filter}"))["density"];
        let step = number(&density["step"]);
        let mut grids = BTreeMap::<&str, BTreeMap<[u64; 2], [u64; 2]>>::new();
        for row in csv::Reader::from_reader(exported.as_bytes()).records().flatten() {
            let [bytes, born, died] = [2, 6, 7].map(|at| row[at].parse::<u64>().ok());
            let born = born.unwrap();
            let cells = match died {
                _ if line.is_some_and(|line| line != &row[5]) => vec![],
                None => vec![("alive", 0)],
                Some(died) => vec![
                    ("deaths", died / step),
                    ("lifetimes", u128::from(died - born + 1).pow(4).ilog2().into()),
                ],
            };
            for (grid, row) in cells {
                let cell = grids.entry(grid).or_default().entry([born / step, row]).or_default();
                *cell = [cell[0] + 1, cell[1] + bytes.unwrap()];
            }
        }
        assert!(step > 1 && grids.len() == 3);
        for (name, grid) in grids {
            let cells: Vec<_> =
                grid.into_iter().map(|(at, totals)| [at, totals].concat()).collect();
            assert_eq!(density[name], json!(cells), "{name}");
        }
    }
}

#[test]
fn the_timeline_marks_every_collection_and_stacks_up_to_the_heap() {
    // With the collector stopped there are too few censuses, so classes come from the objects.
    let stopped = Sandbox::with(&format!("collectgarbage('stop') {LEAKY}"));
    stopped.run("record -o out --dump-on exit app.lua").ok();
    let busy = Sandbox::with("for _ = 1, 1100 do collectgarbage() local _ = {} end");
    busy.run("record -o out --dump-on exit app.lua").ok();
    for (sandbox, basis) in [(stopped, "objects"), (busy, "censuses")] {
        let timeline = sandbox.view("out").ask("timeline");
        let (about, by_class) = (&timeline["recording"], &timeline["by_class"]);
        assert_eq!(by_class["basis"], basis);
        for kind in ["minor", "major"] {
            assert_eq!(
                sum(rows(&timeline["collections"]), kind),
                about[format!("{kind}_collections")]
            );
        }
        assert!(rows(&timeline["collections"]).count() <= 1024);
        assert_eq!(timeline["dumps"][0]["name"], "app-exit.heapsnapshot");

        let times: Vec<_> =
            rows(&timeline["curve"]).map(|one| one["time_ms"].as_f64().unwrap()).collect();
        assert!(times.is_sorted() && times.last().copied() == about["duration_ms"].as_f64());
        let peaks =
            rows(&by_class["classes"]).flat_map(|band| rows(&band["bytes"]).map(number).max());
        let peaks: Vec<_> = peaks.collect();
        assert!(peaks.iter().all(|thin| peaks.iter().all(|wide| *thin >= wide / 200)));
        let bands =
            rows(&by_class["classes"]).map(|band| &band["bytes"]).chain([&by_class["other_bytes"]]);
        let stacked: u64 = bands.map(|bytes| number(rows(bytes).last().unwrap())).sum();
        let expected = match basis {
            "objects" => sandbox.json("allocs")["total"]["live_bytes"].clone(),
            _ => sandbox.json("histogram")["last_bytes"].clone(),
        };
        assert_eq!(stacked, expected);
    }
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_garbage_is_in_no_comparison() {
    let (sandbox, tools) = (Sandbox::with(""), std::env::var("TENURE_TOOLS").unwrap());
    let mut dart = sandbox.command(&format!("{tools}/dart/bin/dart"));
    Ran::of(dart.arg(in_repository("workloads/dart/garbage.dart")), "").ok();
    let served = sandbox.view("first second");
    let items =
        |route| served.ask(&format!("{route}?source=1&old=0&filter=Item"))["classes"].take();
    assert_eq!(items("diff"), sandbox.json_of("diff first second --filter Item")["classes"]);
    assert_eq!(column(&items("histogram"), "count"), [50]);
}
