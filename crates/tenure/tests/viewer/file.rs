//! `report --html`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;
use tenure_test_support::*;

fn answers(html: &str) -> Value {
    let json = html.split_once("id=\"answers\">").unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(json).unwrap()
}

#[test]
fn the_file_is_private_and_has_the_findings_but_no_strings_or_source_unasked() {
    let sandbox = Sandbox::leaky("");
    assert_eq!(sandbox.run("report out --html report.html").ok().stdout, "");
    let html = fs::read_to_string(sandbox.path("report.html")).unwrap();
    let whole = answers(&sandbox.run("report out --html - --include-data").ok().stdout);
    let leaks = &sandbox.json("report")["leaks"];
    assert_eq!(&whole["report?source=0"]["leaks"], leaks);
    for field in ["holder", "class", "retained", "fingerprint", "allocated_at"] {
        assert_eq!(answers(&html)["report?source=0"]["leaks"][0][field], leaks[0][field]);
    }
    assert!(html.contains("connect-src 'none'") && !html.contains("hunter2"));
    assert_eq!(sandbox.path("report.html").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let with_lines = answers(&sandbox.run("out --html - --source-root .").ok().stdout);
    let line = &with_lines["lines?file=app.lua&line=4&source=0"]["lines"][3];
    assert_eq!(line, LEAKY.lines().nth(3).unwrap());
}

#[test]
fn a_large_string_is_a_tile_without_its_text() {
    let sandbox = Sandbox::recorded(
        "kept, other = ('hunter2'):rep(200), {} for n = 1, 3000 do other[n] = {} end",
    );
    let tiles = sandbox.view("out").ask("treemap?source=1");
    let html = sandbox.run("report out --html -").ok().stdout;
    assert!(tiles.to_string().contains("hunter2") && !html.contains("hunter2"));
    assert_eq!(answers(&html)["treemap?source=1"]["retained"], tiles["retained"]);
}

#[test]
fn markup_from_a_heap_cannot_end_the_script_that_holds_it() {
    let name = "</script><!--<script>\u{2028}";
    let sandbox = Sandbox::recorded(&format!("kept = setmetatable({{}}, {{ __name = '{name}' }})"));
    let html = sandbox.run("report out --html -").ok().stdout;
    assert_eq!([html.matches("</script").count(), html.matches("<!--").count()], [2, 0]);
    assert!(answers(&html)["histogram?source=1"].to_string().contains(name));
}

#[test]
fn no_source_is_overwritten_and_a_failure_leaves_no_file() {
    let sandbox = Sandbox::recorded("");
    for file in ["out/app.tenure", "out/app-exit.heapsnapshot"] {
        sandbox.run(&format!("report out --html {file}")).says(2, "that is the source itself");
    }
    sandbox.write("bad.heapsnapshot", r#"{"snapshot":{"meta":{}},"nodes":[1,"#);
    sandbox
        .run("report bad.heapsnapshot --html report.html")
        .says(2, "cannot read bad.heapsnapshot");
    assert!(!sandbox.path("report.html").exists());
    sandbox.run("report out --html report.html --json").says(2, "cannot be used with");
}
