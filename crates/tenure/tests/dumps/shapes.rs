use serde_json::Value;
use tenure_test_support::*;

#[test]
#[ignore = "needs Python; scripts/test runs it"]
fn awkward_shapes_have_their_known_sizes_in_both_formats() {
    let sandbox = Sandbox::empty();
    for file in ["heap.heapsnapshot", "heap.hprof"] {
        for shape in ["chain", "ladder", "fan", "comb", "dense"] {
            let words = [&in_repository("workloads/shapes.py"), shape, "100000", file];
            let known: Value =
                serde_json::from_str(&sandbox.output(sandbox.command("python3").args(words)))
                    .unwrap();
            let report = |words: &str| sandbox.run(&format!("{words} {file} --json")).ok().stdout;

            let top: Value = serde_json::from_str(&report("top")).unwrap();
            let retained: Vec<_> =
                rows(&top["objects"]).map(|row| &row["retained"]).take(2).collect();
            assert_eq!(
                retained,
                [&known["total_bytes"], &known["largest_retained"]],
                "{shape} {file}"
            );
            assert_eq!(report("report --max-memory 20MB"), report("report"));
            for (name, count) in known["classes"].as_object().unwrap() {
                let paths = sandbox.json_of(&format!("path {file} --class {name}"));
                assert_eq!(
                    (&paths["count"], number(&paths["unreachable"])),
                    (count, 0),
                    "{shape} {name}"
                );
                assert!(rows(&paths["paths"]).all(|path| edges(path).len() < 10), "{paths}");
            }
        }
    }
}
