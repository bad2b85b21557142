//! Which programs the closing report accuses, and of which line.

use std::fs;

use tenure_test_support::*;

fn finding(script: &str) -> Option<u64> {
    let sandbox = Sandbox::with(script);
    sandbox.run("record -q -o out --dump-on none app.lua").ok();
    let report = sandbox.json("report");
    assert_eq!(sandbox.json("report --filter nothing")["leaks"], report["leaks"]);
    let line = report["leaks"][0]["allocated_at"]["line"].as_u64();
    assert_eq!(report["verdict"], if line.is_some() { "growing" } else { "steady" });
    line
}

const LOOP: &str = "for i = 1, 60000 do local _ = { i }\n";

#[test]
fn leaks_of_several_shapes_are_named() {
    let leaks = [
        format!("local function main() local kept = {{}} {LOOP}kept[i] = {{ i }} end end main()"),
        format!(
            "local kept = {{}} {LOOP}kept[i] = {{ i }} end return (function() return {{}} end)()"
        ),
        format!("do local big = ('x'):rep(2e7) end local kept = {{}} {LOOP}kept[i] = {{ i }} end"),
        format!("local kept = {{}} {LOOP}if i % 9000 == 0 then kept[i] = ('x'):rep(1e5) end end"),
        format!(
            "local kept, batch = {{}} {LOOP}if i % 5000 == 1 then batch = {{}} end local made = {{ i }} batch[#batch + 1] = made if i % 8 == 0 then kept[i] = made end end"
        ),
        format!("\nlocal numbers = {{}} {LOOP}numbers[i] = i end"),
        format!(
            "local ring = {{}}\nlocal log = {{}} {LOOP}ring[i % 2000] = {{ i, i, i, i }} log[i] = i end"
        ),
    ];
    for script in leaks {
        assert_eq!(finding(&script), Some(2), "{script}");
    }
}

#[test]
fn healthy_programs_are_not_accused() {
    let healthy = [
        format!("local cache = {{}} {LOOP}cache[i % 5000] = {{ i }} end"),
        format!("local cache = {{}} {LOOP}cache[i % 36000] = {{ i, i, i, i }} end"),
        format!("{LOOP}end result = ('x'):rep(1e6) local _ = {{}}"),
        format!("local batch {LOOP}if i % 7000 == 1 then batch = {{}} end batch[#batch + 1] = {{ i }} end"),
        "for b, n in ipairs({ 20, 8, 30, 12, 25, 9, 22, 15, 28, 10, 35 }) do
           local rows = {} for i = 1, n * 1000 do rows[i] = { id = i, name = 'n' .. b .. i } end
         end".into(),
        "local rows = {} for i = 1, 30000 do rows[i] = { i, i, i, i } end\nfor i = 1, 30000 do rows[i] = { i } end".into(),
    ];
    for script in healthy {
        assert_eq!(finding(&script), None, "{script}");
    }
}

#[test]
fn a_recording_that_stops_early_is_judged_up_to_its_last_major_collection() {
    for (slot, accused) in [("i % 20000", false), ("i", true)] {
        let sandbox = Sandbox::with(&format!(
            "local kept = {{}} for i = 1, 400000 do kept[{slot}] = {{ i }} end"
        ));
        sandbox.run("record -q -o out --dump-on none app.lua").ok();
        let bytes = fs::read(sandbox.path("out/app.tenure")).unwrap();
        sandbox.write("out/app.tenure", &bytes[..bytes.len() * 9 / 10]);
        assert_eq!(sandbox.run("out").ok().stdout.contains("a likely leak"), accused);
        sandbox.run("check out --max-heap 1GB").says(2, "cut off before the program's end");
        assert_eq!(sandbox.run("check out --max-heap 1kB").status, 1);
    }
}

#[test]
fn a_run_that_does_next_to_nothing_gets_no_verdict() {
    Sandbox::with("").run("record app.lua").says(0, "Inconclusive");
}

#[test]
fn a_leak_that_is_let_go_at_the_end_is_named_from_the_peak_dump() {
    let sandbox = Sandbox::with(
        "local function main() local kept = {}
           for i = 1, 24000 do kept[i] = ('x'):rep(1000) .. i end
         end main()",
    );
    sandbox.run("record -q -o out --dump-on peak,exit app.lua").ok();
    let report = sandbox.json("leaks");
    assert_eq!(
        (&report["released"], &report["leaks"][0]["holder"]),
        (&true.into(), &"kept".into())
    );
}

#[test]
fn the_advice_on_a_small_leak_that_is_let_go_leads_to_its_holder() {
    let sandbox = Sandbox::with(&format!(
        "local function main() local kept = {{}} {LOOP}kept[i] = {{ i }} end end main()"
    ));
    sandbox.run("record -q -o out app.lua").ok();
    // At this size the dump comes while a register too holds the table.
    sandbox.run("record -q -o early --dump-on size:3947kB app.lua").ok();
    assert_eq!(sandbox.json_of("leaks early")["leaks"][0]["holder"], "kept");
    let advice = sandbox.json("leaks")["advice"].to_string();
    sandbox.run(&format!("record -q -o again {} app.lua", advice.split('`').nth(1).unwrap())).ok();
    assert_eq!(sandbox.json_of("leaks again")["leaks"][0]["holder"], "kept");
}

#[test]
fn a_heap_that_lost_its_youngest_objects_is_not_taken_for_an_older_one() {
    let sandbox = Sandbox::with(
        "big = {} for i = 1, 50000 do big[i] = { i } end
         io.write(require('tenure').dump():match('[^/]*$'))
         big = nil",
    );
    let full = sandbox.run("record -q -o out app.lua").ok().stdout;
    let report = sandbox.json_of(&format!("leaks out/{full} out/app-exit.heapsnapshot"));
    assert_eq!(report["verdict"], "steady", "{report}");
}

#[test]
fn dumps_of_two_formats_are_not_compared() {
    let sandbox = Sandbox::with("");
    sandbox.run("record -q -o a app.lua").ok();
    sandbox.run("record -q -o b --dump-format hprof app.lua").ok();
    assert!(sandbox.json_of("leaks a b")["advice"].to_string().contains("different formats"));
    sandbox.run("diff a b").says(0, "different formats");
}

#[test]
fn an_earlier_dump_tells_a_leak_from_a_table_just_like_it() {
    let sandbox = Sandbox::with(&format!(
        "local function text(i) return ('x'):rep(100) .. i end
         app = {{ fixed = {{}}, kept = {{}} }}
         for i = 1, 5000 do app.fixed[i] = ('y'):rep(100) .. i end
         {LOOP}if i % 12 == 0 then app.kept[i // 12] = text(i) end end"
    ));
    sandbox.run("record -q -o traced --dump-on exit app.lua").ok();
    assert_eq!(sandbox.json_of("leaks traced")["leaks"][0]["holder"], "app.kept");
    // This format has no sites.
    sandbox.run("record -q -o out --dump-on exit --dump-format hprof app.lua").ok();
    let report = sandbox.json("leaks");
    let named = format!("{} {}", report["leaks"][0]["holder"], report["advice"]);
    assert!(named.contains("app.fixed") && named.contains("app.kept"), "{named}");

    for format in ["heapsnapshot", "hprof"] {
        fs::remove_dir_all(sandbox.path("out")).unwrap();
        let options = format!("--dump-on size:1400kB,exit --dump-format {format}");
        sandbox.run(&format!("record -q -o out {options} app.lua")).ok();
        let report = sandbox.json("leaks");
        assert_eq!(report["leaks"][0]["holder"], "app.kept", "{report}");
        assert!(report["advice"].is_null() && report["leaks"][1].is_null(), "{report}");
    }
}

#[test]
fn the_keys_of_a_table_are_no_part_of_a_holders_name() {
    let sandbox = Sandbox::with(&format!(
        "bus = {{ topics = {{}} }} {LOOP}
           local queue = bus.topics['t' .. i % 20] or {{}}
           bus.topics['t' .. i % 20], queue[#queue + 1] = queue, {{ i }} end"
    ));
    sandbox.run("record -q -o out app.lua").ok();
    assert_eq!(sandbox.json("leaks")["leaks"][0]["holder"], "bus.topics[*]");
}

#[test]
fn budgets_hold_against_the_most_that_was_live_after_the_warm_up() {
    let sandbox = Sandbox::with(
        "do local spike = ('x'):rep(5e6) collectgarbage() end
         collectgarbage() os.execute('sleep 1')
         for i = 1, 5000 do local _ = { i } end",
    );
    sandbox.run("record -q -o out --dump-on none app.lua").ok();
    let status = |words: &str| sandbox.run(&format!("check out {words}")).status;
    assert_eq!(
        ["--max-heap 6MB", "--max-heap 4MB", "--max-bytes string=4MB"].map(status),
        [0, 1, 1]
    );
    // The last interval starts after the sleep, and has the last census.
    let warm_up = number(&rows(&sandbox.json("timeline")["intervals"]).last().unwrap()["start_ms"]);
    assert_eq!(status(&format!("--max-heap 1MB --max-bytes string=1MB --warm-up {warm_up}ms")), 0);
    assert_eq!(["--no-leaks", "--no-leaks --warm-up 1h", "--baseline out"].map(status), [0, 1, 0]);
    sandbox.run("check out --max-heap 1MB --warm-up 1h").says(2, "only in the warm-up");
}
