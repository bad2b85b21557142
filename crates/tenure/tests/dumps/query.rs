//! `query`, against the other reports and against itself without its shortcuts.

use serde_json::{Value, json};
use tenure_test_support::*;

const PROGRAM: &str = r#"local Guest = { __name = "Guest" }
guests = {}
for n = 1, 300 do
  local guest = setmetatable({ name = "guest " .. n, host = guests[n // 2] }, Guest)
  if n % 3 ~= 0 then guests[#guests + 1] = guest end
end
collectgarbage()"#;
const DUMP: &str = "out/app-exit.heapsnapshot";

fn run(sandbox: &Sandbox, words: &str, sql: &str) -> Ran {
    Ran::of(sandbox.tenure(&format!("query {words}")).arg(sql), "")
}

#[track_caller]
pub fn ask(sandbox: &Sandbox, source: &str, sql: &str) -> Value {
    let ran = run(sandbox, &format!("--json {source}"), sql).ok();
    serde_json::from_str::<Value>(&ran.stdout).unwrap()["rows"].take()
}

#[test]
fn tables_and_functions_agree_with_the_other_reports() {
    let sandbox = Sandbox::recorded(PROGRAM);
    let ask = |sql: &str| ask(&sandbox, DUMP, sql);
    let top = sandbox.json("top --filter ^Guest$");
    let fields = ["id", "bytes", "retained", "dominator"];
    let mut expected = Vec::from_iter(rows(&top["objects"]).map(|row| fields.map(|at| &row[at])));
    expected.sort_by_key(|row| text(row[0]));
    let guests = "FROM objects WHERE class = 'Guest'";
    assert_eq!(
        ask(&format!("SELECT '@' || id, bytes, retained, '@' || dominator {guests} ORDER BY 1")),
        json!(expected)
    );
    let heap = sandbox.json("histogram --retained");
    assert_eq!(ask("SELECT sum(bytes) FROM objects"), json!([[heap["total_bytes"]]]));
    assert_eq!(
        ask("SELECT count, retained FROM classes WHERE name = 'Guest'"),
        json!([[200, class(&heap, "Guest")["retained"]]])
    );

    let fifth =
        ask("SELECT value FROM entries WHERE collection = object('guests') AND key_text = 5");
    let calls = "field(ID, 'name'), field(field(ID, 'host'), 'name'), class(ref(ID, 'name')), \
        field(ID, 'none'), field('text', 'name'), holder(ID)";
    assert_eq!(
        ask(&format!("SELECT {}", calls.replace("ID", &format!("@{}", fifth[0][0])))),
        json!([["guest 7", "guest 4", "(string)", null, null, "table.guests[*]"]])
    );
    let shown = run(
        &sandbox,
        DUMP,
        &format!("SELECT id, 'a' || char(27) AS b {guests} AND id = {}", fifth[0][0]),
    );
    assert_eq!(
        Vec::from_iter(shown.ok().stdout.split_whitespace()),
        ["id", "b", &format!("@{}", fifth[0][0]), r"a\u{1b}"]
    );
}

/// With a `+` before it, a column is an expression, and SQLite scans.
#[test]
fn a_search_finds_what_a_scan_does() {
    for format in ["heapsnapshot", "hprof"] {
        let sandbox = Sandbox::with(PROGRAM);
        sandbox.run(&format!("record -o out --dump-format {format} app.lua")).ok();
        let dump = &format!("out/app-exit.{format}");
        // Each has enough keys for an index to be built, and some that nothing has.
        let ids =
            "SELECT id + 0 FROM objects WHERE rowid % 13 = 0 UNION VALUES (-5), (7.5), (NULL)";
        let names = "SELECT class || '' FROM objects UNION VALUES ('none'), (3)";
        let tables = [
            ("objects", "id", ids),
            ("objects", "dominator", ids),
            ("objects", "class", names),
            ("edges", "source", ids),
            ("edges", "target", ids),
            ("fields", "object", ids),
            ("strings", "id", ids),
            ("classes", "name", names),
        ];
        for (table, column, keys) in tables {
            let [searched, scanned] = ["", "+"].map(|plus| {
                let sql = format!(
                    "SELECT * FROM {table} WHERE {plus}{column} IN ({keys}) ORDER BY rowid"
                );
                let plan = ask(&sandbox, dump, &format!("EXPLAIN QUERY PLAN {sql}"));
                assert_eq!(text(&plan[0][3]).contains("INDEX 0:"), plus == "+", "{plan}");
                ask(&sandbox, dump, &sql)
            });
            assert!(searched == scanned && rows(&scanned).count() > 3, "{table}.{column}");
        }
        let count = |condition: &str| {
            ask(&sandbox, dump, &format!("SELECT count(*) FROM objects WHERE {condition}"))
        };
        assert_eq!(count("class = 'GUEST' COLLATE NOCASE"), json!([[200]]));
        let other = "(SELECT max(id) FROM objects WHERE class <> 'Guest')";
        assert_eq!(count(&format!("class = 'Guest' OR id = {other}")), json!([[201]]));
        assert_eq!(count(&format!("id = '' || {other}")), json!([[1]]));
        // An id that no cursor has just given out must be looked up.
        assert_eq!(count("class(id + 0) = class AND class(-id - 1) IS NULL"), count("true"));
    }
}

/// Rows are read in stages, and these sizes end at one, just past one, and within one.
#[test]
fn a_long_collection_has_each_entry_once() {
    let sandbox = Sandbox::recorded(
        "local function list(n) local t = {} for i = 1, n do t[i] = 's' .. i end return t end
        a, b, c = list(1024), list(1025), list(20000)",
    );
    for (name, size) in [("a", 1024), ("b", 1025), ("c", 20000)] {
        let sql = format!(
            "SELECT count(*), count(DISTINCT value), sum(value_text = 's' || key_text)
            FROM entries WHERE collection = object('{name}')"
        );
        assert_eq!(ask(&sandbox, DUMP, &sql), json!([[size, size, size]]));
    }
}

#[test]
fn a_folder_means_its_recording_unless_the_sql_needs_a_dump() {
    let sandbox = Sandbox::recorded(PROGRAM);
    let guests = "FROM objects WHERE class = 'Guest'";
    assert_eq!(
        ask(&sandbox, "out", &format!("SELECT count(*), sum(alive) {guests}")),
        json!([[300, 200]])
    );
    assert_eq!(ask(&sandbox, "out", &format!("SELECT count(retained) {guests}")), json!([[200]]));
    let total = &sandbox.json("allocs")["total"];
    assert_eq!(
        ask(&sandbox, "out", "SELECT sum(bytes), sum(live_count) FROM sites"),
        json!([[total["bytes"], total["live_count"]]])
    );
    assert_eq!(
        ask(&sandbox, "out", "SELECT last_count FROM classes WHERE name = 'Guest'"),
        json!([[200]])
    );
    run(&sandbox, "out", "SELECT born, retained FROM objects")
        .says(2, "For its dump, line 1, column 8");
}

#[test]
fn a_mistake_is_named_with_its_place_and_no_file_is_touched() {
    let sandbox = Sandbox::recorded(PROGRAM);
    let before = names_in(sandbox.path(""));
    for (sql, message) in [
        (
            "SELECT 'é',\n  'é', clas FROM objects",
            "line 2, column 8: no such column: clas. `objects` has id,",
        ),
        ("SELECT \"clas\" FROM objects", "line 1, column 8: no such column"),
        (
            "SELECT objectz FROM\nobject",
            "line 2, column 1: no such table: object. The tables are objects,",
        ),
        ("SELECT (1 ", "line 1, column 10: incomplete input"),
        ("SELECT 1; SELEC 2", "line 1, column 11: near \"SELEC\""),
        ("SELECT field(1)", "line 1, column 8: wrong number of arguments"),
        ("SELECT :name", "line 1, column 8: :name is not an id"),
        ("SELECT * FROM objects WHERE id = '@3'", "without quotes"),
        ("SELECT object('nobody')", "nobody is not an id"),
        ("SELECT 'a' REGEXP '('", "unclosed group"),
        ("SELECT 1; SELECT 2", "one statement"),
        ("/* nothing */", "no SELECT"),
        ("ATTACH 'new.db' AS other", "can only read"),
        ("VACUUM INTO 'new.db'", "can only read"),
        ("CREATE TEMP TABLE copy AS SELECT 1", "can only read"),
        ("PRAGMA temp_store_directory = '.'", "can only read"),
        ("SELECT load_extension('app.lua')", "load_extension"),
        ("SELECT readfile('app.lua')", "no such function"),
    ] {
        run(&sandbox, DUMP, sql).says(2, message);
    }
    assert_eq!(names_in(sandbox.path("")), before);
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n";
    let page = run(&sandbox, &format!("{DUMP} --offset 7 --limit 2"), endless).ok();
    assert_eq!(page.stdout, "i\n8\n9\n… and more (--limit 0 shows all)\n");
}

#[test]
fn the_prompt_takes_statements_and_commands_and_reads_the_dump_once() {
    let sandbox = Sandbox::recorded(PROGRAM);
    let (top, inspection) =
        (sandbox.json("top --class Guest"), sandbox.json_of("inspect out guests"));
    let mut prompt = Running::start(&mut sandbox.tenure(&format!("query {DUMP} --json")));
    let mut answer = |input: &str| {
        prompt.write(input);
        serde_json::from_str::<Value>(&prompt.line()).unwrap()
    };
    assert_eq!(
        answer("SELECT ';\n', count(*)\nFROM objects WHERE class = 'Guest';\n")["rows"],
        json!([[";\n", 200]])
    );
    std::fs::remove_file(sandbox.path(DUMP)).unwrap();
    assert_eq!(answer("top --class 'Guest' --limit 0\n"), top);
    assert_eq!(answer("nonsense\ntop --nonsense\ninspect guests --limit 0\n"), inspection);
    assert_eq!(answer("histogram --by package\n")["by"], "package");
    assert_eq!(answer("inspect guests --save file\nSELECT 1\n\n")["rows"], json!([[1]]));
    prompt.finish().says(2, "near \"nonsense\"");
}

#[test]
#[ignore = "needs `script`; scripts/test runs it"]
fn real_terminal_completes_recalls_and_interrupts() {
    const ENDLESS: &str =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n;\r";
    /// The editor turns bracketed paste off as it gives the terminal back.
    const LINE_TAKEN: &str = "\x1b[?2004l";
    let sandbox = Sandbox::recorded(PROGRAM);
    let mut script = sandbox.command("script");
    script.args(["-qec", &format!("exec '{}' query {DUMP}", binary()), "/dev/null"]);
    let mut prompt = Running::start(script.env("TERM", "xterm").env("SHELL", "sh"));
    for (keys, answer) in [
        ("", "Ctrl-D"),
        ("SELECT count(domin\t) * 1001 FROM objects WHERE class = 'Guest';\r", "200200"),
        ("\x1b[A\r", "200200"),
        (ENDLESS, LINE_TAKEN),
        ("\x03", "it was interrupted"),
        ("hist\t --fil\t ^Gues\r", "Guest"),
    ] {
        prompt.write(keys);
        while !prompt.line().contains(answer) {}
    }
    prompt.write("quit\r");
    prompt.wait();
    prompt.finish().ok();
}

#[test]
fn numbers_that_are_spelt_compare_as_numbers() {
    let sandbox = Sandbox::recorded(PROGRAM);
    let of_guests = "FROM entries WHERE collection = object('guests')";
    let answer = |sql: String| ask(&sandbox, DUMP, &sql);
    assert_eq!(answer(format!("SELECT count(*) {of_guests} AND key_text > 30")), json!([[170]]));
    assert_eq!(answer(format!("SELECT max(key_text) {of_guests}")), json!([["200"]]));
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_what_a_query_or_a_shell_gives_names_an_object() {
    let sandbox = Sandbox::empty();
    sandbox.output(&mut sandbox.java(17, "Store s.hprof 50"));
    let session = r#"object('Store.SESSIONS["token-7"]')"#;
    let row = &ask(&sandbox, "s.hprof", &format!("SELECT {session}, path({session})"))[0];
    assert!(text(&row[1]).contains(": Store → SESSIONS"), "{row}");
    for name in [&*row[0].to_string(), "Store.SESSIONS[token-7]"] {
        let id = sandbox.json_of(&format!("inspect s.hprof {name}"))["id"].take();
        assert_eq!(id, format!("{:#x}", number(&row[0])));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_concatenation_shows_where_a_piece_was_cut() {
    let program = "globalThis.long = Buffer.alloc(5000, 'L').toString() + 'END';
        require('v8').writeHeapSnapshot('app.heapsnapshot');";
    let sandbox = Sandbox::with_file("app.cjs", program);
    Ran::of(sandbox.command(&node(24)).arg("app.cjs"), "").ok();
    let end = ask(&sandbox, "app.heapsnapshot", "SELECT substr(text(object('global.long')), -5)");
    assert_eq!(end, json!([["L…END"]]));
}

#[test]
fn a_script_reads_alike_however_it_was_saved() {
    let sandbox = Sandbox::recorded(PROGRAM);
    let script = "\u{feff}top --limit 1\r\nSELECT count(*)\r\nFROM objects;\r\n";
    sandbox.write("plain", script.replace(['\u{feff}', '\r'], ""));
    sandbox.write("marked", script);
    sandbox.write("wide", Vec::from_iter(script.encode_utf16().flat_map(u16::to_le_bytes)));
    let [plain, marked, wide] = ["plain", "marked", "wide"].map(|name| {
        let file = std::fs::File::open(sandbox.path(name)).unwrap();
        sandbox.tenure(&format!("query {DUMP}")).stdin(file).output().unwrap()
    });
    assert!(plain.status.success() && !plain.stdout.is_empty());
    assert_eq!([&marked, &wide], [&plain, &plain]);
}
