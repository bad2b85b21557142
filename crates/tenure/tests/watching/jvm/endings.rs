use rustix::process::Signal;
use tenure_test_support::*;

use super::JDKS;

fn feed(running: &mut Running) {
    running.write("steady\n");
    assert_eq!(running.line(), "ready steady");
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_ends_as_without_us_and_is_counted_before_its_hooks() {
    let sandbox = Sandbox::empty();
    let endings = [("return", 0), ("thread", 0), ("exit", 3), ("halt", 4), ("throw", 1)];
    for jvm in [(17, "-XX:+UseG1GC"), (newest_jdk(), "-XX:+UseZGC")] {
        for (ending, status) in endings {
            let ran = sandbox.unchanged(&java(jvm.0, &format!("{} Endings {ending}", jvm.1)), feed);
            assert_eq!((ran.status, ran.stdout.contains("hook in")), (status, ending != "halt"));
            assert_eq!(sandbox.survivors("Endings$Entry"), 1000, "{jvm:?} {ending}");
            assert_eq!(sandbox.files(), ["Endings-exit.hprof", "Endings.tenure"]);
        }
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_gets_its_signal_after_the_last_census() {
    let sandbox = Sandbox::empty();
    for (jdk, words) in jdks_with([(17, "Endings sleep"), (25, "-XX:+UseZGC Endings spin")]) {
        let ran = sandbox.unchanged(&java(jdk, words), |running| {
            feed(running);
            running.signal(Signal::TERM);
        });
        assert!(ran.status == 143 && ran.stdout.contains("hook in"), "{ran:?}");
        assert_eq!(sandbox.survivors("Endings$Entry"), 1000);
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_keeps_the_variables_of_main_however_it_ends() {
    let sandbox = Sandbox::empty();
    for (jdk, ending) in
        jdks_with([(17, "throw"), (25, "throw"), (17, "exit"), (25, "halt"), (17, "pool")])
    {
        sandbox.watch("--dump-on none", &java(jdk, &format!("Leak 150000 {ending}")));
        assert_eq!(sandbox.survivors("Leak$Session"), 150_000, "{jdk} {ending}");
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_runs_a_tangled_main_as_it_was_written() {
    let sandbox = Sandbox::empty();
    for jdk in jdks(JDKS) {
        let ran = sandbox.unchanged(&java(jdk, "Maze"), |_| {}).ok();
        assert!(ran.stdout.contains("NullPointerException"), "{ran:?}");
        assert_eq!(sandbox.survivors("Maze$Crumb"), 500);
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_carries_on_if_tenure_dies() {
    let sandbox = Sandbox::empty();
    let mut command =
        sandbox.record("--quiet --dump-on oom", &java(newest_jdk(), "Leak 1000 wait"));
    let temporary = tempfile::tempdir().unwrap();
    let mut running = Running::start(command.env("TMPDIR", temporary.path()));
    assert_eq!(running.line(), "ready");
    running.signal(Signal::KILL);
    let ran = running.finish();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("ready\n1000\n", ""));
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_carries_on_if_tenure_stalls() {
    let sandbox = Sandbox::empty();
    let mut running = Running::start(&mut sandbox.record("--quiet", &java(17, "Endings exit")));
    let recording = || sandbox.run("report out --json").stdout.contains("\"resident");
    eventually("it is being recorded", recording);
    running.signal(Signal::STOP);
    feed(&mut running);
    let hook = running.line();
    running.signal(Signal::CONT);
    assert_eq!((&*hook, running.finish().status), ("hook in Thread-0", 3));
}
