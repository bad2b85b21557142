//! A collection's entries are what its own iterator gave, and an object can be named.

use serde_json::{Value, json};
use tenure_test_support::*;

fn inspect(served: &Served, name: &str, more: &str) -> Value {
    served.ask(&format!("inspect?{}&{more}", serde_urlencoded::to_string([("id", name)]).unwrap()))
}

/// As the workloads list them, with `?` for what is missing.
fn lines(report: &Value) -> Vec<String> {
    let part = |entry: &Value, name: &str| entry[name].as_str().unwrap_or("?").to_owned();
    rows(&report["entries"])
        .map(|it| format!("{}\t{}", part(it, "key"), part(it, "value")))
        .collect()
}

/// Checks each collection in `listing`, whole and by the page, and returns how many there are.
fn compare(sandbox: &Sandbox, served: &Served, holder: &str) -> usize {
    let listing = format!("\n{}", std::fs::read_to_string(sandbox.path("listing")).unwrap());
    let compare_one = |part: &str| {
        let (name, mut expected) =
            (part.lines().next().unwrap(), Vec::from_iter(part.lines().skip(1)));
        let path = format!("{holder}[\"{name}\"]");
        let whole = inspect(served, &path, "limit=1000");
        let found = lines(&whole);
        assert_eq!(whole["collection"]["size"], expected.len(), "{name}");
        // These iterate from a place that each JVM picks at random.
        if name.starts_with("SetN") || name.starts_with("MapN") {
            let values = |lines: Vec<&str>| {
                let kept = lines
                    .into_iter()
                    .map(|line| line.split_at(usize::from(name.starts_with('S'))).1);
                std::collections::BTreeSet::from_iter(kept.map(str::to_owned))
            };
            return assert_eq!(
                values(found.iter().map(|line| &**line).collect()),
                values(expected)
            );
        }
        assert_eq!(found, expected, "{name}");
        let (page, size) = (inspect(served, &path, "offset=2&limit=3"), expected.len());
        expected = expected.into_iter().skip(2).take(3).collect();
        assert_eq!(lines(&page), expected, "{name}");
        assert_eq!(page["omitted_entries"], size - expected.len(), "{name}");
    };
    listing.split("\n= ").skip(1).map(compare_one).count()
}

#[test]
fn lua_tables_have_the_entries_that_pairs_gives() {
    let sandbox = Sandbox::with(include_str!("../../../../workloads/lua/entries.lua"));
    sandbox.run("record -o out --dump-on exit app.lua listing").ok();
    let served = sandbox.view("out/app-exit.heapsnapshot");
    assert_eq!(compare(&sandbox, &served, "shop.all"), 6);

    let kept = inspect(&served, "kept", "");
    assert_eq!(inspect(&served, "_G.shop.open.kept", "")["id"], kept["id"]);
    let by_table = format!("shop.by_table[{}]", text(&kept["id"]));
    assert_eq!(inspect(&served, &by_table, "")["value"], "\"of a table\"");
    assert_eq!(inspect(&served, "shop.all.list[4]", "")["value"], "\"d\"");
    let found = inspect(&served, "shop.all.map", "filter=%5Ev1.%24&limit=2");
    assert_eq!((lines(&found).len(), number(&found["omitted_entries"])), (2, 4));

    let shown = sandbox.run("inspect out shop.all.map --filter ^ключ3$").ok().stdout;
    assert!(shown.contains("80 entries") && shown.contains("(missing)"), "{shown}");
    sandbox.run("inspect out shop.all.nothing").says(2, "shows no nothing in shop.all");
    sandbox.run("path out shop.all.map.ключ1[").says(2, "or a name such as");
    sandbox.run("threads out").says(2, "it has no threads");
    sandbox.run("inspect out kept.note --save note").ok();
    assert_eq!(std::fs::read(sandbox.path("note")).unwrap(), b"of an upvalue");
    sandbox.run("inspect out kept.note --save app.lua").says(2, "it exists");
}

#[test]
#[ignore = "needs a JDK; scripts/test runs it"]
fn real_jdk_collections_have_the_entries_that_their_iterators_give() {
    for jdk in jdks([17, 25]) {
        let sandbox = Sandbox::empty();
        sandbox.output(&mut sandbox.java(jdk, "Entries heap.hprof listing"));
        let served = sandbox.view("heap.hprof");
        assert_eq!(compare(&sandbox, &served, "Entries.ALL"), 55);
        assert_eq!(inspect(&served, "Entries.WIDE.last", "")["value"], "\"the last\"");
        assert_eq!(inspect(&served, "java.util.concurrent.TimeUnit.DAYS", "")["value"], "\"DAYS\"");
        served.refuses("inspect?id=Entries.COUNT", 404, "Entries.COUNT is 3, and not an object");
        served.refuses("path?id=Entries.WIDE.q.r", 404, "Entries.WIDE.q is null");

        let line = |name, more| inspect(&served, name, more)["data"]["lines"][0].clone();
        let hex = "40 41 42 43 44 45 46 47 48 49 4a 4b 4c 4d 4e 4f";
        let expected = json!({"offset": 64, "text": "@ABCDEFGHIJKLMNO", "hex": hex});
        assert_eq!(line("Entries.BINARY", "offset=4"), expected);
        assert_eq!(line("Entries.BINARY", "filter=XYZ&offset=1")["offset"], 256 + 88);
        assert_eq!(line("Entries.BODY", "")["text"], "GET /export?since=0 HTTP/1.1\r\n");
        assert_eq!(line("Entries.LONG", "offset=60")["text"], "the end");
        sandbox.run("inspect heap.hprof Entries.BINARY --save bytes").ok();
        assert!(
            std::fs::read(sandbox.path("bytes"))
                .unwrap()
                .into_iter()
                .eq((0..1000).map(|n| n as u8))
        );
    }
}

#[test]
#[ignore = "needs Node; scripts/test runs it"]
fn real_node_collections_have_the_entries_that_their_iterators_give() {
    for node in nodes([16, 18, 20, 22, 24, 26]) {
        let (sandbox, program) = (Sandbox::empty(), in_repository("workloads/node/entries.cjs"));
        sandbox.output(sandbox.command(&node).args([&program, "heap.heapsnapshot", "listing"]));
        let served = sandbox.view("heap.heapsnapshot");
        assert_eq!(compare(&sandbox, &served, "global.shop.all"), 7, "{node}");
        let value = |name| inspect(&served, name, "")["value"].clone();
        assert_eq!(value("Shop.carts['ada'].note"), "\"for ada\"");
        assert_eq!(value("shop.byId[\"a.b\"]"), "\"dotted\"");
        assert_eq!(value("shop.byId[12]"), "\"twelve\"");
        let weak = &inspect(&served, "shop.weak", "")["entries"];
        assert_eq!((rows(weak).count(), text(&weak[0]["value"])), (1, "\"of all\""));
        assert_eq!(weak[0]["key_object"]["id"], inspect(&served, "shop.all", "")["id"]);

        let source = std::fs::read_to_string(&program).unwrap();
        let line = source.lines().position(|line| line.contains("open: ")).unwrap() + 1;
        let expected = json!({"function": "open", "file": std::fs::canonicalize(&program).unwrap(), "line": line});
        assert_eq!(inspect(&served, "shop.open", "")["defined_at"], expected);
    }
}

#[test]
#[ignore = "needs Dart; scripts/test runs it"]
fn real_dart_collections_have_the_entries_that_their_iterators_give() {
    let (sandbox, program) = (Sandbox::empty(), dart_kernel("dart/entries.dart"));
    sandbox.output(sandbox.tool("dart/bin/dart").args([&program, "heap.dartheap", "listing"]));
    let served = sandbox.view("heap.dartheap");
    assert_eq!(compare(&sandbox, &served, "all"), 23);
    assert_eq!(inspect(&served, "notes[0]", "")["value"], "\"of the library\"");
    assert_eq!(inspect(&served, "Shop.notes[0]", "")["value"], "\"of the class\"");
    let callback = &inspect(&served, "callback", "")["defined_at"];
    assert!(callback["function"] == "spell" && text(&callback["file"]).ends_with("entries.dart"));
    let packages = served.ask("histogram?by=package");
    assert!(number(&class(&packages, "dart:collection")["count"]) > 200);
}
