use tenure_test_support::*;

use super::{LEAK, LEAK_BYTES, VERSIONS, app};

/// The survivors are dated as they were born, and not all at the start or the end.
fn assert_survivors_throughout(sandbox: &Sandbox) {
    let timeline = sandbox.json("timeline --filter remember");
    let bytes = Vec::from_iter(rows(&timeline["intervals"]).map(|one| number(&one["live_bytes"])));
    let shares = bytes.iter().filter(|&&bytes| bytes > 0);
    assert!(shares.count() >= 5 && bytes.iter().all(|&one| one < LEAK_BYTES * 4 / 5), "{bytes:?}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_modules_leak_is_sized_and_dated_after_a_natural_exit() {
    for (node, file) in nodes_with(VERSIONS.map(|v| [(v, "app.cjs"), (v, "app.mjs")]).concat()) {
        let sandbox = app(file, LEAK);
        sandbox.watch("--dump-on exit", &[&node, file]).ok();
        let allocs = sandbox.json("allocs");
        let first = &allocs["sites"][0];
        assert_eq!(allocs["coverage"], "sampled");
        assert_eq!(
            (&first["function"], &first["file"], &first["line"]),
            (&"remember".into(), &file.into(), &3.into())
        );
        assert_within(15, number(&first["live_bytes"]), LEAK_BYTES);
        assert!(first["bytes"].is_null() && first["live_count"].is_null(), "{first}");
        assert!(!allocs.to_string().contains("tenure-"), "the agent's own objects are listed");
        assert_survivors_throughout(&sandbox);

        assert!(sandbox.survivors("Array") >= 20_000);
        let path = &sandbox.json("path --class Array")["paths"][0];
        assert!(number(&path["count"]) >= 20_000 && edges(path).contains(&"kept"), "{path}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_objects_near_the_intervals_size_and_hot_small_functions_are_charged_rightly() {
    let script = "
        globalThis.kept = [];
        const big = () => { kept.push(new Array(38_000).fill(0)); };
        const small = (id) => {
          globalThis.last = { id, next: globalThis.last, a: 0, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0,
            i: 0, j: 0, k: 0, l: 0, m: 0, n: 0, o: 0, p: 0, q: 0, r: 0, s: 0, t: 0 };
        };
        (function main() {
          for (let i = 0; i < 300; i++) big();
          for (let i = 0; i < 8e5; i++) small(i);
        })();";
    for node in nodes([20, 26]) {
        let sandbox = app("app.js", script);
        sandbox.watch("--dump-on none", &[&node, "app.js"]).ok();
        let sites = &sandbox.json("allocs")["sites"];
        assert_eq!(
            (&sites[0]["function"], &sites[1]["function"]),
            (&"small".into(), &"big".into())
        );
        assert_within(15, number(&sites[0]["live_bytes"]), 800_000 * 200);
        assert_within(15, number(&sites[1]["live_bytes"]), 300 * 38_000 * 8);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_sparse_samples_of_a_light_run_still_size_a_leak() {
    let sandbox = app("app.js", &LEAK.replace("=== 100", "=== 300").replace("}, 10)", "}, 1)"));
    sandbox
        .watch("--dump-on none --pause-budget 0", &[&newest_node(), "app.js"])
        .says(0, "free to inline");
    let sites = &sandbox.json("allocs")["sites"];
    let leaks = rows(sites).filter(|s| s["function"] == "remember" || s["function"] == "tick");
    assert_within(15, sum(leaks, "live_bytes"), 3 * LEAK_BYTES);
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_variable_that_no_closure_uses_is_kept_only_if_the_program_ends_with_it() {
    let script =
        "class Row {}\nconst rows = [];\nfor (let i = 0; i < 500; i++) rows.push(new Row());\n";
    for (node, file) in nodes_with([(20, "app.mjs"), (26, "app.cjs")]) {
        for (more, left) in [("", 500), ("setTimeout(() => {}, 300);", 0)] {
            let sandbox = app(file, &format!("{script}{more}"));
            sandbox.watch("", &[&node, file]).ok();
            // The prototype has the class's name in some versions.
            assert!((left..=left + 1).contains(&sandbox.survivors("Row")), "{node} {more}");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_births_after_a_wait_are_not_spread_back_over_it() {
    let script = "
        globalThis.kept = [];
        function late() { kept.push(new Array(1000).fill(0)); }
        process.stdin.once('data', () => { for (let i = 0; i < 3000; i++) late(); });";
    let sandbox = app("app.js", script);
    let options = "--dump-on none --pause-budget 0 --sample-interval 32KB";
    let mut running = Running::start(&mut sandbox.record(options, &[&newest_node(), "app.js"]));
    let duration = || number(&sandbox.json("timeline")["recording"]["duration_ms"]);
    eventually("it is recorded", || sandbox.run("timeline out").status == 0);
    eventually("it has waited", || duration() > 300);
    let waited = duration();
    running.write("\n");
    running.finish().ok();
    let timeline = sandbox.json("timeline --filter late");
    let early = rows(&timeline["intervals"]).filter(|one| number(&one["end_ms"]) < waited);
    let (early, all) = (sum(early, "live_bytes"), sum(rows(&timeline["intervals"]), "live_bytes"));
    assert!(all > 18_000_000 && early < all / 50, "{early} of {all}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_births_are_dated_without_any_pause_and_even_in_a_busy_loop() {
    let script = "
        const kept = [];
        function early() { kept.push(new Array(1000).fill(0)); }
        for (let i = 0; i < 1000; i++) early();
        require('fs').writeSync(1, `${Math.ceil(performance.now())}\\n`);
        while (!require('fs').existsSync('stop')) new Array(100).fill(0).join();";
    let sandbox = app("app.js", script);
    let options = "--dump-on none --pause-budget 0 --sample-interval 32KB";
    let mut running = Running::start(&mut sandbox.record(options, &[&newest_node(), "app.js"]));
    let born_by: u64 = running.line().parse().unwrap();
    let duration = || number(&sandbox.json("timeline")["recording"]["duration_ms"]);
    eventually("it is recorded", || sandbox.run("timeline out").status == 0);
    eventually("the births are well in the first half", || duration() > 2 * born_by + 1000);
    sandbox.write("stop", "");
    running.finish().ok();
    let (timeline, half) = (sandbox.json("timeline --filter early"), duration() / 2);
    let late = rows(&timeline["intervals"]).filter(|interval| number(&interval["start_ms"]) > half);
    assert_eq!(sum(late, "live_bytes"), 0);
    assert!(sum(rows(&timeline["intervals"]), "live_bytes") > 6_000_000);
    assert_eq!(timeline["recording"]["watching"]["budgeted_ms"], 0.0);
    assert_eq!(sandbox.files(), ["app.tenure"]);
}

#[test]
#[ignore = "needs Node"]
fn real_node_lifetimes_bracket_the_truth_and_censuses_follow_collections() {
    let script = "
        const queue = [];
        function enqueue() { queue.push([Date.now(), new Array(40000).fill(0)]); }
        let [round, longest] = [0, 0];
        const timer = setInterval(() => {
          enqueue();
          if (++round > 50) longest = Math.max(longest, Date.now() - queue.shift()[0]);
          if (round >= 150 && process.stdin.readableEnded) clearInterval(timer), console.log(`${longest}`);
        }, 20);
        process.stdin.resume();";
    let sandbox = app("app.js", script);
    let mut record =
        sandbox.record("--dump-on none --pause-budget 100", &[&newest_node(), "app.js"]);
    let running = Running::start(&mut record);
    eventually("a census is taken in mid-run", || {
        let histogram = serde_json::from_str(&sandbox.run("histogram out --json").stdout);
        histogram.is_ok_and(|it: serde_json::Value| it["samples"].as_u64() > Some(0))
    });
    let ran = running.finish().ok();
    let longest: u64 = ran.stdout.trim().parse().unwrap();
    let lifetimes = sandbox.json("lifetimes --filter enqueue");
    let site = &lifetimes["sites"][0];
    assert_eq!((&lifetimes["timing"], &lifetimes["clock"]), (&"bracketed".into(), &"ms".into()));
    // Each lives for 50 rounds, a second or more. The program's clock includes our pauses.
    let (low, high) = (number(&site["median_low"]), number(&site["median_high"]));
    assert!(number(&site["died"]) > 20 && low <= longest && high >= 500 && low < high, "{site}");

    let histogram = sandbox.json("histogram");
    let about = &histogram["recording"];
    assert!(number(&histogram["samples"]) >= 2, "{about}");
    assert!(number(&about["major_collections"]) >= number(&histogram["samples"]));
    assert_eq!(sandbox.files(), ["app.tenure"]);
}

#[test]
#[ignore = "needs Node"]
fn real_node_totals_count_garbage_and_say_nothing_of_what_lives() {
    let sandbox = app("app.js", LEAK);
    sandbox
        .watch(
            "--totals --sample-interval 16KB --dump-on none --pause-budget 0",
            &[&newest_node(), "app.js"],
        )
        .ok();
    let sites = &sandbox.json("allocs")["sites"];
    assert_eq!(
        (&sites[0]["function"], &sites[1]["function"]),
        (&"churn".into(), &"remember".into())
    );
    assert_within(15, number(&sites[1]["bytes"]), LEAK_BYTES);
    assert!(sites[0]["live_bytes"].is_null());
    if is_full_run() {
        sandbox
            .watch("--totals", &[&node(18), "-e", "0"])
            .says(0, "--totals needs Node 20 or later");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_tracking_counts_every_object() {
    for node in nodes([20, 26]) {
        let sandbox = app("app.js", &LEAK.replace(".join()", "").replace("}, 10)", "}, 30)"));
        sandbox.watch("--track --dump-on exit", &[&node, "app.js"]).says(0, "ten times");
        let allocs = sandbox.json("allocs");
        let first = &allocs["sites"][0];
        assert_eq!((&allocs["coverage"], &first["function"]), (&"all".into(), &"remember".into()));
        // Each array and its elements.
        assert_within(1, number(&first["live_count"]), 40_000);
        assert_within(1, number(&first["live_bytes"]), LEAK_BYTES);
        assert_survivors_throughout(&sandbox);
        assert!(
            rows(&sandbox.json_of("timeline out/app-exit.heapsnapshot")["intervals"]).count() > 5
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_buffers_are_measured_outside_the_heap() {
    let script = "
        globalThis.kept = [];
        const timer = setInterval(() => {
          kept.push(Buffer.alloc(500_000, 1));
          Buffer.alloc(2_000_000, 1);
          if (kept.length === 100) clearInterval(timer);
        }, 10);";
    for node in nodes(VERSIONS) {
        let sandbox = app("app.js", script);
        sandbox.watch("--dump-on none", &[&node, "app.js"]).says(0, "buffers");
        assert_within(2, *sandbox.pool("buffers").last().unwrap(), 50_000_000);
    }
}

#[test]
#[ignore = "needs Node"]
fn node_being_measured_is_no_work_for_an_idle_program() {
    let sandbox = Sandbox::with_file("app.cjs", "setTimeout(() => {}, 5000);");
    sandbox.watch("--quiet --pause-budget 50 --dump-on none", &[&node(24), "app.cjs"]).ok();
    let memory = sandbox.json("report")["memory"].take();
    let work = Vec::from_iter(rows(&memory["live"]).map(|size| number(&size["work_ms"])));
    // Each gap has a poll and many sizes in it. Only some have the start-up, or V8 compiling the agent.
    assert!(work.windows(2).any(|pair| pair[1] <= pair[0] + 2), "{work:?}");
}
