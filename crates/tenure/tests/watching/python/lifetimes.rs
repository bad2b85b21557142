//! Births and deaths against the interpreter's own account of them.

use std::collections::BTreeMap;

use serde_json::Value;
use tenure_recording::{Consumer, Died, Event, ObjectEvent};
use tenure_test_support::*;

use super::{query, with_workload};

/// The objects of the class `Node`.
#[derive(Default)]
struct Nodes {
    classes: Vec<String>,
    tick: u64,
    births: Vec<u64>,
    /// In the recording's order: which it is, its death, and when it was freed.
    deaths: Vec<(u64, Died, u64)>,
}

impl Consumer for Nodes {
    fn event(&mut self, event: Event) {
        if let Event::Class(class) = event {
            self.classes.push(class.name);
        }
    }

    fn object(&mut self, event: ObjectEvent) {
        if let ObjectEvent::Birth { id, class, .. } = event {
            self.tick = id;
            self.births.extend((self.classes[class.index()] == "Node").then_some(id));
        } else if let ObjectEvent::Free { id, died } = event {
            let node = self.births.binary_search(&id).ok();
            self.deaths.extend(node.map(|node| (node as u64, died, self.tick)));
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_deaths_are_in_the_order_of_weak_references_and_none_is_early() {
    let seeds = if is_full_run() { 1..=10 } else { 1..=2 };
    for (python, seed) in [13, 14].into_iter().flat_map(|it| seeds.clone().map(move |s| (it, s))) {
        let sandbox = with_workload("deaths.py");
        let command = [&tenure_test_support::python(python), "app.py", &seed.to_string()];
        let ran = sandbox.watch("--quiet --dump-on none", &command).ok();
        let truth: Value = serde_json::from_str(&ran.stdout).unwrap();

        let mut recorded = Nodes::default();
        let file = std::fs::File::open(sandbox.path("out/app.tenure")).unwrap();
        assert!(tenure_recording::read(file, &mut recorded).unwrap().is_none());
        assert_eq!(recorded.births.len() as u64, truth["born"]);
        let birth = |at: u64| recorded.births.get(at as usize).copied().unwrap_or(u64::MAX);

        let (mut exact, mut in_cycles) = (Vec::new(), Vec::new());
        for &(node, died, freed) in &recorded.deaths {
            let (earliest, latest, list) = match died {
                Died::At(tick) => (tick, tick, &mut exact),
                Died::NotBefore(tick) => (tick, freed, &mut in_cycles),
                Died::NotAfter(_) => panic!("the death of {node} was missed"),
            };
            // It became unreachable after this many births, and before the next.
            let born = number(&truth["unreachable_at"][node.to_string()]);
            assert!(latest >= birth(born - 1) && earliest < birth(born), "{node}: {died:?}");
            list.push(node);
        }
        let freed = |is_collected: bool| {
            let all = rows(&truth["freed"]).filter(|row| row[1] == is_collected);
            Vec::from_iter(all.map(|row| number(&row[0])))
        };
        assert_eq!(exact, freed(false));
        let mut collected = freed(true);
        [&mut in_cycles, &mut collected].into_iter().for_each(|all| all.sort_unstable());
        assert_eq!(in_cycles, collected);
        assert!(exact.len() > 500 && in_cycles.len() > 100, "{} {}", exact.len(), in_cycles.len());
        assert_eq!(class(&sandbox.json("lifetimes"), "Node")["bracketed"], collected.len());
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_counts_by_class_are_those_of_the_collector() {
    // It does not list all of these: some are static, or hold nothing that could close a cycle.
    let partly_listed = ["dict", "tuple", "type", "PyCapsule", "_contextvars.Context"];
    for python in pythons() {
        let sandbox = with_workload("counts.py");
        let ran = sandbox.watch("--quiet", &[&python, "app.py"]).ok();
        let mut theirs: BTreeMap<String, u64> = serde_json::from_str(&ran.stdout).unwrap();
        let mut ours = sandbox.last_census();
        for name in partly_listed {
            assert!(ours.remove(name).unwrap_or(0) >= theirs.remove(name).unwrap_or(0), "{name}");
        }
        let differs = |(name, count): &(&String, &u64)| ours.get(*name) != Some(count);
        let different = theirs.iter().filter(differs).map(|(name, n)| (name, n, ours.get(name)));
        assert_eq!(Vec::from_iter(different), [], "{python}");
        assert!(theirs.len() > 100 && theirs["xml.dom.minidom.Element"] == 501);
    }
}

const CYCLES: &str = "\
class Parent:
    def __init__(self):
        self.children = [Child(self)]
class Child:
    def __init__(self, parent):
        self.parent = parent
        self.pixels = bytes(20_000)
def tidy():
    return [bytes(20_000)]
for _ in range(3000):
    Parent(), tidy()
import gc
gc.collect()
for _ in range(100):
    Parent()
";

#[test]
#[ignore = "needs Python"]
fn real_python_cyclic_garbage_has_its_site_and_the_reference_that_closes_it() {
    for python in pythons() {
        let sandbox = Sandbox::with_file("app.py", CYCLES);
        sandbox.watch("--quiet --dump-on none", &[&python, "app.py"]).ok();
        let report = sandbox.json("cycles");
        let site = &report["sites"][0];
        assert_eq!((&site["file"], &site["line"]), (&"app.py".into(), &7.into()), "{report}");
        let tolerance = if report["coverage"] == "all" { 0 } else { 15 };
        assert_within(tolerance, number(&site["bytes"]), 3100 * 20_033);
        assert!(number(&site["peak_bytes"]) > 1_000_000 && site["max_wait_ms"].is_number());
        // A sample goes on standing for its block when a free list gives that to another object.
        let tidy = sum(rows(&report["sites"]).filter(|site| site["function"] == "tidy"), "bytes");
        assert!(tidy <= tolerance * 50_000, "{report}");
        assert!(sandbox.run("cycles out").ok().stdout.contains("Child.parent → Parent"));
        assert_eq!(sandbox.survivors("Parent"), 0);
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_cycles_are_kept_while_the_collector_is_off() {
    let sandbox =
        Sandbox::with_file("app.py", CYCLES.replace("gc.collect()", "gc.collect(); gc.disable()"));
    sandbox.watch("--quiet", &[&python(14), "app.py"]).ok();
    assert_eq!(sandbox.survivors("Parent"), 100);
    let paths = sandbox.run("path out --class Parent").ok().stdout;
    assert!(paths.contains("with the collector off"), "{paths}");
}

#[test]
#[ignore = "needs Python"]
fn real_python_stacks_have_every_line_even_where_code_is_replaced() {
    let program = "\
class Thing: pass
def inner():
    return Thing()
def outer():
    yield inner()
kept = [*outer(), inner()]
for line in range(1, 200):
    exec(compile('\\n' * line + 'kept.append(Thing())', 'made.py', 'exec'))
def deep(depth):
    return deep(depth - 1) if depth else Thing()
import sys
sys.setrecursionlimit(5000)
kept += deep(500), deep(3000)
";
    for python in [python(13), python(14)] {
        let sandbox = Sandbox::with_file("app.py", program);
        sandbox.watch("--quiet --dump-on none", &[&python, "app.py"]).ok();
        let sql = "SELECT file || ':' || line FROM objects WHERE class = 'Thing' ORDER BY id";
        let sites = query(&sandbox, "out/app.tenure", sql);
        let made = (2..=200).map(|line| format!("made.py:{line}"));
        let own = |line: u32| std::iter::repeat_n(format!("app.py:{line}"), 2);
        let expected = Vec::from_iter(own(3).chain(made).chain(own(10)));
        assert_eq!(Vec::from_iter(sites.iter().map(|row| text(&row[0]))), expected);
        let tree = sandbox.run("allocs out --bottom-up --filter inner").ok().stdout;
        assert!(tree.contains("app.py:5 outer") && tree.contains("app.py:6 <module>"), "{tree}");
    }
}
