//! Which dumps belong together, and in what order.

use std::fs;

use tenure_test_support::*;

use crate::commands::shop;

fn verdict(sandbox: &Sandbox, sources: &str) -> String {
    text(&sandbox.json_of(&format!("leaks {sources}"))["verdict"]).to_owned()
}

#[track_caller]
fn gives_no_verdict(sandbox: &Sandbox, sources: &str, why: &str) {
    let report = sandbox.json_of(&format!("leaks {sources}"));
    assert_eq!(report["verdict"], "inconclusive", "{sources}");
    assert!(text(&report["advice"]).contains(why), "{sources}: {}", report["advice"]);
}

/// Whichever is given first, and yet they can be compared on purpose.
#[track_caller]
fn tells_apart(sandbox: &Sandbox, [one, other]: [&str; 2], evidence: &str) {
    gives_no_verdict(sandbox, &format!("{one} {other}"), evidence);
    gives_no_verdict(sandbox, &format!("{other} {one}"), evidence);
    sandbox.run(&format!("diff {one} {other}")).ok();
    sandbox.run(&format!("check {one} --baseline {other} --max-growth 1GB")).ok();
}

/// Copies files into a new folder, under other names and with times in this order.
fn folder(sandbox: &Sandbox, folder: &str, copies: &[(&str, &str)]) {
    fs::create_dir(sandbox.path(folder)).unwrap();
    for (second, (from, to)) in (1..).zip(copies) {
        let to = sandbox.path(folder).join(to);
        fs::copy(sandbox.path(from), &to).unwrap();
        let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(second);
        fs::File::options().write(true).open(to).unwrap().set_modified(time).unwrap();
    }
}

fn shops() -> Sandbox {
    let sandbox = Sandbox::empty();
    for items in [100, 300, 500] {
        sandbox.write(&items.to_string(), shop(items));
    }
    sandbox
}

#[test]
fn a_folder_is_a_series_in_the_order_that_its_dumps_show() {
    let sandbox = shops();
    sandbox.write("notes", r#"{"nodes": 3}"#);
    let copies = [("500", "1"), ("500", "copy"), ("300", "2"), ("100", "3"), ("notes", "a.json")];
    folder(&sandbox, "dumps", &copies);
    let listed = sandbox.json_of("leaks 100 300 500");
    assert_eq!(listed["verdict"], "growing");
    assert_eq!(sandbox.json_of("leaks dumps"), listed);
    assert_eq!(sandbox.json_of("report dumps")["series"]["leaks"], listed["leaks"]);
    assert!(sandbox.run("report dumps").ok().stdout.starts_with("Growing"));
    assert!(sandbox.run("report dumps --html -").ok().stdout.contains(r#""verdict":"growing""#));
    assert_eq!(sandbox.run("check dumps --no-leaks").status, 1);
}

#[test]
fn a_spoilt_dump_does_not_drop_out_of_its_folder() {
    let sandbox = shops();
    sandbox.write("empty", "");
    folder(&sandbox, "dumps", &[("100", "1"), ("100", "2"), ("empty", "3.heapsnapshot")]);
    sandbox.run("check dumps --no-leaks").says(2, "3.heapsnapshot: the file is empty");
}

#[test]
fn a_wrong_order_anywhere_in_a_list_gets_no_verdict() {
    gives_no_verdict(&shops(), "300 100 500", "oldest first");
}

#[test]
fn forked_dumps_go_by_their_times_and_match_no_objects() {
    let sandbox = shops();
    for (name, items, time) in [("a", 100, 1), ("b", 300, 2), ("c", 500, 3), ("shrunk", 100, 4)] {
        let mark = format!(r#"{{"snapshot":{{"lasting_ids":false,"taken_us":{time},"#);
        sandbox.write(name, shop(items).replacen(r#"{"snapshot":{"#, &mark, 1));
    }
    sandbox.run("redact b -o redacted").ok();
    for pair in ["a b", "100 b", "a 300", "100 redacted"] {
        let diff = sandbox.json_of(&format!("diff {pair}"));
        assert_eq!(diff["matched_by"], "class", "{pair}");
        assert!(rows(&diff["classes"]).all(|class| class["added"].is_null()));
    }
    assert!(sandbox.run("diff a b").ok().stdout.contains("--stable-ids"));
    sandbox.run("top b --old a").says(2, "--stable-ids");

    let mut by_id = sandbox.json_of("leaks 100 300 500");
    assert!(by_id["leaks"][0]["survivors"].take().is_object());
    assert_eq!(sandbox.json_of("leaks a b c"), by_id);
    assert_eq!(
        ["c shrunk", "a 500", "100 c"].map(|pair| verdict(&sandbox, pair)),
        ["steady", "growing", "growing"]
    );
    gives_no_verdict(&sandbox, "shrunk c", "oldest first");
    folder(&sandbox, "dumps", &[("c", "1"), ("a", "2"), ("b", "3")]);
    assert_eq!(sandbox.json_of("leaks dumps"), by_id);
    sandbox.run("inspect dumps @3").says(0, "numbers its objects afresh");
}

#[test]
fn lua_dumps_show_their_run_and_their_order() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = Sandbox::with("kept = {} for i = 1, 20000 do kept[i] = {} end");
        for out in ["a", "b"] {
            let options = format!("--dump-on start,exit --dump-format {format}");
            sandbox.run(&format!("record -o {out} {options} app.lua")).ok();
        }
        let [start, exit, other] =
            ["a/app-start", "a/app-exit", "b/app-exit"].map(|name| format!("{name}.{format}"));
        assert_eq!(verdict(&sandbox, &format!("{start} {exit}")), "growing");
        tells_apart(&sandbox, [&start, &other], "runs that they were recorded in");
        // HPROF has only the time, which two small dumps can share.
        if format == "heapsnapshot" {
            gives_no_verdict(&sandbox, &format!("{exit} {start}"), "oldest first");
        }
    }
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_snapshots_show_their_process_even_when_ids_start_again() {
    for node in nodes([18, 26]) {
        let (sandbox, program) = (Sandbox::empty(), in_repository("workloads/node/series.cjs"));
        sandbox.output(sandbox.command(&node).args([&program, "1", "2", "3"]));
        sandbox.output(sandbox.command(&node).args([&program, "other"]));
        sandbox.run("redact 2 -o redacted").ok();
        assert_eq!(["1 2", "1 redacted"].map(|pair| verdict(&sandbox, pair)), ["growing"; 2]);
        assert_eq!(verdict(&sandbox, "2 3"), "steady", "{node}");
        gives_no_verdict(&sandbox, "2 1", "oldest first");
        tells_apart(&sandbox, ["other", "2"], "hash seeds");
        gives_no_verdict(&sandbox, "other redacted", "hash seeds");

        folder(&sandbox, "reset", &[("3", "heap-10"), ("2", "heap-9"), ("1", "heap-8")]);
        assert_eq!(sandbox.json_of("leaks reset"), sandbox.json_of("leaks 1 2 3"));
    }
}

#[test]
#[ignore = "needs the JDKs; scripts/test runs it"]
fn real_jdk_dumps_show_their_process_and_their_order() {
    for (jdk, collector) in jdks_with([(8, "Parallel"), (17, "Serial"), (25, "Z")]) {
        let sandbox = Sandbox::empty();
        for prefix in ["a", "b"] {
            sandbox.output(
                &mut sandbox.java(jdk, &format!("-XX:+Use{collector}GC ClassHeld {prefix}")),
            );
        }
        sandbox.run("redact a-2.hprof -o redacted").ok();
        assert_eq!(verdict(&sandbox, "a-1.hprof redacted"), "growing");
        tells_apart(&sandbox, ["a-1.hprof", "b-2.hprof"], "different processes");
        gives_no_verdict(&sandbox, "b-1.hprof redacted", "different processes");

        folder(&sandbox, "one", &[("a-2.hprof", "1"), ("a-1.hprof", "2")]);
        assert_eq!(verdict(&sandbox, "one"), "growing");
        folder(&sandbox, "two", &[("a-1.hprof", "1"), ("b-2.hprof", "2")]);
        gives_no_verdict(&sandbox, "two", "different processes");
    }
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_snapshots_show_their_process_and_go_by_their_names() {
    let (sandbox, program) = (Sandbox::empty(), dart_kernel("dart/series.dart"));
    sandbox.output(sandbox.tool("dart/bin/dart").args([&program, "1", "2"]));
    sandbox.output(sandbox.tool("dart/bin/dart").args([&program, "other"]));
    tells_apart(&sandbox, ["other", "2"], "isolates");

    folder(&sandbox, "numbered", &[("2", "heap-10"), ("1", "heap-9")]);
    let report = sandbox.json_of("leaks numbered");
    assert!(rows(&report["leaks"]).any(|leak| leak["holder"] == "sessions"), "{report}");
    assert_eq!(report["verdict"], "growing");
    folder(&sandbox, "copied", &[("2", "after"), ("1", "before")]);
    gives_no_verdict(&sandbox, "copied", "only the files' times");
}
