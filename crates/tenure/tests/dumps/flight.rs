//! Flight Recorder's files, from real JVMs and against the JDK's own `jfr`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;
use tenure_test_support::*;

const SECRET: &str = "ann4417secret";

/// Leaves `NAME.jfr`.
fn fly(sandbox: &Sandbox, jdk: u32, name: &str, flags: &str, arguments: &str) {
    let recorder = format!("settings=profile,path-to-gc-roots=true,filename={name}.jfr");
    let words = format!(
        "-Xmx256m {QUICK_JIT} {flags} -Dcustomer={SECRET} -XX:StartFlightRecording={recorder} \
         Flight {arguments} {SECRET}"
    );
    sandbox.output(sandbox.java(jdk, &words).env("TOKEN", SECRET));
}

/// The innermost frame that is neither the JDK's nor a lambda's class.
fn site(sample: &Value) -> (String, Option<u64>) {
    let frames = sample["stackTrace"]["frames"].as_array().into_iter().flatten();
    let mut frames = frames.map(|it| (text(&it["method"]["type"]["name"]), it));
    let own = frames.find(|(class, _)| class.starts_with("Flight") && !class.contains("$$"));
    own.map_or(("(runtime)".into(), None), |(class, frame)| {
        let line = frame["lineNumber"].as_u64();
        (format!("{class}.{}", text(&frame["method"]["name"])), line)
    })
}

#[track_caller]
fn assert_totals_are_the_jdk_s(sandbox: &Sandbox, jdk: u32, file: &str) {
    let mut jfr = sandbox.tool(&format!("jdk{jdk}/bin/jfr"));
    jfr.env("LC_ALL", "C.UTF-8").arg(format!("-J{QUICK_JIT}"));
    jfr.args([
        "print",
        "--json",
        "--stack-depth",
        "64",
        "--events",
        "ObjectAllocationSample",
        file,
    ]);
    let printed: Value = serde_json::from_str(&sandbox.output(&mut jfr)).unwrap();
    let mut expected = BTreeMap::new();
    for sample in rows(&printed["recording"]["events"]).map(|event| &event["values"]) {
        *expected.entry(site(sample)).or_default() += number(&sample["weight"]);
    }
    expected.retain(|_, bytes| *bytes > 0);
    let ours = sandbox.json_of(&format!("allocs {file}"));
    let row =
        |it: &Value| ((text(&it["function"]).into(), it["line"].as_u64()), number(&it["bytes"]));
    assert_eq!(BTreeMap::from_iter(rows(&ours["sites"]).map(row)), expected);
    assert!(expected.len() > 1 && ours["partial"] == false);

    let folded = sandbox.run(&format!("export {file} --to folded -o -")).ok().stdout;
    let figures =
        folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    let total: u64 = expected.values().sum();
    assert_eq!(figures.sum::<u64>(), total);
    assert_eq!(
        sum(rows(&sandbox.json_of(&format!("timeline {file}"))["intervals"]), "live_bytes"),
        total
    );
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_flight_recording_has_the_jdk_s_totals_and_names_the_holder() {
    let cases = [(17, "G1"), (25, "G1"), (17, "Serial"), (21, "Parallel")];
    for (jdk, collector) in cases.into_iter().take(if is_full_run() { cases.len() } else { 1 }) {
        let sandbox = Sandbox::empty();
        fly(&sandbox, jdk, "shop", &format!("-XX:+Use{collector}GC"), "map 24 collect");
        assert_totals_are_the_jdk_s(&sandbox, jdk, "shop.jfr");

        let leaks = sandbox.json_of("leaks shop.jfr");
        let leak =
            rows(&leaks["leaks"]).find(|leak| leak["holder"] == "Flight.STORE.orders").unwrap();
        assert_eq!(
            (text(&leak["class"]), text(&leak["allocated_at"]["function"])),
            ("Flight$Order", "Flight.take")
        );
        assert_eq!(edges(leak)[..3], ["loaded class", "STORE", "orders"]);
        // Each round keeps 400 orders of 2 kB, and ends with a collection.
        let report = sandbox.json_of("report shop.jfr");
        let live =
            Vec::from_iter(rows(&report["memory"]["live"]).map(|at| number(&at["heap_bytes"])));
        assert_eq!(live.len(), 24);
        assert_within(10, live[23] - live[3], 20 * 400 * 2080);
        assert_ne!(leaks["verdict"], "steady");

        let whole = fs::read(sandbox.path("shop.jfr")).unwrap();
        // A chunk that the JVM never flushed describes its events last, so only a later one may be cut.
        sandbox.write("cut.jfr", [&whole, &whole[..whole.len() - 100]].concat());
        assert_eq!(sandbox.json_of("allocs cut.jfr")["partial"], true);
        sandbox.write("cut.jfr", &whole[..500]);
        sandbox.run("allocs cut.jfr").says(2, "at byte 500: the file stops before");
        fs::create_dir_all(sandbox.path("ticket")).unwrap();
        sandbox.write("ticket/shop.jfr", &whole);
        sandbox.write("ticket/oom.hprof", b"JAVA PROFILE 1.0.2\0\0\0\0\x08");
        assert_eq!(
            sandbox.json_of("allocs ticket")["total"],
            sandbox.json_of("allocs shop.jfr")["total"]
        );
        sandbox.run("check shop.jfr --max-heap 1GB").says(2, "Give a budget a heap dump");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_flight_recording_is_shared_without_arguments_environment_or_threads_names() {
    let sandbox = Sandbox::empty();
    fly(&sandbox, newest_jdk(), "shop", "-XX:+UseG1GC", "local 16 collect");
    assert!(sandbox.run("leaks shop.jfr").ok().stdout.contains(SECRET));
    for words in ["report shop.jfr --html -", "check shop.jfr --no-leaks --json"] {
        let shared = sandbox.run(words).stdout;
        assert!(shared.contains("threadLocals") && !shared.contains(SECRET), "{words}");
    }
    assert!(!sandbox.run("export shop.jfr --to csv -o -").ok().stdout.contains(SECRET));
    sandbox.run("redact shop.jfr -o copy").says(2, "needs a heap dump");
}
