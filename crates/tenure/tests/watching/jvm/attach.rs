use rustix::process::Signal;
use tenure_test_support::*;

use super::JDKS;

fn start(sandbox: &Sandbox, command: &[&str]) -> Running {
    let mut running = Running::start(sandbox.command(command[0]).args(&command[1..]));
    assert!(running.line().starts_with("ready"));
    running
}

fn attach(sandbox: &Sandbox, running: &Running) -> Ran {
    let _ = std::fs::remove_dir_all(sandbox.path("out"));
    sandbox.run(&format!("attach {} -o out --duration 200ms", running.id()))
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_can_be_attached_to_again_and_again_and_is_left_as_it_was() {
    let sandbox = Sandbox::empty();
    for jdk in jdks(JDKS) {
        let flag = "-Xcheck:jni -XX:+EnableDynamicAgentLoading";
        let running = start(&sandbox, &java(jdk, &format!("{flag} Leak 5000 wait")));
        for _ in 0..2 {
            let ran = attach(&sandbox, &running).ok();
            assert!(!ran.stderr.contains("another agent"), "{ran:?}");
            assert_eq!(sandbox.survivors("Leak$Session"), 5000);
            assert_eq!(sandbox.files(), ["Leak-exit.hprof", "Leak.tenure"]);
        }
        let dump = sandbox.run(&format!("dump {}", running.id())).ok().stdout;
        let histogram = sandbox.json_of(&format!("histogram {dump}"));
        assert_eq!(class(&histogram, "Leak$Session")["count"], 5000);

        let mut jcmd = sandbox.command(&tool(&format!("jdk{jdk}/bin/jcmd")));
        let threads = sandbox.output(jcmd.args([&running.id().to_string(), "Thread.print"]));
        assert!(threads.contains("\"main\"") && !threads.contains("Tenure"), "{threads}");
        let ran = running.finish().ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("ready\n5000\n", ""));
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_ends_while_attached_is_counted_before_its_hooks() {
    let sandbox = Sandbox::empty();
    let command = java(17, "Endings return");
    let mut running = Running::start(sandbox.command(command[0]).args(&command[1..]));
    // It has its handlers once it has the thread for them.
    let tasks = || std::fs::read_dir(format!("/proc/{}/task", running.id())).unwrap().flatten();
    let name = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("comm"));
    eventually("it runs", || tasks().flat_map(name).any(|name| name.starts_with("Common-Clean")));
    let tenure = Running::start(&mut sandbox.tenure(&format!("attach {} -o out", running.id())));
    eventually("it is attached", || sandbox.path("out/Endings.tenure").exists());
    let second = sandbox.run(&format!("attach {} -o second", running.id()));
    second.says(2, "already recording");
    running.write("steady\n");
    assert_eq!(running.finish().ok().stdout, "ready steady\nhook in Thread-0\n");
    tenure.finish().ok();
    assert_eq!(sandbox.survivors("Endings$Entry"), 1000);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_refuses_is_left_alone_and_we_say_what_would_work() {
    let sandbox = Sandbox::empty();
    sandbox.write("options", "-XX:+DisableAttachMechanism -XX:+PerfDisableSharedMem");
    let refusals = [
        (17, "@options", "without -XX:+DisableAttachMechanism"),
        (17, "-XX:+DisableAttachMechanism", "without -XX:+DisableAttachMechanism"),
        (25, "-XX:+DisableAttachMechanism -XX:-UsePerfData", "without -XX:+DisableAttachMechanism"),
        (25, "-XX:-EnableDynamicAgentLoading", "with -XX:+EnableDynamicAgentLoading"),
    ];
    for (jdk, flags, advice) in refusals {
        let running =
            start(&sandbox, &java(jdk.min(newest_jdk()), &format!("{flags} Leak 10 wait")));
        attach(&sandbox, &running).says(2, advice);
        let ran = running.finish().ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("ready\n10\n", ""));
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn jdk_versions_8_is_too_old_and_runs_unharmed() {
    let sandbox = Sandbox::empty();
    let main = r#"System.out.println("ready"); System.in.read();"#;
    sandbox.write(
        "Old.java",
        format!(
            "class Old {{ public static void main(String[] a) throws Exception {{ {main} }} }}"
        ),
    );
    sandbox.output(sandbox.tool("jdk8/bin/javac").env("LC_ALL", "C.UTF-8").arg("Old.java"));
    let command = ["env", "LC_ALL=C.UTF-8", &tool("jdk8/bin/java"), "Old"];
    let ran = sandbox.watch("", &command);
    ran.says(0, "needs Java 17 or later");
    assert_eq!(ran.stdout, "ready\n");
    let running = start(&sandbox, &command);
    attach(&sandbox, &running).says(2, "needs Java 17 or later");
    assert_eq!(running.finish().ok().stdout, "ready\n");
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_prints_no_threads_if_it_is_stopped_or_starting_or_asked_twice_at_once() {
    let sandbox = Sandbox::empty();
    for (jdk, flags) in
        jdks(JDKS).flat_map(|jdk| [(jdk, ""), (jdk, "-Xrs"), (jdk, "-XX:-UsePerfData")])
    {
        let words = format!("-XX:+EnableDynamicAgentLoading {flags} Leak 10 wait");
        let mut running = Running::start(&mut sandbox.java(jdk, &words));
        let process = tenure_system::Process::with_id(running.id());
        eventually("it is a JVM", || process.maps().contains("libjvm.so"));
        let attach = |out| {
            let _ = std::fs::remove_dir_all(sandbox.path(out));
            sandbox.tenure(&format!("attach {} -o {out} --duration 1ms", process.id()))
        };
        running.signal(Signal::STOP);
        eventually("it stops", || process.status("State:").unwrap() == "T");
        Ran::of(&mut attach("out"), "").says(2, "it is stopped");
        running.signal(Signal::CONT);

        let both =
            ["out", "other"].map(|out| Running::start(&mut attach(out))).map(Running::finish);
        assert!(both.iter().any(|ran| ran.status == 0), "{both:?}");
        assert_eq!(running.line(), "ready");
        assert_eq!(running.finish().ok().stdout, "ready\n10\n", "{jdk} {flags}");
    }
}
