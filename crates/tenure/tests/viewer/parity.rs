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
const QUESTIONS: [(&str, &str); 39] = [
    ("report?", "report out"),
    ("report?warm_up=1ms&filter=Audit", "report out --warm-up 1ms --filter Audit"),
    ("report?source=2", "report EXIT"),
    ("leaks?", "leaks out"),
    ("leaks?warm_up=1h", "leaks out --warm-up 1h"),
    ("leaks?source=2", "leaks EXIT"),
    ("histogram?", "histogram out"),
    ("histogram?retained=true", "histogram out --retained"),
    ("histogram?source=2", "histogram EXIT --retained"),
    ("histogram?source=2&retained=false", "histogram EXIT"),
    ("histogram?source=2&live=true&sort=count", "histogram EXIT --live --sort count"),
    (
        "histogram?source=2&sort=name&reverse=true&offset=1",
        "histogram EXIT --retained --sort name --reverse --offset 1",
    ),
    ("histogram?source=2&old=1", "histogram EXIT --old START"),
    ("histogram?source=2&born=BORN", "histogram out --born BORN"),
    ("allocs?", "allocs out"),
    ("allocs?reverse=true&sort=count&born=BORN", "allocs out --bottom-up --sort count --born BORN"),
    ("timeline?", "timeline out --charts"),
    ("timeline?charts=false&filter=Audit", "timeline out --filter Audit"),
    ("lifetimes?filter=main", "lifetimes out --charts --filter main"),
    ("lifetimes?charts=false&born=BORN", "lifetimes out --born BORN"),
    ("simulate?", "simulate out"),
    (
        "simulate?heap_sizes=4MB,8MB&granularity=64kB",
        "simulate out --heap-sizes 4MB,8MB --granularity 64kB",
    ),
    ("top?", "top out --children"),
    ("top?source=2&view=list&filter=Audit&offset=3", "top EXIT --filter Audit --offset 3"),
    ("top?source=2&view=tree&old=1", "top EXIT --tree --old START"),
    (
        "top?source=2&id=ID&sort=bytes&reverse=true",
        "top EXIT --children --under ID --sort bytes --reverse",
    ),
    ("top?source=2&class=Audit&born=BORN", "top EXIT --class Audit --born BORN"),
    ("treemap?source=2", "top EXIT --treemap"),
    ("treemap?source=2&id=ID&old=1", "top EXIT --treemap --under ID --old START"),
    ("path?source=2&class=Audit", "path EXIT --class Audit"),
    ("path?class=app.Audit&born=BORN", "path out --class app.Audit --born BORN"),
    ("path?source=2&id=ID", "path EXIT ID"),
    ("inspect?source=2&id=ID&offset=1", "inspect EXIT ID --offset 1"),
    ("inspect?source=2&id=ID&filter=note", "inspect EXIT ID --filter note"),
    ("strings?source=2", "strings EXIT"),
    ("strings?source=2&old=1&filter=check", "strings EXIT --old START --filter check"),
    ("strings?source=2&born=BORN", "strings EXIT --born BORN"),
    ("diff?source=2&old=1", "diff START EXIT"),
    ("diff?source=2&old=1&live=true", "diff START EXIT --live"),
];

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
        for (route, words) in QUESTIONS {
            if format == "hprof" && words.contains("--old") {
                served.refuses(&spell(route), 422, "lasting ids");
                sandbox.run(&format!("{} --json", spell(words))).says(2, "lasting ids");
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
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let has_json = |name: &&str| sandbox.run(&format!("{name} --help")).stdout.contains("--json");
    let reports: BTreeSet<_> = commands.filter(|name| !name.is_empty()).filter(has_json).collect();
    // The gate reads other files by path, which no route may.
    let asked = QUESTIONS.iter().filter_map(|(_, words)| words.split(' ').next()).chain(["check"]);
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
