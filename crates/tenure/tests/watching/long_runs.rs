//! What a run of days needs: dumps that give way, the user's own upload, and reports in mid-run.

use std::fs;

use tenure_test_support::*;

fn start(options: &str) -> (Sandbox, Running) {
    let sandbox = Sandbox::with_file(
        "carts.cjs",
        fs::read(in_repository("workloads/container/carts.cjs")).unwrap(),
    );
    let mut running = Running::start(&mut sandbox.record(options, &[&node(24), "carts.cjs"]));
    assert_eq!(running.line(), "ready");
    running.write("\n");
    assert_eq!(running.line(), "filled");
    (sandbox, running)
}

#[test]
#[ignore = "needs Node"]
fn real_node_periodic_dumps_keep_within_the_limit_with_the_first_and_the_latest() {
    let (sandbox, running) = start("-q --dump-on every:100ms,exit --dump-limit 40MB");
    let bytes_in = |folder: &std::path::Path| -> u64 {
        fs::read_dir(folder)
            .unwrap()
            .flatten()
            .flat_map(|it| it.metadata())
            .map(|it| it.len())
            .sum()
    };
    let scratch = sandbox.path(format!("out/.scratch-{}", running.id()));
    eventually("the tenth dump is whole", || {
        // In this order, a dump that is moved meanwhile is not counted twice.
        assert!(bytes_in(&sandbox.path("out")) + bytes_in(&scratch) <= 40_000_000);
        sandbox.files().iter().any(|name| name.len() == "carts-every-10.heapsnapshot".len())
    });
    assert_eq!(running.finish().ok().stderr, "");
    let dumps = sandbox.files();
    assert!(
        dumps.len() < 10
            && ["carts-every-1.heapsnapshot", "carts-exit.heapsnapshot"]
                .iter()
                .all(|it| dumps.contains(&it.to_string())),
        "{dumps:?}"
    );
}

#[test]
#[ignore = "needs Node"]
fn real_node_each_compressed_dump_and_profile_goes_to_the_users_command() {
    let sandbox = Sandbox::with_file(
        "upload.cjs",
        "require('fs').appendFileSync('log', process.argv.slice(2).join('|') + '\\n'); setTimeout(() => {}, 200)",
    );
    sandbox.write(
        "app.cjs",
        "class Item {}; globalThis.kept = Array.from({ length: 1e5 }, () => new Item());",
    );
    let mut tenure = sandbox.tenure("record -q --dump-on start,exit --compress --pprof-every 1h");
    tenure.args(["-o", "a b;$c", "--on-dump", &format!("{} upload.cjs '$(x) y'", node(24))]);
    assert_eq!(Ran::of(tenure.args(["--", &node(24), "app.cjs"]), "").ok().stderr, "");
    let (out, names) = (
        sandbox.path("a b;$c"),
        ["app-start.heapsnapshot.zst", "app-exit.heapsnapshot.zst", "app.pb.gz"],
    );
    let expected = names.map(|name| format!("$(x) y|{}\n", out.join(name).display())).concat();
    assert_eq!(fs::read_to_string(sandbox.path("log")).unwrap(), expected);

    fs::rename(out, sandbox.path("out")).unwrap();
    assert!(fs::read(sandbox.path("out").join(names[1])).unwrap().starts_with(b"\x28\xb5\x2f\xfd"));
    assert_eq!(sandbox.last_census()["Item"], 100_000);
    sandbox.run("check out --max-count Item=100000").ok();
    sandbox.run("export out --to pprof -o whole.pb.gz").ok();
    assert!(
        fs::read(sandbox.path("whole.pb.gz")).unwrap()
            == fs::read(sandbox.path("out/app.pb.gz")).unwrap()
    );
    sandbox
        .run("record --on-dump no-such-upload app.cjs")
        .says(2, "there is no command no-such-upload");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_recording_can_be_read_and_followed_while_it_is_written() {
    let (sandbox, running) = start("-q --dump-on signal");
    eventually("it has sizes", || sandbox.run("report out --json").stdout.contains("heap_bytes"));
    for command in ["report", "leaks"] {
        let ran = sandbox.run(&format!("{command} out"));
        ran.says(0, "is still being written");
        assert!(!ran.stdout.contains("not measured"), "{ran:?}");
    }
    let viewer = sandbox.view("out");
    let (before, report) = (viewer.ask("sources"), viewer.ask("report"));
    assert!(
        before["is_live"] == true
            && rows(&before["sources"]).count() == 1
            && report["partial"] == true
    );

    sandbox.run(&format!("dump {}", running.id())).ok();
    running.finish().ok();
    let after = viewer.ask("sources");
    assert!(after["is_live"] == false && after["revision"] != before["revision"]);
    assert_eq!(after["sources"][1]["name"], "carts-signal-1.heapsnapshot");
    assert_eq!(viewer.ask("report")["partial"], false);
}
