use tenure_test_support::*;

use super::JDKS;

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_dumps_when_memory_runs_out_and_says_nothing() {
    let sandbox = Sandbox::empty();
    let jvms = [(17, "G1"), (17, "Z"), (17, "Serial"), (25, "G1"), (25, "Z"), (25, "Parallel")];
    for (jdk, collector) in jdks_with(jvms) {
        let command = java(jdk, &format!("-Xmx32m -XX:+Use{collector}GC Hog recover"));
        let ran = sandbox.watch("--quiet --dump-on oom", &command).ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("hungry\nrecovered\n", ""), "{jdk} {collector}");
        let dump = sandbox.json_of("histogram out/Hog-oom.hprof");
        assert!(number(&class(&dump, "Hog$Meal")["bytes"]) > 10_000_000, "{jdk} {collector}");
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_is_told_to_exit_when_memory_runs_out_dumps_first() {
    let sandbox = Sandbox::empty();
    for jdk in jdks(JDKS) {
        let command = java(jdk, "-Xmx16m -XX:+ExitOnOutOfMemoryError Hog recover");
        assert_eq!(sandbox.watch("--dump-on oom", &command).status, 3);
        let dump = sandbox.json_of("histogram out/Hog-oom.hprof");
        assert!(number(&class(&dump, "Hog$Meal")["bytes"]) > 5_000_000, "{jdk}");
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_shows_what_filled_the_heap_after_dying_of_it() {
    let sandbox = Sandbox::empty();
    for jdk in jdks(JDKS) {
        sandbox.watch("", &java(jdk, "-Xmx32m Hog die")).says(1, "OutOfMemoryError");
        assert!(sandbox.survivors("Hog$Meal") > 200_000);
        assert_eq!(sandbox.json("allocs")["sites"][0]["function"], "Hog.main");
        let dump = sandbox.json_of("histogram out/Hog-exit.hprof");
        assert!(number(&class(&dump, "Hog$Meal")["count"]) > 200_000);
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_dumps_on_every_other_event() {
    let sandbox = Sandbox::empty();
    let events = "--dump-on start,exit,peak,gc:2,size:8MB,rss:30MB,every:700ms,signal";
    let options = format!("{events} --pause-budget 100");
    let mut running =
        Running::start(&mut sandbox.record(&options, &java(newest_jdk(), "Leak 220000 wait")));
    assert_eq!(running.line(), "ready");
    let has = |event| sandbox.files().iter().any(|name| name.starts_with(&format!("Leak-{event}")));
    for event in ["start", "size", "rss", "every", "gc"] {
        eventually(event, || has(event));
    }
    let asked = sandbox.run(&format!("dump {}", running.id())).ok();
    assert!(asked.stdout.ends_with("Leak-signal-1.hprof\n"), "{asked:?}");
    running.finish().ok();
    for (dump, sessions) in [("signal-1", true), ("exit", true), ("start", false)] {
        let histogram = sandbox.run(&format!("histogram out/Leak-{dump}.hprof")).ok().stdout;
        assert_eq!(histogram.contains("220,000"), sessions, "{histogram}");
    }

    let options = "--dump-on peak --pause-budget 100";
    let mut running = Running::start(&mut sandbox.record(options, &java(17, "Leak 220000 wait")));
    assert_eq!(running.line(), "ready");
    eventually("peak", || has("peak"));
    running.finish().ok();
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_without_its_management_modules_is_counted_but_not_dumped() {
    let sandbox = Sandbox::empty();
    let ran = sandbox.watch("", &java(newest_jdk(), "--limit-modules java.base Leak 1000 return"));
    ran.says(0, "lacks the jdk.management module");
    assert_eq!(sandbox.survivors("Leak$Session"), 1000);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_recording_names_the_class_value_that_leaks() {
    let sandbox = Sandbox::empty();
    sandbox.watch("", &java(17, "ClassHeld")).ok();
    assert_eq!(sandbox.run("check out --max-heap 10MB").status, 1);
    let leak = &sandbox.json_of("leaks out/ClassHeld-exit.hprof")["leaks"][0];
    assert_eq!(leak["holder"], "ClassHeld.BY_CLASS");
}
