//! The manual's ten questions, against what `Store.java` put on its heap and against DuckDB.

use serde_json::{Value, json};
use tenure_test_support::*;

use crate::exports::query as duckdb;
use crate::query::ask;

const TABLES: [&str; 9] =
    ["objects", "edges", "entries", "fields", "strings", "classes", "threads", "frames", "locals"];

fn questions() -> [&'static str; 10] {
    let manual = include_str!("../../../../docs/query.md").split("```sql\n").skip(1);
    Vec::from_iter(manual.map(|rest| rest.split("```").next().unwrap())).try_into().unwrap()
}

fn store() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.output(&mut sandbox.java(newest_jdk(), "Store store.hprof"));
    sandbox
}

#[test]
#[ignore = "needs a JDK; scripts/test runs it"]
fn real_jdk_answers_the_ten_questions() {
    let sandbox = store();
    let [classes, largest, countries, expired, entry, collection, copies, arrays, path, threads] =
        questions().map(|sql| ask(&sandbox, "store.hprof", sql));
    let histogram = sandbox.json_of("histogram store.hprof");
    let figures = |row: &Value| json!([row["name"], row["count"], row["bytes"]]);
    assert_eq!(classes, Value::from_iter(rows(&histogram["classes"]).take(3).map(figures)));
    assert_eq!([&largest[0][0], &largest[0][2]], ["user42@example.com", "Store.AUDIT[*]"]);
    assert_within(1, number(&largest[0][1]), 5_000_000);
    assert_eq!(countries, json!([["Norway", 3000], ["Chile", 2000], ["Japan", 1000]]));
    // A session, its user and two strings with their arrays come to under 200 bytes.
    assert!(
        expired[0][0] == 1500 && (216..416).contains(&(number(&expired[0][1]) / 1500)),
        "{expired}"
    );
    assert_eq!(entry, json!([[40 % 7, "PAID"]]));
    assert_eq!(collection, json!([["java.util.HashMap", 6000]]));
    // The program's literal is one more.
    assert_eq!(
        Value::from_iter(rows(&copies).map(|row| row[0].clone())),
        json!(["Norway", "Chile", "Japan"])
    );
    assert!((3000..=3001).contains(&number(&copies[0][1])), "{copies}");
    assert_eq!(arrays, json!([["Store$Session", "upload", 5999 * 216 + 5_000_016]]));
    let end = r#"SESSIONS: java.util.HashMap → ["token-7"]: Store$Session → user: Store$User → name: java.lang.String"#;
    assert!(text(&path[0][0]).ends_with(end), "{path}");
    assert_eq!(threads, json!([["main", "Store.main"]]));

    let names = ["tiny", "small", "large", "share", "rate", "sign", "boxed", "wide", "none"];
    let calls = names.map(|name| format!("field(object('Store.LIMITS'), '{name}')")).join(", ");
    assert_eq!(
        ask(&sandbox, "store.hprof", &format!("SELECT {calls}, field(object('Store'), 'opened')")),
        json!([[-3, -300, i64::MIN, 0.1, 2.5, "€", 70_000, "naïve ☃", null, 6000]])
    );
}

#[test]
#[ignore = "needs DuckDB and a JDK; scripts/test runs it"]
fn real_duckdb_has_the_same_rows_in_our_parquet() {
    let sandbox = store();
    sandbox.run("export store.hprof --to parquet --include-data -o heap").ok();
    let views =
        TABLES.map(|table| format!("CREATE VIEW {table} AS FROM 'heap/{table}.parquet';")).concat();
    let calls = regex::Regex::new(r"\b(field|ref|path|holder)\(").unwrap();
    let portable = questions().into_iter().filter(|sql| !calls.is_match(sql)).map(String::from);
    let all: Vec<_> =
        portable.chain(TABLES.map(|table| format!("SELECT * FROM {table}"))).collect();
    assert_eq!(all.len(), 6 + TABLES.len());
    let sorted = |answer: &Value| {
        let mut lines: Vec<_> = rows(answer).map(Value::to_string).collect();
        lines.sort_unstable();
        lines
    };
    let mut script = sandbox.tool("python/bin/python");
    script.arg(in_repository("oracles/duckdb/query.py")).arg(views + "SELECT 1").args(&all);
    let answers = sandbox.output(&mut script);
    assert_eq!(answers.lines().count(), 1 + all.len());
    for (sql, theirs) in all.iter().zip(answers.lines().skip(1)) {
        let ours = sorted(&ask(&sandbox, "store.hprof", sql));
        assert!(
            !ours.is_empty() && ours == sorted(&serde_json::from_str(theirs).unwrap()),
            "{sql}"
        );
    }

    // An export without values leaves none of the last one's.
    sandbox.run("export store.hprof --to parquet -o heap").ok();
    let counts = "SELECT (SELECT count(*) FROM 'heap/strings.parquet'), (SELECT count(*) FROM 'heap/fields.parquet'),
        (SELECT count(name) FROM 'heap/threads.parquet'), count(key_text), count(value_text), count(key) > 6000
        FROM 'heap/entries.parquet'";
    assert_eq!(duckdb(&sandbox, counts), json!([[0, 0, 0, 0, 0, true]]));
}
