//! One question has one answer, whether the command line or a route asks it.

use std::collections::BTreeSet;

use serde_json::Value;
use tenure_test_support::*;

const PROGRAM: &str = r#"local Audit = { __name = "app.Audit" }
trail = {}
for id = 1, 12000 do
  local audit = setmetatable({ id = id, note = ("checked"):rep(id % 9 + 6) }, Audit)
  if id % 4 == 0 then trail[#trail + 1] = audit end
end"#;

/// Each route, and the same in words. The recording is source 0, and its dumps are 1 and 2.
fn questions() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("questions.txt").lines().map(|line| line.split_once(' ').unwrap())
}

fn recorded(format: &str) -> Sandbox {
    let sandbox = Sandbox::with(PROGRAM);
    sandbox.run(&format!("record -o out --dump-on start,exit --dump-format {format} app.lua")).ok();
    sandbox
}

fn printed(sandbox: &Sandbox, words: &str) -> Value {
    serde_json::from_str(&sandbox.run(&format!("{words} --json")).ok().stdout).unwrap()
}

#[test]
fn every_report_is_the_same_from_its_command_and_its_route() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = recorded(format);
        let served = sandbox.view("out");
        let audit = served.ask("top?source=2&class=Audit");
        let timeline = served.ask("timeline");
        let last = rows(&timeline["intervals"]).filter(|one| one["live_count"] != 0).last();
        let spell = |words: &str| {
            words
                .replace("BORN", &format!("{}-99999999", last.unwrap()["start_ms"]))
                .replace("ID", audit["objects"][0]["id"].as_str().unwrap())
                .replace("START", &format!("out/app-start.{format}"))
                .replace("EXIT", &format!("out/app-exit.{format}"))
        };
        for (route, words) in questions() {
            if format == "hprof" && words.contains("--old") {
                served.refuses(&spell(route), 422, "lasting ids");
                sandbox.run(&format!("{} --json", spell(words))).says(2, "lasting ids");
                continue;
            }
            // Only a JVM's dumps have these, and the tests on those compare the answers.
            if route.starts_with("threads") || route.starts_with("runtime") {
                served.refuses(&spell(route), 422, "A JVM's dumps have them");
                sandbox.run(&format!("{} --json", spell(words))).says(2, "A JVM's dumps have them");
                continue;
            }
            // The page shows more rows than a terminal does.
            let limit = if words.contains("--treemap") { "" } else { "--limit 7" };
            let answer = served.ask(&format!("{}&limit=7", spell(route)));
            assert_eq!(answer, printed(&sandbox, &format!("{} {limit}", spell(words))), "{route}");
        }
        let series = sandbox.view(&spell("START EXIT"));
        assert_eq!(series.ask("leaks?source=1"), printed(&sandbox, &spell("leaks START EXIT")));
    }
}

#[test]
fn no_report_is_left_out_of_that() {
    let sandbox = Sandbox::with("");
    let help = sandbox.run("--help").ok().stdout;
    let listed = help.lines().take_while(|&line| line != "Options:");
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let has_json = |name: &&str| sandbox.run(&format!("{name} --help")).stdout.contains("--json");
    let reports: BTreeSet<_> = commands.filter(|name| !name.is_empty()).filter(has_json).collect();
    // The gate reads other files by path, which no route may.
    let asked =
        questions().filter_map(|(_, words)| words.split_whitespace().next()).chain(["check"]);
    assert_eq!(reports, asked.collect());
    recorded("hprof").view("out").refuses("check", 404, "no such route");
}

#[test]
fn routes_find_short_class_names_and_a_recordings_holders() {
    let sandbox = recorded("heapsnapshot");
    let served = sandbox.view("out");
    let paths = served.ask("path?source=2&class=Audit");
    assert_eq!((&paths["class"], &paths["count"]), (&"app.Audit".into(), &3000.into()));
    served.refuses("path?source=2&class=Audti", 404, "app.Audit");
    let leaks = served.ask("leaks");
    assert_eq!(
        (&leaks["evidence"], &leaks["leaks"][0]["class"]),
        (&"recording".into(), &"app.Audit".into())
    );
    assert_eq!(leaks["leaks"][0]["holder"], "trail");
    served.refuses("leaks?source=2&warm_up=1s", 400, "is for recordings");
    served.refuses("top?source=2&view=all", 400, "unknown variant");
}
