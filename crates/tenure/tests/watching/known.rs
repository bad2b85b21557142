//! A class that is loaded is known, to a recording and to its dumps, though it has no objects.

use std::collections::BTreeSet;
use std::fs::File;

use tenure_formats::{Dump, Options, Stream};
use tenure_heap::Workspace;
use tenure_recording::{Consumer, Event, ObjectEvent};
use tenure_test_support::*;

#[derive(Default)]
struct Catalog(BTreeSet<String>);

impl Consumer for Catalog {
    fn event(&mut self, event: Event) {
        if let Event::Class(class) = event {
            self.0.insert(class.name);
        }
    }

    fn object(&mut self, _: ObjectEvent) {}
}

fn in_dump(sandbox: &Sandbox) -> BTreeSet<String> {
    let name = sandbox.files().into_iter().find(|name| name.contains("-exit.")).unwrap();
    let (workspace, stream) = (Workspace::new(None), Stream::open(&sandbox.path("out").join(name)));
    let dump = Dump::open(&workspace, stream.unwrap()).unwrap();
    let graph = dump.graph(&workspace, Options::default()).unwrap();
    graph.details.defined_classes(&graph).unwrap().into_iter().collect()
}

#[track_caller]
fn assert_knows(names: &BTreeSet<String>, known: &[&str], unknown: &[&str]) {
    let wrong = known.iter().filter(|name| !names.contains(**name));
    let wrong: Vec<_> = wrong.chain(unknown.iter().filter(|name| names.contains(**name))).collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[track_caller]
fn assert_both_know(sandbox: &Sandbox, known: &[&str], unknown: &[&str]) {
    let name = sandbox.files().into_iter().find(|name| name.ends_with(".tenure")).unwrap();
    let mut catalog = Catalog::default();
    let recording = File::open(sandbox.path("out").join(name)).unwrap();
    tenure_recording::read(recording, &mut catalog).unwrap();
    assert_knows(&catalog.0, known, unknown);
    assert_knows(&in_dump(sandbox), known, unknown);
    let histogram = sandbox.json("histogram");
    assert!(rows(&histogram["classes"]).all(|row| row["peak_count"] != 0));
}

#[test]
#[ignore = "needs Node"]
fn real_node_knows_constructors_and_no_other_functions() {
    let sandbox = Sandbox::with_file(
        "lib.js",
        "exports.a = class lower {}; exports.b = function unused() {};",
    );
    let script = "class Never {} class Died { tidy() {} } function Plain() {}
        globalThis.kept = [require('./lib.js'), function* () {}, new Died().tidy];
        const arrow = () => {}; kept.push(arrow);";
    sandbox.write("app.js", script);
    for node in nodes([18, 26]) {
        sandbox.watch("--dump-on exit", &[&node, "app.js"]).ok();
        let known = ["Never", "Died", "Plain", "lower", "unused", "Session", "WeakSet"];
        assert_both_know(&sandbox, &known, &["Nevre", "arrow", "tidy"]);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_knows_loaded_classes() {
    let sandbox = Sandbox::empty();
    let source = "class App { static class Died {} static class Unloaded {}
        public static void main(String[] words) { new Died(); var none = new Died[0]; none = null; } }";
    sandbox.write("App.java", source);
    sandbox.command(&tool("jdk17/bin/javac")).arg("App.java").status().unwrap();
    sandbox.watch("--dump-on exit", &[&tool("jdk17/bin/java"), "App"]).ok();
    assert_both_know(&sandbox, &["App", "App$Died", "App$Died[]"], &["App$Unloaded"]);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_knows_its_class_table() {
    let sandbox = Sandbox::with_file(
        "app.dart",
        "class Unused {} class Died {} void main() { print(Died()); }",
    );
    sandbox.watch("--dump-on exit", &[&tool("dart/bin/dart"), "app.dart"]).ok();
    assert_both_know(&sandbox, &["Unused", "Died"], &["Deid"]);
}

#[test]
fn a_lua_dump_knows_named_metatables() {
    let sandbox = Sandbox::with(
        "local Upvalue = {}; Upvalue.__index = Upvalue
        function make() return setmetatable({}, Upvalue) end
        Point = { mt = { __index = {} } }
        hidden = { { __name = 'Named' } }
        Settings = { size = {} }",
    );
    sandbox.run("record -o out --dump-on exit app.lua").ok();
    assert_knows(&in_dump(&sandbox), &["Upvalue", "Point", "Named"], &["Settings", "make"]);
}
