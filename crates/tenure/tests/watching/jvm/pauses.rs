//! Heaps that are far too large for a dump in mid-run, or before SIGTERM is passed on.

use rustix::process::Signal;
use tenure_system::Process;
use tenure_test_support::*;

/// Whether there is a `peak` dump of all four million objects, or of most.
fn has_large_peak(sandbox: &Sandbox) -> bool {
    let peaks = sandbox.files().into_iter().filter(|file| file.starts_with("Bulk-peak"));
    peaks.flat_map(|file| sandbox.path("out").join(file).metadata()).any(|it| it.len() > 60_000_000)
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_has_a_long_peak_dump_put_off_unless_it_is_named() {
    let (sandbox, command) = (Sandbox::empty(), java(newest_jdk(), "Bulk 4"));
    let mut running = Running::start(&mut sandbox.record("--quiet", &command));
    running.line();
    let notes = || sandbox.json_of("histogram out/Bulk.tenure")["recording"]["notes"].to_string();
    eventually("it is put off", || {
        sandbox.run("histogram out/Bulk.tenure").status == 0 && notes().contains("put off")
    });
    running.finish().ok();
    assert!(!has_large_peak(&sandbox) && sandbox.path("out/Bulk-exit.hprof").exists());

    let mut running = Running::start(&mut sandbox.record("--quiet --dump-on peak", &command));
    running.line();
    eventually("it is dumped", || has_large_peak(&sandbox));
    running.finish().ok();
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_has_no_long_dump_between_sigterm_and_its_hooks() {
    let (sandbox, command) = (Sandbox::empty(), java(newest_jdk(), "-Xmx1g Bulk 16"));
    for through_tenure in [true, false] {
        let mut running = Running::start(&mut sandbox.record("--quiet --dump-on exit", &command));
        let jvm = running.line().parse().unwrap();
        let target = if through_tenure { running.id() } else { jvm };
        Process::with_id(target).signal(Signal::TERM).unwrap();
        assert_eq!(running.line(), "hook");
        assert_eq!(running.finish().status, 143);
        assert_eq!(sandbox.files(), ["Bulk.tenure"], "{through_tenure}");
    }
}
