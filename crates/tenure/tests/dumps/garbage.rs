//! What counts as live, and what is said of the rest.

use tenure_test_support::*;

use crate::commands::shop;

const NOTE: &str = "No root leads to";

#[test]
fn a_dump_that_is_mostly_garbage_says_so_and_leads_with_what_is_live() {
    let sandbox = Sandbox::with_file("heap", shop(30).replace("1,10,9,500,0", "1,10,9,50000000,0"));
    let report = sandbox.json_of("report heap");
    assert_eq!(report["reach"]["unreachable_bytes"], 50_000_000);
    assert_eq!(
        rows(&report["holders"]).map(|one| text(&one["class"])).collect::<Vec<_>>(),
        ["Array"]
    );
    assert_eq!(report["leaks"][0]["holder"], "cart");
    assert!(sandbox.run("report heap").ok().stdout.contains("are kept by cart"));
    for command in ["report", "leaks", "report --html -", "check --max-heap 1MB"] {
        let ran = sandbox.run(&format!("{command} heap")).ok();
        assert!((ran.stdout + &ran.stderr).contains(&format!("{NOTE} 99%")), "{command}");
    }
    sandbox.write("clean", shop(30));
    assert!(!sandbox.run("report clean").ok().stdout.contains(NOTE));
}

#[test]
fn a_dump_that_disagrees_with_itself_passes_no_check() {
    let (sandbox, sound) = (Sandbox::empty(), shop(3));
    sandbox.write("sound", &sound);
    let counted = |nodes: u64, edges: u64| {
        sound.replace(
            r#"{"meta""#,
            &format!(r#"{{"node_count":{nodes},"edge_count":{edges},"meta""#),
        )
    };
    sandbox.write("counted", counted(14, 14));
    sandbox.run("check counted --max-heap 1MB").ok();
    let head = &sound[..sound.find(r#""nodes""#).unwrap()];
    let heap = |nodes: &str| format!(r#"{head}"nodes":[{nodes}],"edges":[],"strings":[""]}}"#);
    for (dump, why) in [
        (counted(1_000_000_000, 14), "counts disagree"),
        (counted(13, 14), "counts disagree"),
        (counted(14, 15), "counts disagree"),
        (counted(14, 0), "counts disagree"),
        (heap("2,0,1,0,0"), "no objects"),
        (heap("2,0,1,0,0,1,0,3,9000000,0"), "no root leads to any object"),
        (sound[..sound.len() - 20].to_owned(), "cut off"),
    ] {
        sandbox.write("bad", dump);
        for words in ["bad --max-heap 1MB", "bad --baseline sound", "sound --baseline bad"] {
            sandbox.run(&format!("check {words}")).says(2, why);
        }
        for words in ["sound bad", "bad sound"] {
            assert_eq!(sandbox.run(&format!("check --no-leaks {words}")).status, 2, "{why}");
        }
    }
}

#[test]
#[ignore = "needs the JDKs; scripts/test runs it"]
fn real_jdk_class_values_are_live_and_garbage_stays_garbage() {
    for jdk in jdks([8, 17, 25]) {
        let sandbox = Sandbox::empty();
        sandbox.output(&mut sandbox.java(jdk, "-Xmn200m ClassHeld a"));
        assert_eq!(sandbox.run("check a-2.hprof --max-heap 10MB").status, 1);
        let leak = &sandbox.json_of("leaks a-1.hprof a-2.hprof")["leaks"][0];
        assert_eq!((text(&leak["holder"]), number(&leak["count"])), ("ClassHeld.BY_CLASS", 6000));

        // The plugin's reflection data refers to its class, and must not bring it back to life.
        let report = sandbox.json_of("report a-all.hprof");
        assert!(number(&report["reach"]["unreachable_bytes"]) > 32_000_000, "{jdk}");
        assert_eq!(report["leaks"][0]["holder"], "ClassHeld.BY_CLASS");
        assert!(rows(&report["holders"]).all(|holder| number(&holder["retained"]) < 20_000_000));
        let table = &sandbox.json_of(r"top a-all.hprof --filter ^long\[")["objects"][0];
        let paths = sandbox.json_of(&format!("path a-all.hprof {}", text(&table["id"])));
        assert_eq!((rows(&paths["paths"]).count(), number(&paths["unreachable"])), (0, 1));
        sandbox.run("check a-all.hprof --max-heap 20MB").ok();
    }
}

#[test]
#[ignore = "needs the JDKs; scripts/test runs it"]
fn real_jdk_class_data_is_live() {
    for jdk in jdks([17, 25]) {
        let sandbox = Sandbox::empty();
        sandbox.output(&mut sandbox.java(jdk, "-Xmx64m ClassData a.hprof"));
        assert_eq!(sandbox.run("check a.hprof --max-heap 10MB").status, 1, "{jdk}");
    }
}
