//! Holders that are known to grow from the last dump alone, as on a heap too large for a baseline.

use tenure_test_support::*;

use super::{JDKS, line_of};

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_samples_show_which_holder_grows_with_no_baseline() {
    let collectors = ["-XX:+UseG1GC", "-XX:+UseSerialGC"];
    for (jdk, collector) in jdks(JDKS).flat_map(|jdk| collectors.map(|it| (jdk, it))) {
        let sandbox = Sandbox::empty();
        // Each dump measures the heap, however busy the machine is.
        let command = java(jdk, &format!("{collector} Mailer"));
        sandbox.watch("--dump-on every:400ms,exit", &command).ok();
        for file in sandbox.files().iter().filter(|file| file.contains("every")) {
            std::fs::remove_file(sandbox.path(format!("out/{file}"))).unwrap();
        }

        let report = sandbox.json("leaks");
        let holders = Vec::from_iter(rows(&report["leaks"]).map(|leak| text(&leak["holder"])));
        assert_eq!(
            holders,
            ["Mailer.SENT", "Mailer.ACCOUNTS[*].events"],
            "{jdk} {collector} {report}"
        );
        let (leak, site) = (&report["leaks"][0], &report["leaks"][0]["allocated_at"]);
        assert!(report["baseline"].is_null() && leak["by_fit"] == false, "{report}");
        assert_eq!(site["line"], line_of("Mailer", "// the letters"));
        assert_eq!(site["basis"], "exact");
        assert_eq!(report["leaks"][1]["class"], "java.lang.String");
    }
}
