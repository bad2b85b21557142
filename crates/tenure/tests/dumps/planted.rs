//! Random secrets, planted in real programs, are in nothing that is made for sharing.

use std::collections::HashSet;
use std::fs;

use serde_json::Value;
use tenure_formats::{Dump, Options, Stream};
use tenure_heap::{EdgeKind, Graph, NameKind, Node, Workspace};
use tenure_test_support::*;

/// A program's folder, with the `secrets.txt` that it reads.
struct Planted {
    sandbox: Sandbox,
    secrets: Vec<String>,
}

impl Planted {
    /// The first two are plain words that look like fields. Many objects have the first as a key,
    /// and the second leads to a large part of the heap.
    fn new(seed: u64) -> Self {
        let mut state = seed;
        let mut text = |alphabet: &str, len| {
            let pick = |_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()] as char
            };
            (0..len).map(pick).collect::<String>()
        };
        let (lower, upper) = ("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        let secrets = vec![
            text(lower, 12),
            text(lower, 9),
            text(upper, 1) + &text(lower, 9),
            format!("{}@{}.example", text(lower, 8), text(lower, 6)),
            format!("sk_{}", text("0123456789abcdef", 24)),
            text(upper, 10),
            text("123456789", 9),
        ];
        let sandbox = Sandbox::with_file("secrets.txt", secrets.join("\n") + "\n");
        Self { sandbox, secrets }
    }

    /// Everything that is made for sharing from a dump, and what made it.
    fn shared_outputs(&self, dump: &str) -> Vec<(String, Vec<u8>)> {
        let files = [("redact DUMP -o", "clean"), ("redact DUMP --all-keys -o", "bare")];
        let written = files.map(|(command, file)| {
            self.sandbox.run(&format!("{} {file}", command.replace("DUMP", dump))).ok();
            (command.to_owned(), fs::read(self.sandbox.path(file)).unwrap())
        });
        let names =
            ("the verdict on each name".to_owned(), self.shareable_names(dump).into_bytes());
        written.into_iter().chain([names]).collect()
    }

    /// The report file, and what `check` prints when everything fails.
    fn reports(&self, source: &str, option: &str) -> [String; 4] {
        let run = |words: &str, status| {
            let ran = self.sandbox.run(&format!("{} {option}", words.replace("SOURCE", source)));
            assert_eq!(ran.status, status, "{words}: {}", ran.stderr);
            ran.stdout + &ran.stderr
        };
        let check = "check SOURCE --no-leaks --max-heap 1 --limit 0";
        // A part of a secret must not bring out the rest.
        let misspelt = format!("check SOURCE --max-count {}=0", &self.secrets[2][..7]);
        [
            run("report SOURCE --html -", 0),
            run(check, 1),
            run(&format!("{check} --json"), 1),
            run(&misspelt, 2),
        ]
    }

    /// Returns the text of `check`.
    fn assert_reports_keep_secrets(&self, source: &str) -> String {
        let [shared, whole] = ["", "--include-data"].map(|option| self.reports(source, option));
        for report in &shared {
            assert_eq!(self.found_in(report.as_bytes()), [""; 0], "{source}");
        }
        assert!(shared[0].contains("Session"), "{source}");
        let [served, allowed] = ["", "--include-data"].map(|option| {
            crate::mcp::all_that_tools_say(&self.sandbox, source, option, &self.secrets[2][..7])
        });
        assert_eq!(self.found_in(served.as_bytes()), [""; 0], "mcp {source}");
        assert!(!self.found_in(allowed.as_bytes()).is_empty(), "mcp {source}");
        assert!(!self.found_in(whole[0].as_bytes()).is_empty(), "{source}");

        // The findings are the same, so that a fingerprint from `leaks` serves for `--accept`.
        let findings = [&shared, &whole].map(|[_, _, json, _]| {
            let json: Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
            let figures = |leak: &Value| [leak["fingerprint"].clone(), leak["retained"].clone()];
            Vec::from_iter(rows(&json["no_leaks"]["leaks"]).map(figures))
        });
        assert_eq!(findings[0], findings[1]);
        shared[1].clone()
    }

    /// What reports may show of every class, function and label in the dump.
    fn shareable_names(&self, dump: &str) -> String {
        let graph = self.graph(dump);
        let vocabulary = graph.details.vocabulary(&Workspace::new(None), &graph).unwrap();
        let edges =
            graph.nodes().flat_map(|from| graph.edges.leaving(from).map(move |to| (from, to.0)));
        let labels = graph.details.labels(&graph, &Vec::from_iter(edges)).unwrap();
        let labels: HashSet<_> = labels.into_iter().collect();
        let mut names =
            Vec::from_iter(labels.into_iter().map(|one| (NameKind::Key, graph.details.spell(one))));
        for class in &graph.classes {
            names.push((NameKind::Class, class.name.clone()));
            names.extend(class.origin.clone().map(|origin| (NameKind::File, origin)));
        }
        let is_code = |&node: &Node| {
            let class = &graph.class(node).name;
            class == "(compiled code)" || graph.about.rules.named.matches(class)
        };
        let summaries = graph
            .nodes()
            .filter(is_code)
            .filter_map(|node| graph.details.summary(&graph, node, 200).unwrap());
        names.extend(summaries.map(|summary| (NameKind::Function, summary)));
        let names =
            Vec::from_iter(names.iter().map(|(kind, name)| vocabulary.shareable(*kind, name)));
        assert!(
            names.iter().any(|name| name == "registry")
                && names.iter().any(|name| name.ends_with("Session"))
        );
        names.join("\n")
    }

    /// The secrets that `bytes` has, in any encoding and with any punctuation.
    fn found_in(&self, bytes: &[u8]) -> Vec<&String> {
        let has = |secret: &&String| {
            let letters = secret.chars().map(|c| if c.is_alphanumeric() { c } else { '.' });
            let pattern = Vec::from_iter(letters.map(String::from)).join(r"\x00?");
            regex::bytes::Regex::new(&format!("(?-u){pattern}")).unwrap().is_match(bytes)
        };
        self.secrets.iter().filter(has).collect()
    }

    /// `lists` are the fields of the program's `Spelt`.
    fn assert_keeps_secrets(&self, dump: &str, lists: &[&str]) {
        let original = fs::read(self.sandbox.path(dump)).unwrap();
        assert_eq!(self.found_in(&original).len(), self.secrets.len());
        for (command, output) in self.shared_outputs(dump) {
            assert_eq!(self.found_in(&output), [""; 0], "{command}");
        }

        assert!(self.assert_reports_keep_secrets(dump).contains("registry.sessions"));

        // Only a redacted copy may be replaced by another.
        self.sandbox.write("original", original);
        self.sandbox.run("redact bare -o original").says(2, "not an earlier redacted dump");
        self.sandbox.run("redact clean --all-keys -o bare").ok();

        let [before, after] = [dump, "clean"].map(|file| self.graph(file));
        for &list in lists {
            let letters = self.secrets[0].bytes().map(|letter| usize::from(letter - b'a'));
            let spelt =
                letters.map(|letter| Some(if list == "flags" { letter / 13 } else { letter }));
            let spelt: Vec<_> = spelt.collect();
            let [before, after] = [&before, &after].map(|graph| members(graph, list));
            assert_eq!(before.len(), after.len());
            assert_eq!(recover(&before, spelt.len()), spelt, "{list}");
            assert_ne!(recover(&after, spelt.len()), spelt, "{list}");
            assert!(is_patterned(&before) && !is_patterned(&after), "{list}: {after:?}");
        }

        let [before, after] = [dump, "clean"].map(|file| self.sessions(file));
        assert_eq!([&before["count"], &before["retained"]], [&after["count"], &after["retained"]]);
        assert!(number(&after["retained"]) > 500_000, "{after}");
        let total =
            |file| self.sandbox.json_of(&format!("histogram {file}"))["total_bytes"].clone();
        assert_eq!([total("clean"), total("bare")], [total(dump), total(dump)]);
    }

    fn sessions(&self, file: &str) -> Value {
        let report = self.sandbox.json_of(&format!("leaks {file}"));
        let mut leaks = rows(&report["leaks"]);
        let leak = leaks.find(|leak| text(&leak["holder"]).ends_with("registry.sessions"));
        leak.unwrap_or_else(|| panic!("{report}")).clone()
    }

    fn graph(&self, file: &str) -> Graph {
        let workspace = Workspace::new(None);
        let stream = Stream::open(&self.sandbox.path(file)).unwrap();
        Dump::open(&workspace, stream).unwrap().graph(&workspace, Options::default()).unwrap()
    }

    fn run_node(&self, node: &str, flags: &[&str]) {
        let mut node = self.sandbox.command(node);
        self.sandbox.output(node.args(flags).args([&in_repository(NODE_PROGRAM), "heap"]));
    }
}

const NODE_PROGRAM: &str = "workloads/node/planted.cjs";

fn field_of_spelt(graph: &Graph, field: &str) -> Node {
    let mut objects = graph.nodes().filter(|&node| graph.class(node).name.ends_with("Spelt"));
    objects.find_map(|object| graph.follow(object, field).unwrap()).unwrap()
}

/// What one of the lists of `Spelt` refers to, or the pieces that were joined, in order.
fn members(graph: &Graph, field: &str) -> Vec<Node> {
    let mut list = field_of_spelt(graph, field);
    if field == "joined" {
        let mut pieces = Vec::new();
        while let Some(last) = graph.follow(list, "second").unwrap() {
            pieces.insert(0, last);
            list = graph.follow(list, "first").unwrap().unwrap();
        }
        return pieces;
    }
    let stores = ["<more>", "elementData", "data_"].map(|store| graph.follow(list, store).unwrap());
    let slots = graph.edges.leaving(stores.into_iter().flatten().next().unwrap_or(list));
    let slots = slots.filter(|slot| slot.2.kind() == EdgeKind::Element).map(|slot| slot.1);
    slots.filter(|&member| graph.class(member).name != "Null").collect()
}

/// Looks the last `len` members up in the table that comes before them.
fn recover(members: &[Node], len: usize) -> Vec<Option<usize>> {
    let (table, spelt) = members.split_at(members.len() - len);
    spelt.iter().map(|member| table.iter().position(|entry| entry == member)).collect()
}

/// Whether it shows which members are equal, as anything does but some that differ and then one again
/// and again.
fn is_patterned(members: &[Node]) -> bool {
    let mut seen = HashSet::new();
    let repeats = members.iter().skip_while(|&&member| seen.insert(member));
    repeats.collect::<HashSet<_>>().len() > 1
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_keeps_planted_secrets() {
    let runs: [(u32, &[&str]); 4] = [
        (18, &[]),
        (20, &["--track-heap-objects"]),
        (24, &["--expose-gc", "--stress-flush-code"]),
        (26, &[]),
    ];
    for (seed, (node, flags)) in (1..).zip(nodes_with(runs)) {
        let planted = Planted::new(seed);
        planted.run_node(&node, flags);
        planted.assert_keeps_secrets("heap", &["characters", "flags", "joined"]);
    }
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_recordings_keep_planted_secrets() {
    for (seed, options) in (6..).zip(["--sample-interval 64", "--track"]) {
        let planted = Planted::new(seed);
        let mut record = planted.sandbox.tenure(&format!("record -q -o out {options} --"));
        record.arg(planted.sandbox.tool("node24/bin/node").get_program());
        planted.sandbox.output(record.arg(in_repository(NODE_PROGRAM)));
        planted.assert_reports_keep_secrets("out");
    }
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_names_without_bytecode_come_only_from_the_file_that_ran() {
    let Planted { sandbox, .. } = Planted::new(5);
    let source = fs::read_to_string(in_repository(NODE_PROGRAM)).unwrap();
    sandbox.write("app.cjs", &source);
    let flags = ["--expose-gc", "--stress-flush-code", "app.cjs", "heap"];
    sandbox.output(sandbox.tool("node24/bin/node").args(flags));
    let names_sessions = || sandbox.run("redact heap -o -").ok().stdout.contains("\"sessions\"");
    assert!(names_sessions());
    sandbox.write("app.cjs", source.replacen("Plants", "Others", 1));
    assert!(!names_sessions());
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_names_of_a_commonjs_package_that_a_module_imported_are_code() {
    let sandbox = Sandbox::empty();
    fs::create_dir_all(sandbox.path("node_modules/store")).unwrap();
    sandbox.write("node_modules/store/package.json", r#"{"main": "index.js"}"#);
    sandbox.write("node_modules/store/index.js", "exports.store = { savedRows: [], size() {} };");
    sandbox.write(
        "app.mjs",
        "import v8 from 'node:v8'; import * as library from 'store';
         globalThis.store = library.store;
         while (Object.values(store)[0].push(Array(100).fill(0.5)) < 9000);
         v8.writeHeapSnapshot('heap');",
    );
    sandbox.output(sandbox.tool("node24/bin/node").arg("app.mjs"));
    let check = sandbox.run("check heap --no-leaks").stdout;
    assert!(check.contains("store.savedRows"), "{check}");
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_names_of_a_file_that_a_test_runner_loaded_are_code() {
    let planted = Planted::new(8);
    let sandbox = &planted.sandbox;
    sandbox.write("package.json", "{}");
    sandbox.write(
        "app.test.js",
        "class Session { rows = new Array(100).fill(0.5); }
         const [user] = require('fs').readFileSync('secrets.txt', 'utf8').split('\\n');
         const registry = { sessions: { [user]: [] } };
         test('opens', () => {
           while (registry.sessions[user].push(new Session()) < 9000);
           require('v8').writeHeapSnapshot('heap');
         });",
    );
    let jest = sandbox.tool("node-programs/node_modules/jest/bin/jest.js");
    sandbox.output(sandbox.tool("node24/bin/node").arg(jest.get_program()));
    let check = sandbox.run("check heap --no-leaks").stdout.replace('\n', " ");
    assert!(check.contains("9,000 Session") && check.contains("registry.sessions"), "{check}");
    assert_eq!(planted.found_in(check.as_bytes()), [""; 0]);
}

#[test]
#[ignore = "needs JDKs; scripts/test runs it"]
fn real_jdk_keeps_planted_secrets() {
    for (seed, jdk) in (10..).zip(jdks([8, 25])) {
        let planted = Planted::new(seed);
        planted.sandbox.output(&mut planted.sandbox.java(jdk, "-Xmx256m Planted heap.hprof"));
        let lists = ["characters", "bytes", "shorts", "integers", "longs", "flags"];
        planted.assert_keeps_secrets("heap.hprof", &lists);

        // A character's bucket is its code.
        let [before, after] = ["heap.hprof", "clean"].map(|file| {
            let graph = planted.graph(file);
            let follow = |from, field| graph.follow(from, field).unwrap().unwrap();
            let table = follow(follow(field_of_spelt(&graph, "buckets"), "map"), "table");
            let has = |letter: &u8| graph.follow(table, &format!("[{letter}]")).unwrap().is_some();
            planted.secrets[0].bytes().filter(has).count()
        });
        assert_eq!([before, after], [planted.secrets[0].len(), 0]);
    }
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_keeps_planted_secrets() {
    let (planted, source) = (Planted::new(20), in_repository("workloads/dart/planted.dart"));
    planted.sandbox.output(planted.sandbox.tool("dart/bin/dart").args([&source, "heap"]));
    planted.assert_keeps_secrets("heap", &["integers", "numerals", "flags"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs Python; scripts/test runs it"]
fn real_python_keeps_planted_secrets() {
    for (seed, (minor, options)) in (40..).zip([(11, "--sample-interval 64"), (14, "")]) {
        let planted = Planted::new(seed);
        planted.sandbox.write("app.py", include_str!("../../../../workloads/python/planted.py"));
        planted.sandbox.watch(&format!("-q {options}"), &[&python(minor), "app.py"]).ok();
        let lists = ["characters", "integers", "bytes"];
        planted.assert_keeps_secrets("out/app-exit.heapsnapshot", &lists);
        planted.assert_reports_keep_secrets("out");
    }
}

#[test]
fn lua_keeps_planted_secrets() {
    for (seed, format) in (30..34).zip(["heapsnapshot", "hprof"].iter().cycle()) {
        let planted = Planted::new(seed);
        planted.sandbox.write("app.lua", include_str!("../../../../workloads/lua/planted.lua"));
        planted.sandbox.run(&format!("record -o out --dump-format {format} app.lua")).ok();
        planted.assert_keeps_secrets(&format!("out/app-exit.{format}"), &["characters"]);
        planted.assert_reports_keep_secrets("out");
    }
}
