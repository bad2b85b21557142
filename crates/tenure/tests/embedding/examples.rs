//! The example VMs, whose programs have known answers.

use std::process::Command;

use tenure_test_support::*;

use crate::support::*;

#[allow(dead_code)]
#[path = "../../../tenure-recorder/examples/tiny_vm.rs"]
mod tiny_vm;

/// A request and its body last until the next request is complete, unless it is logged.
fn deaths_in_the_c_example() -> Vec<Option<u64>> {
    let mut deaths = vec![None; 6];
    for request in 1..=10_000 {
        if request % 10 == 0 {
            deaths.extend([None; 3]);
        } else {
            let next_is_complete = deaths.len() as u64 + 4 + u64::from(request % 10 == 9);
            deaths.extend([Some(next_is_complete); 2]);
        }
    }
    deaths
}

#[test]
fn the_c_example_gives_exact_deaths_a_culprit_and_a_dump() {
    for level in ["exact", "trace"] {
        let (sandbox, _) = run_c(&example_sources(), &["out", level]);
        assert_same_deaths(&deaths(&sandbox, "out"), &deaths_in_the_c_example());
        assert_eq!(json(&sandbox, "report out")["growing_sites"][0]["function"], "serve");
        let dump = json(&sandbox, "histogram out/server-exit.heapsnapshot");
        let bodies = rows(&dump["classes"]).find(|class| class["name"] == "Body").unwrap();
        assert_eq!(bodies["count"], 1001);
    }
}

#[test]
fn the_c_example_gives_brackets_at_the_level_below_which_cannot_be_simulated() {
    let (sandbox, _) = run_c(&example_sources(), &["out", "allocations"]);
    let report = json(&sandbox, "lifetimes out");
    assert_eq!(report["timing"], "bracketed");
    assert_eq!(report["total"]["died"], 18_000);
    sandbox.run("simulate out").says(2, "only bracketed");
}

#[test]
#[ignore = "needs pkg-config"]
fn pkg_config_links_the_installed_library_both_ways() {
    let prefix = tempfile::tempdir().unwrap();
    let mut install = Command::new(in_repository("scripts/install-capi"));
    Ran::of(install.arg(prefix.path()).arg(libraries()), "").ok();
    for linking in ["--shared", "--static"] {
        if linking == "--static" {
            std::fs::remove_file(prefix.path().join("lib/libtenure.so")).unwrap();
        }
        let mut query = Command::new("pkg-config");
        query.env("PKG_CONFIG_PATH", prefix.path().join("lib/pkgconfig"));
        let flags = Ran::of(query.args(["--cflags", "--libs", linking, "tenure"]), "").ok().stdout;

        let sandbox = Sandbox::with("");
        compile(&sandbox, &example_sources(), &flags.split_whitespace().collect::<Vec<_>>());
        let mut program = sandbox.command("./program");
        Ran::of(program.arg("out").env("LD_LIBRARY_PATH", prefix.path().join("lib")), "").ok();
        assert_same_deaths(&deaths(&sandbox, "out"), &deaths_in_the_c_example());
    }
}

#[test]
fn the_rust_example_gives_exact_deaths_on_several_threads_at_once() {
    let (sandbox, heaps) = (Sandbox::with(""), [10_000, 12_000, 14_000]);
    std::thread::scope(|scope| {
        for rounds in heaps {
            let folder = sandbox.path(rounds.to_string());
            scope.spawn(move || assert_eq!(tiny_vm::run(&folder, rounds).unwrap().misuses, 0));
        }
    });
    for rounds in heaps {
        // Nine scratch pairs die as the ninth is born, and the tenth is kept.
        let death = |id: u64| (!id.is_multiple_of(10)).then_some(id / 10 * 10 + 9);
        let expected: Vec<_> = (1..=rounds * 10).map(death).collect();
        assert_same_deaths(&deaths(&sandbox, &rounds.to_string()), &expected);
        assert_eq!(
            json(&sandbox, &format!("report {rounds}"))["growing_sites"][0]["function"],
            "remember"
        );
        let dump = json(&sandbox, &format!("histogram {rounds}/demo-exit.heapsnapshot"));
        assert_eq!(dump["classes"][0]["count"], rounds);
    }
}

#[test]
fn simulate_takes_sizes_and_a_granularity() {
    let sandbox = Sandbox::with("");
    tiny_vm::run(&sandbox.path("out"), 1000).unwrap();
    let report = json(&sandbox, "simulate out");
    assert_eq!(report["peak_live_bytes"], number(&report["allocated_bytes"]) / 10_000 * 1008);
    assert_eq!(rows(&report["trials"]).count(), 20);

    let words = "simulate out --heap-sizes 60kB,200kB --nursery-sizes 4kB --granularity 10kB";
    insta::assert_snapshot!(sandbox.run(words).ok().stdout.split_once('\n').unwrap().1);
    let picked = sandbox.run(&format!("{words} --filter sweep|gen --limit 3 --json")).ok().stdout;
    let picked: serde_json::Value = serde_json::from_str(&picked).unwrap();
    let models: Vec<_> = rows(&picked["trials"]).map(|trial| &trial["model"]).collect();
    assert_eq!(models, ["mark-sweep", "mark-sweep", "generational"]);
    assert_eq!(picked["omitted"], 1);

    sandbox.run("simulate out --granularity 0").says(2, "at least one byte");
    sandbox.run("simulate out --as-recorded --heap-sizes 1MB").says(2, "cannot be used with");
}
