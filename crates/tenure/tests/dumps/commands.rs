//! The command line itself, on a snapshot small enough to write out here.

use std::fs;

use serde_json::json;
use tenure_test_support::*;

/// A global with a list of six links and a cart of `items`, and an object that nothing holds.
pub fn shop(items: usize) -> String {
    let strings = [
        "",
        "global",
        "cart",
        "Array",
        "Item",
        "Link",
        "next",
        "list",
        "name",
        "tea\x1b[2J",
        "Lost",
    ];
    let (string, object, synthetic, element, property, shortcut) = (0, 1, 2, 0, 1, 2);
    let mut nodes = vec![[synthetic, 0, 0, 1], [object, 1, 100, 2], [object, 3, 80, items]];
    let mut edges = vec![[shortcut, 1, 1], [property, 2, 2], [property, 7, 5]];
    edges.extend((0..items).map(|at| [element, at, 11 + at]));
    nodes.extend([[string, 9, 32, 0], [object, 10, 500, 0]]);
    nodes.extend((0..6).map(|at| [object, 5, 40, usize::from(at < 5)]));
    edges.extend((6..11).map(|next| [property, 6, next]));
    nodes.extend((0..items).map(|_| [object, 4, 1000, 1]));
    edges.extend((0..items).map(|_| [property, 8, 3]));

    let nodes = nodes
        .iter()
        .enumerate()
        .flat_map(|(at, &[kind, name, size, edges])| [kind, name, 2 * at + 1, size, edges]);
    let edges = edges.iter().flat_map(|&[kind, name, target]| [kind, name, 5 * target]);
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count"],
        "node_types": [["string", "object", "synthetic"]],
        "edge_fields": ["type", "name_or_index", "to_node"],
        "edge_types": [["element", "property", "shortcut"]],
    });
    let (nodes, edges) = (json!(nodes.collect::<Vec<_>>()), json!(edges.collect::<Vec<_>>()));
    format!(
        r#"{{"snapshot":{{"meta":{meta}}},"nodes":{nodes},"edges":{edges},"strings":{}}}"#,
        json!(strings)
    )
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_file("old.heap", shop(5));
    sandbox.write("new.heap", shop(12));
    sandbox
}

#[test]
fn each_report_reads_well() {
    let sandbox = sandbox();
    let commands = [
        "new.heap",
        "histogram new.heap --live",
        "histogram new.heap --retained --limit 3",
        "top new.heap --limit 4",
        "top new.heap --tree",
        "top new.heap --under @11 --limit 2",
        "path new.heap @21",
        "path new.heap 7 --limit 2",
        "path new.heap @9",
        "path new.heap --class Link",
        "inspect new.heap @23",
        "diff old.heap new.heap",
    ];
    let screens =
        commands.map(|words| format!("$ tenure {words}\n{}", sandbox.run(words).ok().stdout));
    insta::assert_snapshot!(screens.join("\n"));
}

#[test]
fn json_has_the_promised_fields() {
    let sandbox = sandbox();
    let histogram = sandbox.json_of("histogram new.heap --retained --filter ^Item");
    assert_eq!(
        json!([histogram["samples"], histogram["total_bytes"], histogram["partial"]]),
        json!([1, 12_952, false])
    );
    assert_eq!(
        histogram["classes"],
        json!([{"name": "Item", "library": null, "count": 12, "bytes": 12_000, "retained": 12_000}])
    );
    assert_eq!(
        histogram["reach"],
        json!({"strong_bytes": 12_452, "weak_only_bytes": 0, "unreachable_bytes": 500})
    );

    let top = sandbox.json_of("top new.heap");
    assert_eq!(rows(&top["objects"]).count(), 22);
    assert_eq!(
        top["objects"][0],
        json!({"id": "@3", "class": "global", "bytes": 100, "retained": 12_452, "dominator": null})
    );
    assert_eq!(top["objects"][1]["dominator"], "@3");
    assert_eq!(rows(&sandbox.json_of("top new.heap --tree")["objects"]).count(), 22);

    let path = &sandbox.json_of("path new.heap --class Item")["paths"][0];
    let steps: Vec<_> = rows(&path["steps"])
        .map(|step| ["id", "class", "edge"].map(|field| text(&step[field])))
        .collect();
    assert_eq!(
        steps,
        [["@3", "global", "global"], ["@5", "Array", "cart"], ["@23", "Item", "[0]"]]
    );
    assert_eq!(path["count"], 12);

    let shrunk = &sandbox.json_of("diff new.heap old.heap")["classes"][0];
    assert_eq!(
        json!([shrunk["name"], shrunk["count_delta"], shrunk["bytes_delta"]]),
        json!(["Item", -7, -7000])
    );
}

#[test]
fn a_dump_comes_from_a_pipe_or_a_folder_as_from_a_file() {
    let sandbox = sandbox();
    let expected = sandbox.run("top new.heap").ok().stdout;
    for name in ["-", "/dev/stdin"] {
        assert_eq!(
            Ran::of(&mut sandbox.tenure(&format!("top {name}")), &shop(12)).ok().stdout,
            expected
        );
    }
    sandbox.run("record -o out --quiet --dump-on none app.lua").ok();
    sandbox.run("top out").says(2, "needs a heap dump");
    sandbox.write("out/app-start.heapsnapshot", shop(5));
    sandbox.write("out/app-exit.heapsnapshot", shop(12));
    for source in ["out", "out/app.tenure"] {
        let ran = sandbox.run(&format!("top {source}"));
        ran.says(0, "using out/app-exit.heapsnapshot, the largest of 2 dumps");
    }
    assert_eq!(sandbox.run("top out").stdout, expected);
    assert!(sandbox.json("histogram")["recording"].is_object());
    fs::remove_file(sandbox.path("out/app.tenure")).unwrap();
    assert_eq!(sandbox.json("histogram")["total_bytes"], 12_952);
}

#[test]
fn a_dump_that_was_cut_off_is_marked_partial() {
    let (sandbox, whole) = (sandbox(), shop(12));
    sandbox.write("cut.heap", &whole[..whole.len() - 20]);
    for words in ["report", "histogram", "top", "diff old.heap", "path --class Item"] {
        assert_eq!(sandbox.json_of(&format!("{words} cut.heap"))["partial"], true);
    }
    sandbox.run("cut.heap").says(0, "cut.heap is partial: the file is cut off at byte");
}

#[test]
fn what_cannot_be_done_is_explained() {
    let sandbox = sandbox();
    let bad = shop(12).replace("1000", "1x3");
    sandbox.write("bad.heap", &bad);
    let fault =
        format!("cannot read bad.heap: at byte {}: expected whole", bad.find("x3").unwrap());
    let cases = [
        ("bad.heap", &*fault),
        ("path new.heap @4", "none has the id @4"),
        ("inspect new.heap cart", "cart is not an id, such as @1234"),
        ("path new.heap --class ite", "none is named ite; the nearest are Item"),
        ("path new.heap", "required"),
        ("allocs new.heap", "a dump shows the heap at one moment"),
        ("timeline new.heap", "a dump shows the heap at one moment"),
        ("lifetimes new.heap", "only a recording"),
        ("diff old.heap missing.heap", "cannot read missing.heap"),
        ("top new.heap --layout 12,5,8", "such as 12,4,8"),
    ];
    for (words, message) in cases {
        sandbox.run(words).says(2, message);
    }
    let mut without_room = sandbox.tenure("top new.heap --max-memory 1kB");
    Ran::of(without_room.env("TMPDIR", "missing"), "").says(2, "temporary file in missing (TMPDIR");
}

#[test]
fn a_profile_may_be_deep_and_lack_samples() {
    let sandbox = Sandbox::empty();
    let frame =
        r#"{"functionName":"walk","scriptId":"7","url":"file:///app/tree.js","lineNumber":9}"#;
    let calls = format!(
        "{}{}",
        r#"{"children":["#.repeat(20_000),
        format!(r#"],"selfSize":3,"callFrame":{frame}}}"#).repeat(20_000)
    );
    sandbox.write("profile", format!(r#"{{"head":{calls}}}"#));
    let allocs = sandbox.run("allocs profile --json").ok().stdout;
    let site = r#""function":"walk","file":"/app/tree.js","line":10,"count":null,"bytes":59997"#;
    assert!(allocs.contains(site), "{}", &allocs[..1000]);
    assert_eq!(sandbox.json_of("histogram profile")["total_bytes"], 60_000.0);
    sandbox.run("top profile").says(2, "a sampling profile, which has no objects");
}

#[test]
fn the_way_down_to_an_object_has_each_of_its_dominators_and_their_ranks() {
    let sandbox = sandbox();
    let way = |words: &str| {
        let top = sandbox.run(&format!("top new.heap --json --above {words}")).ok().stdout;
        let top: serde_json::Value = serde_json::from_str(&top).unwrap();
        let step = |row: &serde_json::Value| format!("{}:{}", text(&row["id"]), row["rank"]);
        (rows(&top["objects"]).map(step).collect::<Vec<_>>().join(" "), number(&top["omitted"]))
    };
    assert_eq!(way("@15"), ("@3:0 @11:1 @13:0 @15:0".into(), 0));
    assert_eq!(way("@15 --limit 2"), ("@13:0 @15:0".into(), 2));
    assert_eq!(way("@11 --reverse"), ("@3:1 @11:0".into(), 0));
}

#[test]
fn a_dump_that_is_cut_off_calls_nothing_garbage() {
    let heap = shop(5);
    let sandbox = Sandbox::with_file("cut", &heap[..heap.find("\"edges\":[").unwrap() + 30]);
    for words in ["inspect cut @23", "path cut @23", "histogram cut --retained"] {
        let shown = sandbox.run(words).ok().stdout;
        assert!(!shown.contains("unreachable") && shown.contains("of the dump"), "{shown}");
    }
}

#[test]
fn a_pipe_gets_every_name_whole() {
    let name = "com.example.".repeat(20) + "Item";
    let sandbox = Sandbox::with_file("heap", shop(5).replace("Item", &name));
    for words in ["report heap", "histogram heap", "top heap", "path heap @23", "inspect heap @23"]
    {
        let shown = sandbox.run(words).ok().stdout;
        assert!(shown.contains(&name), "{shown}");
    }
}
