//! Dumps on events.

use tenure_test_support::*;

/// Keeps about 70 MB, in steps.
const GROW: &str = "local kept = {} for i = 1, 700 do kept[i] = ('x'):rep(100000) .. i end";

#[track_caller]
fn dumps_of(options: &str, script: &str) -> Vec<String> {
    let sandbox = Sandbox::with(script);
    assert_eq!(sandbox.run(&format!("record -q -o out {options} app.lua")).ok().stderr, "");
    sandbox.dumps()
}

#[test]
fn each_event_gives_dumps_with_its_name() {
    let collect = "for _ = 1, 7 do collectgarbage() end";
    assert_eq!(dumps_of("", collect), ["exit"]);
    assert_eq!(dumps_of("--dump-on none", collect), [""; 0]);
    assert_eq!(dumps_of("--dump-on start,gc:3", collect), ["gc-1", "gc-2", "start"]);
    assert_eq!(dumps_of("--dump-on size:10MB,rss:1MB,oom", GROW), ["rss", "size"]);
    assert_eq!(dumps_of("--dump-on size:1GB,rss:99%,peak", collect), [""; 0]);
    let until_two = "repeat local _ = {} until io.open('out/app-every-2.heapsnapshot')";
    assert!(
        dumps_of("--dump-on every:20ms", until_two)
            .starts_with(&["every-1".into(), "every-2".into()])
    );
}

#[test]
fn peak_dumps_come_at_each_doubling_from_16_mb_and_the_latest_two_stay() {
    let sandbox = Sandbox::with(
        "local kept = {} for i = 1, 70 do kept[i] = ('x'):rep(1000000) .. i collectgarbage() end",
    );
    sandbox.run("record -o out --dump-on peak,exit app.lua").ok();
    assert_eq!(sandbox.dumps(), ["exit", "peak-2", "peak-3"]);
    let histogram = |name| sandbox.json_of(&format!("histogram out/app-{name}.heapsnapshot"));
    let megabytes = |name| number(&histogram(name)["total_bytes"]) / 1_000_000;
    assert_eq!(["peak-2", "peak-3"].map(megabytes), [32, 64]);
}

#[test]
fn a_peak_dump_that_would_take_long_is_put_off_unless_it_is_named() {
    let script = "local kept = {} for i = 1, 2.5e6 do kept[i] = {} end collectgarbage()";
    // A fast machine may manage the first two, at 16 and 32 MB.
    for (options, is_put_off) in [("", true), ("--dump-on peak", false)] {
        let sandbox = Sandbox::with(script);
        assert_eq!(sandbox.run(&format!("record -q -o out {options} app.lua")).ok().stderr, "");
        let size = |dump: &String| sandbox.path(format!("out/{dump}")).metadata().unwrap().len();
        let peaks = sandbox.files().into_iter().filter(|file| file.contains("peak"));
        let largest = peaks.map(|dump| size(&dump)).max().unwrap_or(0);
        assert_eq!(largest < 60_000_000, is_put_off, "{largest}");
        assert_eq!(sandbox.dumps().contains(&"exit".into()), is_put_off);
        let notes = sandbox.json("histogram")["recording"]["notes"].to_string();
        assert_eq!(notes.contains("put off to the end"), is_put_off, "{notes}");
    }
}

#[test]
fn a_dump_holds_what_made_it_due_and_commands_take_the_largest_heap() {
    let sandbox = Sandbox::with(
        "do local text = ('x'):rep(3e7) local _ = {} end collectgarbage()
        do local numbers = {} for i = 1, 3e6 do numbers[i] = i end end
        for i = 1, 3000 do _G['g' .. i] = {} end",
    );
    sandbox.run("record -o out --dump-on size:10MB,peak,exit app.lua").ok();
    let megabytes = |words| sandbox.json_of(words)["total_bytes"].as_u64().unwrap() / 1_000_000;
    assert_eq!(
        [megabytes("histogram out/app-size.heapsnapshot"), megabytes("histogram out --retained")],
        [30, 30]
    );

    let numbers = "local function fill() local t = {} for i = 1, 3e6 do t[i] = i end end fill()";
    assert_eq!(dumps_of("--dump-on peak,exit", numbers), ["exit", "peak-1"]);
}

#[test]
fn a_report_on_a_dump_names_the_table_and_not_what_holds_every_table() {
    for holder in ["", "local", "local function keep(t) _G.get = function() return t end end local"]
    {
        let end = if holder.len() > 5 { "keep(cache) cache = nil" } else { "" };
        let sandbox = Sandbox::with(&format!(
            "{holder} cache = {{}} for i = 1, 20000 do cache[i] = {{ i }} end {end}"
        ));
        sandbox.run("record -o out app.lua").ok();
        assert_eq!(
            sandbox.json_of("report out/app-exit.heapsnapshot")["holders"][0]["class"],
            "cache@app.lua:1"
        );
    }
}

#[test]
fn a_list_of_events_that_makes_no_sense_is_refused_with_the_fix() {
    let sandbox = Sandbox::with("");
    for (list, message) in [
        ("size", "as in size:500MB"),
        ("gc:0", "as in gc:10"),
        ("exit,none", "none alone"),
        ("every:5", "every:30s"),
        ("exit:1", "takes no value"),
    ] {
        sandbox.run(&format!("record --dump-on {list} app.lua")).says(2, message);
    }
}

#[test]
fn references_have_the_names_that_the_program_gave_them() {
    let sandbox = Sandbox::recorded(
        "local Leaf = {}
        local function holder(captured) return function() return captured end end
        local outer = { field = { [7] = holder(setmetatable({}, Leaf)) } }",
    );
    let report = sandbox.json("path --class Leaf");
    let edges: Vec<_> =
        rows(&report["paths"][0]["steps"]).filter_map(|step| step["edge"].as_str()).collect();
    assert!(edges.join(" ").ends_with("main thread outer field [7] captured value"), "{edges:?}");
}

#[test]
fn a_key_that_is_no_name_is_shown_in_brackets_and_the_dump_is_not_called_v8s() {
    let sandbox = Sandbox::recorded(
        "local Leaf = {}
        odd = { [1.5] = { [-1] = { [1 << 40] = { [true] = setmetatable({}, Leaf) } } } }",
    );
    let text = sandbox.run("path out --class Leaf").ok().stdout;
    assert!(text.starts_with("Tenure heap snapshot"), "{text}");
    for key in [" [1.5] ", " [-1] ", " [1099511627776] ", " [true] "] {
        assert!(text.contains(key), "{text}");
    }
}

const VARIED: &str = "local Item, weak = {}, setmetatable({}, { __mode = 'k' })
    local kept = { [1.5] = {}, [true] = {}, [-1] = {}, ['\\0\\255é😀\"'] = ('long'):rep(1000) }
    for i = 1, 70000 do kept['key' .. i] = setmetatable({ i, tag = 'x' }, Item) end
    weak[kept], weak[{}] = { 'held' }, { 'lost' }
    kept.thread = coroutine.wrap(function(a) coroutine.yield() end) kept.thread({})";

#[test]
fn a_dump_at_the_end_has_the_last_census_in_either_format() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = Sandbox::with(VARIED);
        sandbox.run(&format!("record -o out --dump-on exit --dump-format {format} app.lua")).ok();
        let (recorded, dumped) = (
            sandbox.json("histogram"),
            sandbox.json_of(&format!("histogram out/app-exit.{format}")),
        );
        for (name, count) in sandbox.last_census() {
            let name =
                if name == "string" && format == "heapsnapshot" { "(string)" } else { &name };
            assert_eq!(
                sum(rows(&dumped["classes"]).filter(|row| row["name"] == name), "count"),
                count,
                "{name}"
            );
        }
        assert!(format == "hprof" || dumped["total_bytes"] == recorded["last_bytes"]);
    }
}

#[test]
fn a_snapshot_has_the_stacks_and_intervals_of_its_objects() {
    let sandbox = Sandbox::with(VARIED);
    sandbox.run("record -o out app.lua").ok();
    let sites = |report: serde_json::Value| {
        let site = rows(&report["sites"]).find(|site| site["line"] == 3).unwrap();
        ["count", "bytes", "live_count", "live_bytes"].map(|field| number(&site[field]))
    };
    assert_eq!(
        sites(sandbox.json_of("allocs out/app-exit.heapsnapshot")),
        sites(sandbox.json("allocs"))
    );
    let timeline = sandbox.json_of("timeline out/app-exit.heapsnapshot");
    assert!(rows(&timeline["intervals"]).count() > 1);
    assert_eq!(
        sum(rows(&timeline["intervals"]), "live_count"),
        sandbox.last_census().values().sum::<u64>()
    );
}

#[test]
fn running_out_of_memory_leaves_a_dump_with_the_culprit_in_it() {
    for fill in ["setmetatable({}, Item)", "setmetatable({ ('x'):rep(50000) }, Item)"] {
        let sandbox = Sandbox::with(&format!(
            "local Item, kept = {{}}, {{}} for i = 1, math.huge do kept[i] = {fill} end"
        ));
        sandbox
            .run("record -o out --memory-limit 5MB --dump-on oom app.lua")
            .says(1, "lua: not enough memory");
        let dump = sandbox.json_of("histogram out/app-oom.heapsnapshot");
        assert!((3_000_000..=5_000_000).contains(&number(&dump["total_bytes"])));
        assert_eq!(
            sum(rows(&dump["classes"]).filter(|row| row["name"] == "Item"), "count"),
            sandbox.survivors("Item")
        );
        assert!(sandbox.survivors("Item") > 50);
    }
}

#[test]
fn a_program_that_survives_running_out_of_memory_stays_exact() {
    let sandbox = Sandbox::with(
        "local function fill(n) local t = {} for i = 1, math.huge do t[i], t[-i] = n, { coroutine.create(fill), 'k' .. i } end end
        for n = 1, 12 do assert(select(2, pcall(fill, n)) == 'not enough memory') keep = ('x'):rep(n * 311) end",
    );
    sandbox
        .run("record -o out --verify --trace --memory-limit 120kB --dump-on oom app.lua")
        .says(0, " 0 mismatches");
    assert_eq!(sandbox.dumps(), ["oom"]);
    assert_eq!(
        sandbox.run("export out --to csv --replay").ok(),
        sandbox.run("export out --to csv")
    );
}

#[test]
fn the_program_can_ask_for_a_dump() {
    let script = "local dump = require('tenure').dump for _ = 1, 2 do assert(io.open(dump())) end";
    assert_eq!(dumps_of("--dump-on none", script), ["request-1", "request-2"]);
}

#[test]
#[cfg(target_os = "linux")]
fn another_process_can_ask_for_one_even_in_a_loop_that_allocates_nothing() {
    for (events, expected) in [("signal", 0), ("exit", 2)] {
        let sandbox =
            Sandbox::with("coroutine.wrap(function() print('ready') while true do end end)()");
        let mut command = sandbox.tenure(&format!("record -o out --dump-on {events} app.lua"));
        let mut running = Running::start(&mut command);
        running.line();
        let asked = sandbox.run(&format!("dump {}", running.id()));
        running.signal(rustix::process::Signal::KILL);
        assert_eq!(running.finish().status, -9, "it did not survive");
        asked
            .says(expected, if expected == 0 { "" } else { "not started with `--dump-on signal`" });
        assert!(expected != 0 || asked.stdout.ends_with("out/app-signal-1.heapsnapshot\n"));
    }
    Sandbox::with("")
        .run(&format!("dump {}", std::process::id()))
        .says(2, "it is neither Node nor a JVM");
}

#[test]
fn a_dump_that_does_not_fit_leaves_no_file_and_the_program_running() {
    let script = "kept = {} for i = 1, 20000 do kept[i] = {} end print(require('tenure').dump()) print('done')";
    for command in [
        "\"$0\" record -q -o out --dump-limit 100kB app.lua",
        "ulimit -f 200; \"$0\" record -q -o out app.lua",
    ] {
        let sandbox = Sandbox::with(script);
        let ran = Ran::of(sandbox.command("sh").args(["-c", command, &binary()]), "");
        ran.says(0, "no request dump: it needs more than");
        assert_eq!((&*ran.stdout, sandbox.dumps()), ("nil\ndone\n", vec![]));
        assert_eq!(sandbox.json("report")["partial"], false);
    }
}

#[test]
fn old_periodic_dumps_give_way_to_later_ones_and_to_the_last() {
    let sandbox = Sandbox::with("for _ = 1, 200 do collectgarbage() end");
    let ran = sandbox.run("record -q -o out --dump-on gc,exit --dump-limit 300kB app.lua").ok();
    let has = |dump: &str| sandbox.dumps().contains(&dump.into());
    assert!(ran.stderr.is_empty() && ["gc-1", "gc-64", "gc-200", "exit"].into_iter().all(has));
    let dumps = sandbox.files().into_iter().filter(|name| name.ends_with("snapshot"));
    let bytes = dumps.map(|name| sandbox.path("out").join(name).metadata().unwrap().len());
    assert!(bytes.sum::<u64>() <= 300_000);
    assert!((4..20).contains(&sandbox.dumps().len()));
}
