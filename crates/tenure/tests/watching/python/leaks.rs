//! The scripts in `workloads/python/leaks`. `scripts/bench leaks` judges those, and the servers, with
//! the default options.

use std::fs;

use regex::Regex;
use serde_json::Value;
use tenure_test_support::*;

use super::installed;

#[test]
#[ignore = "needs Python and packages from PyPI"]
fn real_python_leaks_from_bug_reports_have_their_holders_and_sites() {
    let folder = in_repository("workloads/python/leaks");
    let cases: Value =
        serde_json::from_slice(&fs::read(format!("{folder}/cases.json")).unwrap()).unwrap();
    let scripts =
        Vec::from_iter(rows(&cases).filter(|it| it["holder"].is_string() && it["leak"].is_null()));
    assert_eq!(scripts.len(), 6);
    for case in scripts {
        let file = text(&case["file"]);
        // A tenth of the work shows the holder as well.
        let source =
            fs::read_to_string(format!("{folder}/{file}")).unwrap().replace("_000):", "00):");
        let sandbox = Sandbox::with_file(file, source);
        sandbox
            .watch("--quiet --pause-budget 0 --dump-on exit", &[&installed("python"), file])
            .ok();
        let report =
            sandbox.json_of(&format!("leaks out/{}", file.replace(".py", "-exit.heapsnapshot")));
        let fits =
            |field: &str, found: &str| Regex::new(text(&case[field])).unwrap().is_match(found);
        // One dump does not tell what grew, so the libraries' own modules may come first.
        let leak =
            rows(&report["leaks"]).take(2).find(|leak| fits("holder", text(&leak["holder"])));
        let leak = leak.unwrap_or_else(|| panic!("{case}\n{report}"));
        let place = &leak["allocated_at"];
        assert!(fits("site", &format!("{}:{}", text(&place["file"]), place["line"])), "{leak}");
        assert_eq!(leak["suspect"], case["suspect"], "{leak}");
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_example_is_growing_and_its_repair_is_steady() {
    let example = fs::read_to_string(in_repository("examples/leaky.py")).unwrap();
    // With these, even a busy machine gives several sizes and two dumps.
    let options = "--quiet --pause-budget 50 --dump-on every:600ms,exit";
    let sandbox = Sandbox::with_file("app.py", &example);
    // Samples may be surer of another part of each session, such as its user's name.
    let parts = ["open_session", "Session.__init__", "Request.__init__.<locals>.<genexpr>"];
    for (minor, sites) in [(11, &parts[..]), (14, &parts[..1])] {
        sandbox.watch(options, &[&python(minor), "app.py"]).ok();
        let report = sandbox.json("leaks");
        let leak = &report["leaks"][0];
        assert!(
            report["verdict"] == "growing" && leak["holder"] == "__main__.sessions",
            "{report}"
        );
        assert!(sites.contains(&text(&leak["allocated_at"]["function"])), "{report}");
    }

    sandbox.write("app.py", example.replace("return f\"404", "session.close(); return f\"404"));
    sandbox.watch(options, &[&python(14), "app.py"]).ok();
    sandbox.run("check out --no-leaks").ok();
}

#[test]
#[ignore = "needs Python"]
fn real_python_what_a_task_allocates_is_not_the_doing_of_the_line_that_started_the_loop() {
    let program = "\
import asyncio, os
async def main():
    closed = asyncio.Event()
    for _ in range(20_000):
        asyncio.create_task(closed.wait())
    await asyncio.sleep(0)
    os._exit(0)
asyncio.run(main())
";
    for python in pythons() {
        let sandbox = Sandbox::with_file("app.py", program);
        sandbox.watch("--quiet --pause-budget 0 --dump-on exit", &[&python, "app.py"]).ok();
        let allocs = sandbox.json("allocs");
        let is_wait = |it: &&Value| text(&it["function"]).ends_with("wait");
        let wait = rows(&allocs["tree"]["children"]).find(is_wait).expect("it is outermost");
        // A future for each task, and perhaps its iterator.
        assert!(number(&wait["live_count"]) > 15_000, "{wait}");
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_that_only_fills_a_buffer_is_at_work() {
    let program = "\
import time
kept, block = bytearray(), b'x' * 400_000
for _ in range(100):
    kept += block
    time.sleep(0.01)
";
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet --dump-on every:200ms,exit", &[&python(14), "app.py"]).ok();
    let report = sandbox.json("report");
    let work = number(&rows(&report["memory"]["sizes"]).last().unwrap()["work_ms"]);
    assert!(work >= number(&report["recording"]["duration_ms"]) / 2, "{report}");
}

#[test]
#[ignore = "needs Python"]
fn real_python_syntax_trees_are_held_by_their_list_and_not_by_one_of_their_branches() {
    let program = "import argparse, ast, dataclasses, inspect, tarfile, typing
modules = [argparse, dataclasses, inspect, tarfile, typing]
trees = [ast.parse(inspect.getsource(module)) for module in modules * 2]";
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet --pause-budget 0 --dump-on exit", &[&python(14), "app.py"]).ok();
    let report = sandbox.json_of("leaks out/app-exit.heapsnapshot");
    assert_eq!(report["leaks"][0]["holder"], "__main__.trees", "{report}");
}

/// The first finding in the dump that is taken at a program's end.
fn largest(program: &str) -> Value {
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet --pause-budget 0 --dump-on exit", &[&python(13), "app.py"]).ok();
    sandbox.json_of("leaks out/app-exit.heapsnapshot")["leaks"][0].take()
}

#[test]
#[ignore = "needs Python"]
fn real_python_a_collection_is_a_holder_though_one_inside_it_has_the_same_objects() {
    let leak = largest("import logging\nfor n in range(9000): logging.getLogger(f'orders.{n}')");
    assert_eq!(leak["holder"], "Logger.manager.loggerDict", "{leak}");
    assert!(text(&leak["other_holders"][0]["holder"]).ends_with("loggerMap"), "{leak}");
}

#[test]
#[ignore = "needs Python"]
fn real_python_tasks_that_sleep_are_tasks_and_not_timers() {
    let leak = largest(
        "import asyncio, os
async def keep_alive(rows):
    await asyncio.sleep(1e6)
async def main():
    for _ in range(3000):
        asyncio.create_task(keep_alive([0] * 300))
    await asyncio.sleep(0)
    os._exit(0)
asyncio.run(main())",
    );
    assert_eq!(leak["holder"], "the event loop's timers", "{leak}");
    assert_eq!((text(&leak["suspect"]), number(&leak["count"])), ("tasks", 3000));
}

#[test]
#[ignore = "needs Python"]
fn real_python_an_empty_key_is_spelt_out() {
    let leak = largest("stats = {'': [[n] * 50 for n in range(9000)]}");
    assert_eq!(leak["holder"], r#"__main__.stats[""]"#);
}

#[test]
#[ignore = "needs Python and pytest"]
fn real_python_what_pytest_notes_of_each_test_is_no_leak() {
    let suite = fs::read_to_string(in_repository("workloads/suites/test_orders.py")).unwrap();
    for (leak, wrong) in [("none", "growing"), ("audit", "steady")] {
        let sandbox = Sandbox::with_file("test_orders.py", &suite);
        let options = "--quiet --pause-budget 50 --dump-on exit";
        let command = ["env", "TESTS=1500", &format!("LEAK={leak}"), &installed("pytest"), "-q"];
        sandbox.watch(options, &command).ok();
        let report = sandbox.json("leaks");
        assert_ne!(report["verdict"], wrong, "{report}");
        assert!(leak == "none" || report["leaks"][0]["holder"] == "test_orders.audit", "{report}");
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_thread_locals_and_context_variables_are_explained() {
    let leak = largest(
        "import threading\nstate = threading.local()\nstate.rows = [[n] * 50 for n in range(9000)]",
    );
    assert_eq!(leak["suspect"], "thread_local", "{leak}");
    let leak = largest(
        "import asyncio, contextvars, os
current = contextvars.ContextVar('current', default=None)
class Span:
    def __init__(self): self.parent, self.tags = current.get(), [0] * 50
async def main():
    for _ in range(9000): current.set(Span())
    os._exit(0)
asyncio.run(main())",
    );
    assert_eq!((text(&leak["class"]), text(&leak["suspect"])), ("Span", "context_variable"));
}
