//! Real moving collectors, through the binding in `examples/mmtk`.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tenure_test_support::*;

use crate::support::*;

static BINDING: LazyLock<String> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(in_repository("examples/mmtk"));
    let built = Ran::of(cargo.args(["build", "--locked", "--message-format=json"]), "").ok();
    let messages = built.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut programs = messages.filter_map(|message| Some(message["executable"].as_str()?.into()));
    programs.next_back().unwrap()
});

pub struct Run {
    pub sandbox: Sandbox,
    /// The binding's own counts.
    pub counts: Value,
    pub brute_force: Vec<Option<u64>>,
}

/// Records into `out`.
pub fn record(plan: &str, level: &str, objects: usize) -> Run {
    let (sandbox, count) = (Sandbox::with(""), objects.to_string());
    let ran = Ran::of(sandbox.command(&BINDING).args([plan, level, &count, "out"]), "").ok();
    let lines = fs::read_to_string(sandbox.path("out/deaths.txt")).unwrap();
    let brute_force: Vec<_> = lines.lines().map(|line| line.parse().ok()).collect();
    assert_eq!(brute_force.len(), objects);
    Run { sandbox, counts: serde_json::from_str(&ran.stdout).unwrap(), brute_force }
}

fn ids_and_deaths_hold(plan: &str, moving: bool) -> Run {
    let run = record(plan, "trace", 1_000_000);
    let Run { sandbox, counts, brute_force } = &run;
    let recording = &json(sandbox, "histogram out")["recording"];
    println!("{plan}: {counts} {recording}");
    let count = |name: &str| number(&counts[name]);
    assert!(if moving { count("moves") >= 100_000 } else { count("moves") == 0 });
    assert!(count("ids_checked") >= count("moves").max(10_000));
    assert_eq!((count("wrong_ids"), recording["misuses"].as_u64()), (0, Some(0)));
    assert!(number(&recording["major_collections"]) > 1);

    assert_same_deaths(&deaths(sandbox, "out"), brute_force);
    assert_same_deaths(&deaths(sandbox, "out --replay"), brute_force);
    sandbox.run("export out --to htrace -o out.htrace").ok();
    assert_same_deaths(&deaths(sandbox, "out.htrace"), brute_force);
    run
}

#[test]
#[ignore = "builds MMTk"]
fn mmtk_semispace_is_followed_and_simulated_to_the_byte() {
    let Run { sandbox, counts, .. } = ids_and_deaths_hold("SemiSpace", true);
    let report = json(&sandbox, "simulate out --as-recorded");
    let semispace = rows(&report["trials"]).find(|trial| trial["model"] == "semispace").unwrap();
    assert_eq!(semispace["cost"]["copied_bytes"], counts["moved_bytes"]);
}

#[test]
#[ignore = "builds MMTk"]
fn mmtk_gencopy_is_followed() {
    ids_and_deaths_hold("GenCopy", true);
}

#[test]
#[ignore = "builds MMTk"]
fn mmtk_genimmix_is_followed() {
    ids_and_deaths_hold("GenImmix", true);
}

#[test]
#[ignore = "builds MMTk"]
fn mmtk_marksweep_is_followed() {
    ids_and_deaths_hold("MarkSweep", false);
}

#[test]
#[ignore = "builds MMTk"]
fn mmtk_markcompact_is_followed() {
    ids_and_deaths_hold("MarkCompact", true);
}
