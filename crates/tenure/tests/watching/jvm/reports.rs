use tenure_test_support::*;

use super::{JDKS, every_jvm, line_of};

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_finds_a_leak_in_a_variable_of_main_on_every_collector() {
    let sandbox = Sandbox::empty();
    for (jdk, collector) in every_jvm() {
        println!("{jdk} {collector}");
        // 30 MB, so that 15% is 4.5 standard errors.
        sandbox.watch("", &java(jdk, &format!("{collector} Leak 375000 return"))).ok();
        let allocs = sandbox.json("allocs");
        let (leak, garbage) = (line_of("Leak", "// the leak"), line_of("Leak", "// the garbage"));
        let first = &allocs["sites"][0];
        assert_eq!(allocs["coverage"], "sampled");
        assert!(first["function"] == "Leak.open" && first["file"] == "Leak.java", "{first}");
        assert_eq!(first["line"], leak);
        assert_within(15, number(&first["live_bytes"]), 375_000 * 80);
        let garbage = rows(&allocs["sites"]).find(|site| site["line"] == garbage).unwrap();
        assert_within(15, number(&garbage["bytes"]), 375_000 * 800);
        assert!(number(&garbage["live_bytes"]) < 200_000, "{garbage}");

        assert_eq!(sandbox.survivors("Leak$Session"), 375_000);
        let dump = sandbox.json_of("histogram out/Leak-exit.hprof");
        assert_eq!(class(&dump, "Leak$Session")["count"], 375_000);
        let census = sandbox.last_census();
        let common = rows(&dump["classes"]).filter(|row| number(&row["count"]) > 20);
        for name in common.map(|row| row["name"].as_str().unwrap()) {
            assert!(census.contains_key(name), "only the dump has {name}");
        }
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_tells_major_collections_from_minor_ones() {
    let sandbox = Sandbox::empty();
    for (jdk, collector) in every_jvm() {
        let options = "-Xmx96m  -Xlog:gc:gc.log";
        let command = java(jdk, &format!("{collector} {options} Leak 300000 exit"));
        sandbox.watch("--dump-on none --pause-budget 0", &command).says(3, "");
        let log = std::fs::read_to_string(sandbox.path("gc.log")).unwrap();
        // Ours is the last. The log may go on after the recording's end.
        let ended: Vec<_> = log.lines().filter(|line| line.contains("->")).collect();
        let ended = &ended[..=ended.iter().rposition(|line| line.contains("Jvmti")).unwrap()];
        let count = |kinds: &[&str]| {
            ended.iter().filter(|line| kinds.iter().any(|kind| line.contains(kind))).count()
        };
        let minor = count(&["Pause Young", "Minor Collection"]);
        let major =
            count(&["Pause Full", "Pause Cleanup", "Major Collection", "Garbage Collection ("]);
        assert!(minor + major > 1);
        let report = &sandbox.json("report")["recording"];
        assert_eq!(report["minor_collections"], minor, "{jdk} {collector}\n{log}");
        assert_eq!(report["major_collections"], major, "{jdk} {collector}\n{log}");
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_gives_a_timeline_and_bracketed_lifetimes() {
    let sandbox = Sandbox::empty();
    sandbox
        .watch("--pause-budget 50 --dump-on none", &java(newest_jdk(), "Leak 500000 return"))
        .ok();
    let timeline = sandbox.json("timeline");
    assert_within(15, sum(rows(&timeline["intervals"]), "live_bytes"), 500_000 * 84);
    assert!(rows(&timeline["intervals"]).filter(|row| row["live_bytes"] != 0).count() > 2);
    let lifetimes = sandbox.json("lifetimes");
    assert!(lifetimes["timing"] == "bracketed" && lifetimes["clock"] == "ms");
    let site = |name: &str| rows(&lifetimes["sites"]).find(|row| row["function"] == name).unwrap();
    assert_within(15, number(&site("Leak.open")["alive"]), 500_000);
    // That line also loads a class, which makes a little garbage.
    assert!(number(&site("Leak.open")["died"]) < 10_000);
    assert_within(15, number(&site("Leak.serve")["died"]), 500_000);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_tracks_every_allocation_on_request() {
    let sandbox = Sandbox::empty();
    for jdk in jdks(JDKS) {
        sandbox.watch("--track --dump-on none", &java(jdk, "Leak 20000 return")).ok();
        assert_eq!(sandbox.json("allocs")["coverage"], "all");
        sandbox.run("export out --to csv -o objects.csv").ok();
        let objects = std::fs::read_to_string(sandbox.path("objects.csv")).unwrap();
        std::fs::remove_file(sandbox.path("objects.csv")).unwrap();
        let counts = [",Leak$Session,80,Leak.open,", ",byte[],800,Leak.serve,"].map(|kind| {
            let born = objects.lines().filter(|line| line.contains(kind));
            (born.clone().count(), born.filter(|line| line.ends_with(",,1")).count())
        });
        assert_eq!(counts, [(20_000, 20_000), (20_000, 1)], "{jdk}");
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_runs_64_threads_clean_under_its_own_checks() {
    let sandbox = Sandbox::empty();
    let options = "--quiet --pause-budget 50 --dump-on exit,oom --sample-interval 8KiB";
    for (jdk, collector) in jdks_with([(17, "G1"), (17, "Z"), (25, "Parallel"), (25, "Z")]) {
        let command = java(jdk, &format!("-Xcheck:jni -XX:+Use{collector}GC Crowd"));
        let ran = sandbox.watch(options, &command).ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("started\n", ""), "{jdk} {collector}");
        assert_eq!(sandbox.survivors("Crowd$Ticket"), 128_000);
        // The daemons' garbage, at 8 kB apiece, is not taken for live objects.
        assert!(sandbox.survivors("long[]") < 200, "{jdk} {collector}");
        let first = &sandbox.json("allocs")["sites"][0];
        // Each list's array has grown to 2,776 slots, of 8 bytes under ZGC.
        let arrays = 64 * 2776 * if collector == "Z" { 8 } else { 4 };
        assert_within(15, number(&first["live_bytes"]), 128_000 * 80 + arrays);
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_sees_growth_outside_the_heap() {
    const OUTSIDE: &str = "Growing outside the heap";
    let sandbox = Sandbox::empty();
    let growth = |pool| {
        let sizes = sandbox.pool(pool);
        sizes[sizes.len() - 1].saturating_sub(sizes[0])
    };
    let watch = |jdk, kind| {
        let options = "--quiet --pause-budget 0 --dump-on start,exit";
        sandbox.watch(options, &java(jdk, &format!("Outside {kind}"))).ok()
    };
    let report = |kind| {
        sandbox.use_stored_recording(&format!("Outside-{kind}"));
        sandbox.run("report out").ok().stdout.replace('\n', " ")
    };
    let dropped =
        |kind| [OUTSIDE, "dropped without being closed"].map(|it| report(kind).contains(it));
    assert_eq!(["dropped", "closed"].map(dropped), [[true; 2], [false; 2]]);

    for jdk in jdks(JDKS) {
        watch(jdk, "deflaters");
        assert_within(15, growth("native memory"), 400 * 268_000);
        let said = report("deflaters");
        assert!(said.contains(OUTSIDE) && said.contains("Outside.KEPT"), "{said}");
    }
    watch(newest_jdk(), "closed");
    assert!(growth("native memory") < 8_000_000);
    watch(17, "buffers");
    assert_within(1, growth("direct buffers"), 400 * 256_000);
    assert!(growth("native memory") < 8_000_000);
    assert!(sandbox.pool("metaspace")[0] > 0);
}
