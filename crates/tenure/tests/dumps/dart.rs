use std::collections::BTreeMap;

use serde_json::json;
use tenure_test_support::*;

/// With the VM service, it also asks the VM for retained sizes.
fn zoo(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.output(sandbox.tool("dart/bin/dart").args(flags).arg(dart_kernel("dart/zoo.dart")));
    sandbox
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_retained_sizes_equal_the_vms() {
    let sandbox = zoo(&["--enable-vm-service=0/127.0.0.1", "--no-dds"]);
    let theirs = std::fs::read(sandbox.path("retained.json")).unwrap();
    let mut theirs: BTreeMap<String, Vec<u64>> = serde_json::from_slice(&theirs).unwrap();
    theirs.values_mut().for_each(|sizes| sizes.sort_by(|a, b| b.cmp(a)));
    let mut ours = BTreeMap::<_, Vec<_>>::new();
    for row in rows(&sandbox.json_of("top second.dartheap --filter ^Own")["objects"]) {
        ours.entry(text(&row["class"]).to_owned()).or_default().push(number(&row["retained"]));
    }
    assert!(ours.len() == 8 && ours["OwnOwner"][0] > 100_000, "{ours:?}");
    assert_eq!(ours, theirs);
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_snapshots_answer_every_command() {
    let sandbox = zoo(&[]);
    let path = &sandbox.json_of("path second.dartheap --class OwnSession")["paths"][0];
    assert_eq!((number(&path["count"]), &edges(path)[1..3]), (16, &["bus", "listeners"][..]));

    let values = sandbox.inspect("second.dartheap", "Values");
    let values: BTreeMap<_, _> =
        rows(&values["references"]).map(|row| (text(&row["edge"]), &row["value"])).collect();
    assert_eq!(
        json!(values),
        json!({"small": "-5", "wide": "-8070450532247928832", "half": "0.5", "text": "\"żółw\""})
    );

    let diff = sandbox.json_of("diff first.dartheap second.dartheap --live");
    let sessions = class(&diff, "OwnSession");
    assert_eq!(
        json!([diff["matched_by"], sessions["count_delta"], sessions["added"]]),
        json!(["id", 8, 8])
    );
    std::fs::copy(zoo(&[]).path("second.dartheap"), sandbox.path("other")).unwrap();
    let diff = sandbox.json_of("diff first.dartheap other");
    assert_eq!(
        json!([diff["unstable_ids"], class(&diff, "OwnSession")["count_delta"]]),
        json!([true, 8])
    );
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_garbage_is_neither_counted_nor_a_change() {
    let sandbox = Sandbox::empty();
    let program = in_repository("workloads/dart/garbage.dart");
    sandbox
        .output(sandbox.tool("dart/bin/dart").args(["--new_gen_semi_initial_size=32", &program]));
    let count = |words| number(&class(&sandbox.json_of(words), "Item")["count"]);
    assert!(count("histogram second --retained") > 2000, "the file has garbage");
    assert_eq!(count("histogram second"), 150);
    let diff = sandbox.json_of("diff first second");
    let items = class(&diff, "Item");
    assert_eq!(json!([items["count_delta"], items["added"], items["removed"]]), json!([50, 50, 0]));
    assert_eq!(
        diff["new"]["notes"].as_array().unwrap().last().unwrap(),
        "Unreachable objects are left out."
    );
}
