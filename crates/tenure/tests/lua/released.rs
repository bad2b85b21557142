//! A recording of each format version, as the release that wrote it left it.

use tenure_test_support::*;

#[test]
fn version_1_opens_whole() {
    let sandbox = Sandbox::with("");
    let recording = in_repository("crates/tenure/tests/recordings/v1.tenure");
    std::fs::copy(recording, sandbox.path("out")).unwrap();
    let tickets = |words, table: &str| {
        let report = sandbox.json(words);
        assert_eq!(report["partial"], false);
        let is_wanted = |row: &&serde_json::Value| row["name"] == "Ticket" || row["line"] == 6;
        rows(&report[table]).find(is_wanted).unwrap().clone()
    };
    // The program makes 300 of 72 bytes, and keeps every third.
    assert_eq!(tickets("histogram", "classes")["last_count"], 100);
    let site = tickets("allocs", "sites");
    assert_eq!((&site["bytes"], &site["live_bytes"]), (&21_600.into(), &7_200.into()));
    for words in ["lifetimes", "lifetimes --replay"] {
        let site = tickets(words, "sites");
        assert_eq!((&site["died"], &site["max"]), (&200.into(), &0.into()));
    }
    sandbox.run("timeline out").ok();
}
