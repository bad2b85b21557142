use std::collections::BTreeMap;

use serde_json::json;
use tenure_test_support::*;

/// `Zoo.java` or another of the workloads, running.
struct Zoo {
    sandbox: Sandbox,
    jdk: u32,
    process: Running,
}

impl Zoo {
    fn start(jdk: u32, flag: &str) -> Self {
        Self::of("Zoo", jdk, flag)
    }

    fn of(program: &str, jdk: u32, flag: &str) -> Self {
        let sandbox = Sandbox::empty();
        let process = Running::start(&mut sandbox.java(jdk, &format!("-Xmx256m {flag} {program}")));
        let mut zoo = Self { sandbox, jdk, process };
        zoo.wait();
        zoo
    }

    fn wait(&mut self) {
        while self.process.line() != "ready" {}
    }

    fn jcmd(&self, words: &str) -> String {
        let mut jcmd = self.sandbox.tool(&format!("jdk{}/bin/jcmd", self.jdk));
        self.sandbox.output(jcmd.arg(self.process.id().to_string()).args(words.split(' ')))
    }

    /// The JVM's own count and bytes by class, before and after it writes the dump `heap`.
    fn histograms(&self) -> [BTreeMap<String, (u64, u64)>; 2] {
        let listing =
            self.jcmd("GC.class_histogram\nGC.heap_dump -overwrite heap\nGC.class_histogram");
        <[_; 2]>::from(listing.split_once("Heap dump file created").unwrap()).map(|listing| {
            let lines = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
            let lines = lines.filter(|words| words.len() > 3 && words[0].ends_with(':'));
            comparable(lines.map(|words| {
                (source_name(words[3]), words[1].parse().unwrap(), words[2].parse().unwrap())
            }))
        })
    }
}

fn source_name(name: &str) -> String {
    let Some(element) = name.strip_prefix('[') else { return name.to_owned() };
    let primitives = ["Zboolean", "Bbyte", "Cchar", "Sshort", "Iint", "Jlong", "Ffloat", "Ddouble"];
    let primitive = primitives.iter().find_map(|entry| entry.strip_prefix(element));
    let object = element.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
    source_name(primitive.or(object).unwrap_or(element)) + "[]"
}

/// A dump lacks the objects of classes not yet loaded, and writes the collector's filler as `int[]`.
fn comparable(rows: impl Iterator<Item = (String, u64, u64)>) -> BTreeMap<String, (u64, u64)> {
    let mut table = BTreeMap::<_, (u64, u64)>::new();
    for (name, count, bytes) in rows {
        if name != "java.lang.Class"
            && name != "int[]"
            && !name.starts_with("jdk.internal.vm.Filler")
        {
            let row = table.entry(name).or_default();
            *row = (row.0 + count, row.1 + bytes);
        }
    }
    table
}

fn assert_equals_jcmd(jdk: u32, flags: &[&str]) {
    for flag in flags {
        let zoo = Zoo::start(jdk, flag);
        // Cleaners run after each collection, so it takes a few for the heap to hold still.
        let mut theirs = BTreeMap::new();
        eventually("the heap is the same before and after a dump", || {
            let [before, after] = zoo.histograms();
            theirs = after;
            before == theirs
        });
        let ours = zoo.sandbox.json_of("histogram heap");
        let ours = rows(&ours["classes"]).map(|row| {
            (text(&row["name"]).to_owned(), number(&row["count"]), number(&row["bytes"]))
        });
        let ours = comparable(ours);
        let differing =
            theirs.keys().chain(ours.keys()).filter(|name| theirs.get(*name) != ours.get(*name));
        let differing: Vec<_> =
            differing.map(|name| (name, theirs.get(name), ours.get(name))).collect();
        assert!(theirs.len() > 200 && differing.is_empty(), "JDK {jdk} {flag}: {differing:?}");
    }
}

const LAYOUTS: [&str; 4] =
    ["-XX:+UseG1GC", "-XX:-UseCompressedOops", "-XX:ObjectAlignmentInBytes=16", "-XX:+UseZGC"];

#[test]
#[ignore = "needs JDK 17; scripts/test runs it"]
fn real_jdk_17_histograms_equal_jcmd() {
    assert_equals_jcmd(17, &LAYOUTS);
}

#[test]
#[ignore = "needs JDK 25; scripts/test runs it"]
fn jdk_versions_25_histograms_equal_jcmd() {
    assert_equals_jcmd(25, &[&LAYOUTS[..], &["-XX:+UseCompactObjectHeaders"]].concat());
}

#[test]
#[ignore = "needs JDK 25; scripts/test runs it"]
fn jdk_versions_25_virtual_threads_are_sized_with_their_frames() {
    const CHUNK: &str = "jdk.internal.vm.StackChunk";
    for flag in [&LAYOUTS[..], &["-XX:+UseCompactObjectHeaders"]].concat() {
        let parked = Zoo::of("Parked", 25, flag);
        let (sandbox, (count, bytes)) = (&parked.sandbox, parked.histograms()[1][CHUNK]);
        assert!(count >= 300 && bytes > 1_000_000, "{count} chunks of {bytes} bytes");
        sandbox.run("redact heap -o clean").ok();
        for words in ["histogram heap", "histogram heap --retained", "histogram clean"] {
            let report = sandbox.json_of(words);
            let ours = ["count", "bytes"].map(|field| number(&class(&report, CHUNK)[field]));
            assert_eq!(ours, [count, bytes], "{flag}: {words}");
        }
        assert_eq!(sandbox.run("check heap --max-bytes StackChunk=1MB").status, 1);
    }
}

#[test]
#[ignore = "needs JDK 17 and VisualVM; scripts/test runs it"]
fn real_jdk_retained_sizes_equal_visualvm() {
    let zoo = Zoo::start(17, "-XX:+UseG1GC");
    zoo.jcmd("GC.heap_dump zoo.hprof");
    let theirs = visualvm(&zoo.sandbox, "Retained", &["zoo.hprof", r"Zoo\$Own.*"]);
    let mut theirs: Vec<_> = theirs.lines().collect();
    let top = zoo.sandbox.json_of(r"top zoo.hprof --filter ^Zoo\$Own");
    let mut ours: Vec<_> = rows(&top["objects"])
        .map(|row| format!("{} {}", text(&row["id"]), row["retained"]))
        .collect();
    theirs.sort_unstable();
    ours.sort_unstable();
    assert_eq!(ours.len(), 500 + 1 + 1 + 300 + 51);
    assert_eq!(ours, theirs);
}

#[test]
#[ignore = "needs the JDKs; scripts/test runs it"]
fn real_jdk_dumps_answer_every_command() {
    for (jdk, flag) in jdks_with([(17, "-XX:+UseZGC"), (25, "-XX:+UseG1GC")]) {
        let mut zoo = Zoo::start(jdk, flag);
        zoo.jcmd("GC.heap_dump -gz=1 old.gz");
        zoo.process.write("\n");
        zoo.wait();
        zoo.jcmd("GC.heap_dump new.hprof");
        let sandbox = &zoo.sandbox;

        let diff = sandbox.json_of("diff old.gz new.hprof");
        assert_eq!(
            json!([diff["matched_by"], class(&diff, "Zoo$OwnSession")["count_delta"]]),
            json!(["class", 500])
        );
        let holder = &sandbox.json_of("report new.hprof")["holders"][0];
        assert_eq!(edges(holder), ["loaded class", "registry", "sessions"]);

        let path =
            |class| sandbox.json_of(&format!("path new.hprof --class {class}"))["paths"].take();
        assert_eq!(path("OwnSession")[0]["count"], 1000);
        assert_eq!(
            edges(&path("OnStackAndStatic")[0]),
            ["loaded class", "farAway", "[]", "[]", "[]"]
        );
        let local = &path("OnStack")[0]["steps"];
        assert_eq!(local[0]["value"], "\"main\"");
        assert!(text(&local[1]["edge"]).starts_with("local in Zoo.main(Zoo.java:"));

        let values = sandbox.inspect("new.hprof", "Zoo$Values");
        let fields = rows(&values["values"]).map(|row| (&row["name"], &row["value"]));
        let fields =
            fields.chain(rows(&values["references"]).map(|row| (&row["edge"], &row["value"])));
        let fields: BTreeMap<_, _> = fields.map(|(name, value)| (text(name), value)).collect();
        let expected = json!({
            "yes": "true", "letter": "'é'", "small": "-2", "big": "-5000000000", "half": "0.5",
            "nothing": "null", "narrow": "\"café\"", "wide": "\"żółw 🐢\"", "numbers": null,
        });
        assert_eq!(json!(fields), expected);

        let thousands = |options: &str| {
            let report = sandbox.json_of(&format!("histogram new.hprof --retained{options}"));
            let retained = |name| number(&class(&report, name)["retained"]) / 1000;
            [
                retained("Zoo$SoftHolder"),
                retained("Zoo$StrongHolder"),
                number(&report["reach"]["weak_only_bytes"]) / 300_000,
            ]
        };
        assert_eq!((thousands(""), thousands(" --all-strong")), ([300, 200, 1], [300, 0, 0]));
        assert_eq!(
            sandbox.json_of("top new.hprof --max-memory 1MB"),
            sandbox.json_of("top new.hprof")
        );
    }
}
