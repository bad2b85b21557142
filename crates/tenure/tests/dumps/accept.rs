//! `check --accept` on real heaps: what is left without the accepted leak must be steady.

use serde_json::Value;
use tenure_test_support::*;

/// The second leak of the programs in `workloads/accept`, with the holder's end and the class.
const SECOND_LEAKS: [(&str, &str, &str); 3] =
    [("class", "fresh", "Fresh"), ("same", "fresh", "Known"), ("entry", "", "Fresh")];

/// `make` runs the program with these arguments, and leaves its dumps or recording in `out`.
fn only_the_known_leak_passes(make: impl Fn(&Sandbox, [&str; 2])) {
    for collection in ["list", "map"] {
        let run = |second| {
            let sandbox = Sandbox::empty();
            std::fs::create_dir(sandbox.path("out")).unwrap();
            make(&sandbox, [collection, second]);
            sandbox
        };
        let alone = run("none");
        let known = alone.json("leaks")["leaks"][0].clone();
        let check = |sandbox: &Sandbox, fingerprints: &[&Value]| {
            let lines: Vec<_> = fingerprints.iter().map(|one| text(one)).collect();
            sandbox.write("known", lines.join("\n"));
            let ran = sandbox.run("check out --no-leaks --accept known --json");
            (ran.status, serde_json::from_str::<Value>(&ran.stdout).unwrap()["no_leaks"].take())
        };
        let (status, gate) = check(&alone, &[&known["fingerprint"]]);
        assert_eq!((status, text(&gate["remainder"])), (0, "steady"), "{collection}: {gate}");

        for (second, holder, class) in SECOND_LEAKS {
            let sandbox = run(second);
            let (status, gate) = check(&sandbox, &[&known["fingerprint"]]);
            let context = format!("{collection} {second}: {gate}");
            let holder = if holder.is_empty() { text(&known["holder"]) } else { holder };
            let is_second = |leak: &Value| {
                text(&leak["class"]).ends_with(class)
                    && text(&leak["holder"]).to_lowercase().ends_with(&holder.to_lowercase())
            };
            assert!(status == 1 && rows(&gate["leaks"]).any(is_second), "{context}");

            let shown = rows(&gate["leaks"]).map(|leak| &leak["fingerprint"]);
            let all: Vec<_> = shown.chain([&known["fingerprint"]]).collect();
            assert_eq!(check(&sandbox, &all).0, 0, "{context}");
        }
    }
}

/// `program` starts one of the workloads, which dumps its own heap twice.
fn dumps_of(program: &[&str]) -> impl Fn(&Sandbox, [&str; 2]) {
    move |sandbox, arguments| {
        let mut command = sandbox.command(program[0]);
        sandbox.output(command.args(&program[1..]).args(arguments).args(["40", "out/heap"]));
    }
}

#[test]
fn a_second_leak_fails_beside_an_accepted_one_in_a_recording() {
    only_the_known_leak_passes(|sandbox, arguments| {
        let program = in_repository("workloads/accept/two.lua");
        Ran::of(sandbox.tenure("record -q -o out").arg(program).args(arguments), "").ok();
    });
}

#[test]
fn a_dump_from_just_before_the_end_clears_no_holder() {
    let sandbox = Sandbox::with(&format!(
        "{}require('tenure').dump()",
        include_str!("../../../../workloads/accept/two.lua")
    ));
    sandbox.run("record -q -o out app.lua list class").ok();
    sandbox.write("known", text(&sandbox.json("leaks")["leaks"][0]["fingerprint"]));
    let ran = sandbox.run("check out --no-leaks --accept known");
    assert!(ran.status == 1 && ran.stdout.contains("are kept by fresh"), "{ran:?}");
}

#[test]
fn without_a_dump_a_second_site_fails_beside_an_accepted_one() {
    let sandbox = Sandbox::with(
        "known, fresh = {}, {}
         for at = 1, 30000 do
           known[at] = { at, at, at, at }
           if ... and at % 12 == 0 then fresh[#fresh + 1] = ('x'):rep(100) .. at end
         end",
    );
    sandbox.run("record -q -o one --dump-on none app.lua").ok();
    sandbox.run("record -q -o two --dump-on none app.lua yes").ok();
    let leaks = sandbox.json_of("leaks one");
    let known = rows(&leaks["leaks"]).map(|leak| format!("{}\n", text(&leak["fingerprint"])));
    sandbox.write("known", known.collect::<String>());
    sandbox.run("check one --no-leaks --accept known").ok();
    let ran = sandbox.run("check two --no-leaks --accept known");
    assert!(ran.status == 1 && ran.stdout.contains("app.lua:4"), "{ran:?}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_second_leak_fails_beside_an_accepted_one() {
    only_the_known_leak_passes(dumps_of(&[&node(24), &in_repository("workloads/accept/two.cjs")]));
}

#[test]
#[ignore = "needs Node"]
fn real_node_recording_of_a_second_leak_never_passes() {
    let (sandbox, program) = (Sandbox::empty(), in_repository("workloads/accept/two.cjs"));
    std::fs::create_dir(sandbox.path("out")).unwrap();
    dumps_of(&[&node(24), &program])(&sandbox, ["list", "none"]);
    sandbox.write("known", text(&sandbox.json("leaks")["leaks"][0]["fingerprint"]));
    sandbox
        .watch("-q --pause-budget 0 --dump-on exit", &[&node(24), &program, "list", "class"])
        .ok();
    sandbox.use_stored_recording("two");
    let ran = sandbox.run("check out --no-leaks --accept known");
    let is_named = ran.stdout.contains("besides 1 accepted leak") && ran.stdout.contains("Fresh");
    assert!(ran.status == 1 && is_named, "{ran:?}");
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_second_leak_fails_beside_an_accepted_one() {
    only_the_known_leak_passes(dumps_of(&java(17, "Two")));
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_second_leak_fails_beside_an_accepted_one() {
    only_the_known_leak_passes(dumps_of(&[
        &tool("dart/bin/dart"),
        &dart_kernel("accept/two.dart"),
    ]));
}
