use serde_json::{Value, json};

use crate::reading::*;

const NODE_TYPES: [&str; 8] = [
    "hidden",
    "array",
    "string",
    "object",
    "closure",
    "native",
    "synthetic",
    "concatenated string",
];
const EDGE_TYPES: [&str; 7] =
    ["context", "element", "property", "internal", "hidden", "shortcut", "weak"];

/// A node's type, name, size, and its edges' types, names and targets. Node `n` has id `2n + 1`.
type Row<'a> = (&'a str, &'a str, u64, &'a [(&'a str, &'a str, usize)]);

fn snapshot(rows: &[Row]) -> Value {
    let mut strings = Vec::new();
    let mut string = |text: &str| {
        strings.extend((!strings.contains(&text.to_owned())).then(|| text.to_owned()));
        strings.iter().position(|other| other == text).unwrap() as i64
    };
    let kind =
        |types: &[&str], name| types.iter().position(|&t| t == name).unwrap_or(types.len()) as i64;
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for (at, &(node_type, name, size, out)) in (0..).zip(rows) {
        nodes.extend([
            kind(&NODE_TYPES, node_type),
            string(name),
            2 * at + 1,
            size as i64,
            out.len() as i64,
            0,
        ]);
        for &(edge_type, name, target) in out {
            let name = if edge_type == "element" { name.parse().unwrap() } else { string(name) };
            edges.extend([kind(&EDGE_TYPES, edge_type), name, 6 * target as i64]);
        }
    }
    let meta = json!({
        "node_fields": ["type", "name", "id", "self_size", "edge_count", "detachedness"],
        "node_types": [NODE_TYPES, "string", "number"],
        "edge_fields": ["type", "name_or_index", "to_node"],
        "edge_types": [EDGE_TYPES, "string_or_number", "node"],
    });
    let header = json!({"meta": meta, "node_count": rows.len(), "edge_count": edges.len() / 3});
    json!({"snapshot": header, "nodes": nodes, "edges": edges, "strings": strings})
}

/// With the keys in the order that V8 writes.
fn text(file: &Value) -> String {
    let keys =
        ["snapshot", "nodes", "edges", "strings"].map(|key| format!("\"{key}\":{}", file[key]));
    format!("{{{}}}", keys.join(",\n"))
}

fn shop() -> Value {
    snapshot(&[
        ("synthetic", "", 0, &[("element", "1", 1), ("shortcut", "global", 2)]),
        ("synthetic", "(Stack roots)", 0, &[("element", "1", 4)]),
        ("object", "global", 100, &[("property", "cart", 3), ("weak", "seen", 7)]),
        ("object", "Array", 16, &[("element", "0", 4), ("internal", "elements", 5)]),
        ("object", "Ítem", 40, &[("property", "name", 6)]),
        ("array", "(object elements)", 64, &[("internal", "0", 4)]),
        ("string", "żółw \"🐢\"\n", 24, &[]),
        ("native", "Buffer", 5 << 30, &[]),
    ])
}

pub fn sample() -> Vec<u8> {
    text(&shop()).into_bytes()
}

#[test]
fn an_array_owns_its_backing_store_and_the_stack_takes_no_share() {
    let graph = read(sample()).unwrap();
    assert_eq!(histogram(&graph)["Array"], (1, 80));
    assert_eq!(retained(&graph, 7), 80 + 40 + 24);
    assert_eq!(path(&graph, 9), ["global", "cart", "[0]"]);
    assert_eq!(summary(&graph, 13).unwrap(), "\"żółw \"🐢\"\n\"");
    assert_eq!((retained(&graph, 5), retained(&graph, 15)), (244, 5 << 30));
}

#[test]
fn a_file_saved_again_reads_the_same() {
    let plain = text(&shop());
    let pretty = serde_json::to_string_pretty(&shop()).unwrap();
    let units = || "\u{feff}".encode_utf16().chain(pretty.encode_utf16());
    let escaped = plain.encode_utf16().map(|unit| match unit {
        ..128 => char::from(unit as u8).to_string(),
        _ => format!("\\u{unit:04X}"),
    });
    let variants: [Vec<u8>; 8] = [
        pretty.clone().into(),
        pretty.replace('\n', "\r\n").replace("  ", "\t").into(),
        format!("\u{feff}\n{plain}\n\n").into(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
        escaped.collect::<String>().into(),
        plain.replacen('{', r#"{"scopes":[-1,2.5e3],"note":{"a":["]}\"",null]},"#, 1).into(),
        plain.replace(',', &format!("{},", " ".repeat(30_000))).into(),
    ];
    let expected = everything(&read(&plain).unwrap()).unwrap();
    for (at, variant) in variants.iter().enumerate() {
        assert_eq!(everything(&read(variant).unwrap()).unwrap(), expected, "variant {at}");
    }
}

#[test]
fn counts_in_the_header_are_true_or_both_zero() {
    let mut file = shop();
    for claim in [0, 7, 1_999_999_999] {
        file["snapshot"]["node_count"] = claim.into();
        assert!(refusal(text(&file)).ends_with(&format!("says {claim} nodes, and there are 8")));
    }
    (file["snapshot"]["node_count"], file["snapshot"]["edge_count"]) = (0.into(), 0.into());
    assert_eq!(read(text(&file)).unwrap().node_count(), 8);
    file["snapshot"]["node_count"] = 2_000_000_001_u64.into();
    assert_eq!(refusal(text(&file)), "it has 2000000001 objects, and the limit is 2000000000");
}

#[test]
fn json_that_nests_without_end_is_refused_at_the_limit() {
    for (key, level) in [("head", r#"{"children":["#), ("trace_tree", "[1,0,0,0,"), ("x", "[")] {
        let why = refusal(format!("{{\"{key}\":{}", level.repeat(100_001)));
        assert!(why.ends_with("the JSON nests more than 100000 levels deep"), "{why}");
    }
    let deepest = format!("{{\"x\":{}{},", "[".repeat(100_000), "]".repeat(100_000));
    assert_eq!(read(text(&shop()).replacen('{', &deepest, 1)).unwrap().node_count(), 8);
}

#[test]
fn odd_numbers_and_strings_of_other_producers_are_read() {
    let mut file = snapshot(&[
        ("object", "root with a size", 8, &[("element", "-294967296", 1), ("binding", "x", 2)]),
        ("symbol", "of a type past the list", 16, &[]),
        ("string", "LONE", 24, &[]),
    ]);
    file["nodes"][8] = (1_u64 << 46).into();
    file["snapshot"]["extra_native_bytes"] = 1000.into();
    let graph = read(text(&file).replace("LONE", r"a\uD800b\uD800\u0041")).unwrap();
    assert_eq!(path(&graph, 1 << 46), ["[4000000000]"]);
    assert_eq!(summary(&graph, 5).unwrap(), "\"a\u{fffd}b\u{fffd}A\"");
    assert_eq!(histogram(&graph)["(undefined)"], (1, 16));
    assert_eq!(tenure_heap::Census::of(&graph, graph.nodes()).total_bytes(), 1048);
}

#[test]
fn a_weak_map_value_belongs_to_its_key() {
    let pair = "1 / part of key (Key @5) -> value (Value @9) pair in WeakMap (table @7)";
    let graph = read(text(&snapshot(&[
        ("synthetic", "", 0, &[("shortcut", "global", 1)]),
        ("object", "global", 1, &[("property", "table", 3), ("property", "key", 2)]),
        ("object", "Key", 10, &[("internal", pair, 4)]),
        ("native", "Table", 100, &[("weak", "0", 2), ("weak", "1", 4), ("internal", pair, 4)]),
        ("object", "Value", 1000, &[]),
    ])))
    .unwrap();
    assert_eq!((retained(&graph, 5), retained(&graph, 7)), (1010, 100));
    assert_eq!(path(&graph, 9), ["global", "key", "(value in a WeakMap)"]);
}

#[test]
fn detached_elements_and_plain_objects_get_classes_of_their_own() {
    let mut file = snapshot(&[
        ("synthetic", "", 0, &[]),
        ("native", "<ul id=\"list\">", 10, &[("element", "1", 2), ("element", "2", 3)]),
        ("native", "<li class=\"a\">", 10, &[]),
        ("native", "<li class=\"shared\">", 10, &[]),
        ("native", "<body>", 10, &[("element", "1", 3)]),
        (
            "object",
            "Object",
            1,
            &[("property", "x", 0), ("property", "a,b", 0), ("property", "__proto__", 0)],
        ),
        ("object", "Object", 2, &[("property", "x", 0), ("property", "a,b", 0)]),
        (
            "object",
            "Object",
            4,
            &[("property", "a,b", 0), ("property", "z", 0), ("property", "x", 0)],
        ),
        ("object", "Object", 8, &[("property", "x", 0)]),
    ]);
    (file["nodes"][11], file["nodes"][29]) = (2.into(), 1.into());
    let rows = histogram(&read(text(&file)).unwrap());
    let names = ["<body>", "<li>", "Detached <li>", "Detached <ul>", "Object", "{x, \"a,b\"}"];
    assert_eq!(rows.keys().collect::<Vec<_>>(), names);
    assert_eq!(rows[names[5]], (3, 7));
}

#[test]
fn a_concatenated_string_is_put_together_even_if_it_contains_itself() {
    let graph = read(text(&snapshot(&[
        ("synthetic", "", 0, &[]),
        (
            "concatenated string",
            "(concatenated string)",
            32,
            &[("internal", "first", 2), ("internal", "second", 3)],
        ),
        ("string", "left ", 16, &[]),
        ("string", "right", 16, &[]),
        ("concatenated string", "(concatenated string)", 32, &[("internal", "first", 4)]),
    ])))
    .unwrap();
    assert_eq!(summary(&graph, 3).unwrap(), "\"left right\"");
    assert_eq!(summary(&graph, 9).unwrap(), "\"…\"");
}

#[test]
fn a_file_cut_before_its_names_still_has_its_sizes() {
    let whole = text(&shop());
    let graph = read(&whole[..whole.find("\"strings\"").unwrap()]).unwrap();
    assert!(graph.about.damage.as_ref().unwrap().ends_with("is missing names"));
    assert_eq!(histogram(&graph)["(object)"], (3, 220));
    assert_eq!(retained(&graph, 7), 144);
}

#[test]
fn faults_are_named_with_their_offset() {
    let cases = [
        ("edges", 5, json!(7777), "an edge leads to 7777, where no node begins"),
        ("edges", 4, json!(7777), "an edge is named by string 7777 of 13"),
        ("nodes", 7, json!(7777), "a node's name is out of range: 7777"),
        ("nodes", 9, json!(-7777), "a node's self_size is out of range: -7777"),
        (
            "nodes",
            9,
            json!("x777"),
            "expected whole numbers and commas in the JSON, and found '\\\"'",
        ),
    ];
    for (key, at, value, problem) in cases {
        let mut file = shop();
        file[key][at] = value.clone();
        let file = text(&file);
        assert_eq!(
            refusal(&file),
            format!("at byte {}: {problem}", file.find(&value.to_string()).unwrap())
        );
    }
    let mut trimmed = shop();
    trimmed["edges"].as_array_mut().unwrap().truncate(6);
    trimmed["snapshot"]["edge_count"] = 2.into();
    assert!(
        refusal(text(&trimmed))
            .ends_with("the nodes have 9 edges between them, but \"edges\" holds 2")
    );
    assert!(refusal(text(&shop()).repeat(2)).ends_with("more follows the end of the JSON"));
    assert!(refusal(r#"{"name": "package"}"#).ends_with("so it is no heap snapshot"));
}
