use tenure_test_support::*;

use super::{line_of, source};

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_is_recorded_under_a_script_whose_output_stays_the_same() {
    let sandbox = Sandbox::empty();
    let (home, leak) = (tool(&format!("jdk{}/bin", newest_jdk())), source("Leak"));
    let script = format!(
        "export LC_ALL=C.UTF-8
        {home}/java -version 2>&1 | head -1
        {home}/javac -d classes {leak}
        {home}/jar --create --file shop.jar --main-class Leak -C classes .
        {home}/java -server -jar shop.jar 700 exit"
    );
    assert_eq!(sandbox.unchanged(&["sh", "-c", &script], |_| {}).status, 3);
    assert_eq!(sandbox.files(), ["shop-exit.hprof", "shop.tenure"]);
    assert_eq!(sandbox.survivors("Leak$Session"), 700);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_runs_a_source_file() {
    let sandbox = Sandbox::empty();
    let mut command = sandbox.record("", &[&source("Leak"), "100000", "return"]);
    Running::start(command.env("PATH", tool("jdk17/bin"))).finish().ok();
    assert_eq!(sandbox.files(), ["Leak-exit.hprof", "Leak.tenure"]);
    assert_eq!(sandbox.survivors("Leak$Session"), 100_000);
    assert_eq!(
        sandbox.json("lifetimes --filter ^Leak.open$")["sites"][0]["line"],
        line_of("Leak", "// the leak")
    );
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_keeps_the_users_own_agent_options_and_preloads() {
    let sandbox = Sandbox::with_file("manifest", "Premain-Class: Helper\n");
    let mut jar = sandbox.command(&tool("jdk17/bin/jar"));
    sandbox.output(jar.env("LC_ALL", "C.UTF-8").args(["cfm", "helper.jar", "manifest"]));
    let script = format!("{} && true", java(17, "Leak 700 return").join(" "));
    let mut command = sandbox.record("--dump-on none", &["sh", "-c", &script]);
    command.env("JAVA_TOOL_OPTIONS", "-javaagent:helper.jar").env("LD_PRELOAD", "libanl.so.1");
    assert_eq!(Running::start(&mut command).finish().ok().stdout, "preloaded true\nready\n");
    assert_eq!(sandbox.survivors("Leak$Session"), 700);
}

#[test]
#[ignore = "needs the JDKs"]
fn jdk_versions_25_runs_an_instance_main_with_virtual_threads() {
    let sandbox = Sandbox::with_file(
        "Shop.java",
        "record Order(long[] lines) {}
        void main() {
            var orders = new ConcurrentLinkedQueue<Order>();
            try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 4000; i++) threads.execute(() -> {
                    Thread.yield();
                    orders.add(new Order(new long[998]));
                });
            }
        }",
    );
    let command = ["env", "LC_ALL=C.UTF-8", &tool("jdk25/bin/java"), "Shop.java"];
    sandbox.watch("--dump-on none", &command).ok();
    assert_eq!(sandbox.survivors("Shop$Order"), 4000);
    let first = &sandbox.json("allocs")["sites"][0];
    assert!(first["file"] == "Shop.java" && first["line"] == 7, "{first}");
    assert_within(15, number(&first["live_bytes"]), 4000 * 8000);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_runs_no_program_says_and_does_the_same() {
    let sandbox = Sandbox::empty();
    for words in ["-version", "-Xmx1k Leak", "-XX:+NoSuchFlag Leak", "NoSuchClass"] {
        let command = java(newest_jdk(), words);
        let alone = Ran::of(sandbox.command(command[0]).args(&command[1..]), "");
        let recorded = sandbox.watch("--quiet", &command);
        let theirs = recorded.stderr.lines().filter(|line| !line.starts_with("tenure: "));
        assert_eq!(theirs.collect::<Vec<_>>(), alone.stderr.lines().collect::<Vec<_>>());
        assert_eq!((recorded.status, recorded.stdout), (alone.status, alone.stdout));
    }
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_that_outlives_us_can_still_start_others() {
    let sandbox = Sandbox::empty();
    let leak = java(17, "Leak 10").join(" ");
    // The first JVM waits on a pipe that is closed only once Tenure has gone.
    let daemon = format!("until [ -e go ]; do sleep 0.05; done | {leak} wait; {leak} return");
    let script =
        format!("({daemon}; touch done) >log 2>&1 & until [ -s log ]; do sleep 0.05; done");
    let temporary = tempfile::tempdir().unwrap();
    let mut command = sandbox.record("", &["sh", "-c", &script]);
    Running::start(command.env("TMPDIR", temporary.path())).finish().ok();
    sandbox.write("go", "");
    eventually("the daemon ends", || sandbox.path("done").exists());
    assert_eq!(std::fs::read_to_string(sandbox.path("log")).unwrap(), "ready\n10\nready\n");
    assert_eq!(sandbox.survivors("Leak$Session"), 10);
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_cannot_load_from_a_noexec_folder_and_we_say_what_would_work() {
    let (sandbox, folder) = (Sandbox::empty(), tempfile::tempdir().unwrap());
    let record = |command: &str| {
        let script =
            format!("mount -t tmpfs -o noexec none $TMPDIR && {} record -- {command}", binary());
        let mut unshare = sandbox.command("unshare");
        unshare.args(["--map-root-user", "--mount", "sh", "-c", &script]);
        Ran::of(unshare.env("TMPDIR", folder.path()), "")
    };
    let (leak, advice) = (java(17, "Leak 10 exit").join(" "), "mounted noexec. Set TMPDIR");
    record(&leak).says(2, advice);
    record(&format!("env {leak}")).says(3, advice);
}
