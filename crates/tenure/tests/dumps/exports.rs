//! Exports, as DuckDB and Go's pprof read them.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tenure_test_support::*;

use crate::commands::shop;

/// More objects and references than fit one row group.
const PROGRAM: &str = "local Item, kept = {}, {}
    local function make(i) return setmetatable({ name = 'é;' .. i }, Item) end
    for i = 1, 80000 do kept[i % 70000 + 1] = make(i) end
    _G.kept = kept
    collectgarbage()";

/// A sampling profile: live bytes, and no counts, totals or times.
const PROFILE: &str = r#"{"head":{"selfSize":0,"children":[{"selfSize":4096,"children":[],
    "callFrame":{"functionName":"a;b\n","url":"app.js","scriptId":"1","lineNumber":6}}]}}"#;

fn recorded() -> Sandbox {
    let sandbox = Sandbox::with(PROGRAM);
    sandbox.run("record -o out app.lua").ok();
    sandbox.write("profile", PROFILE);
    sandbox
}

pub fn query(sandbox: &Sandbox, sql: &str) -> Value {
    let script = in_repository("oracles/duckdb/query.py");
    serde_json::from_str(&sandbox.output(sandbox.tool("python/bin/python").args([&script, sql])))
        .unwrap()
}

#[test]
#[ignore = "needs DuckDB; scripts/test runs it"]
fn real_duckdb_reads_our_totals_and_runs_the_documented_queries() {
    let sandbox = recorded();
    for words in ["out -o run", "out/app-exit.heapsnapshot -o heap", "profile -o sampled"] {
        sandbox.run(&format!("export --to parquet {words}")).ok();
    }
    let total = &sandbox.json("allocs")["total"];
    let sums =
        "SELECT sum(count), sum(bytes), count(*) FILTER (alive), sum(bytes) FILTER (died IS NULL)";
    assert_eq!(
        query(&sandbox, &format!("{sums} FROM 'run/objects.parquet'")),
        json!([[total["count"], total["bytes"], total["live_count"], total["live_bytes"]]])
    );
    assert_eq!(
        query(&sandbox, "SELECT bytes, count, born, function, line FROM 'sampled/objects.parquet'"),
        json!([[4096, null, null, "a;b\n", 7]])
    );

    let top = sandbox.json("top --filter ^Item$");
    let objects = "SELECT '@' || id, class, bytes, retained, '@' || nullif(dominator, 1)
        FROM 'heap/objects.parquet' WHERE class = 'Item'";
    let fields = ["id", "class", "bytes", "retained", "dominator"];
    let mut ours: Vec<_> =
        rows(&top["objects"]).map(|row| json!(fields.map(|at| &row[at])).to_string()).collect();
    let mut theirs: Vec<_> = rows(&query(&sandbox, objects)).map(Value::to_string).collect();
    ours.sort();
    theirs.sort();
    assert!(ours.len() == 70_000 && ours == theirs);
    assert_eq!(
        query(&sandbox, "SELECT sum(bytes) FROM 'heap/objects.parquet'")[0][0],
        sandbox.json("histogram --retained")["total_bytes"]
    );

    let manual = include_str!("../../../../docs/export.md");
    let queries = manual.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let [fields, under, sites] = &Vec::from_iter(queries.map(|sql| query(&sandbox, sql)))[..]
    else {
        panic!("the manual has three queries")
    };
    assert_eq!(json!([fields[0][0], fields[0][1], fields[0][2]]), json!(["Item", "name", 70_000]));
    assert_eq!(json!([under[0][1], under[0][2]]), json!(["Item", 70_000]));
    assert_eq!(json!([sites[0][0], sites[0][2]]), json!(["make", 2]));
}

/// The total of each kind of sample.
fn pprof_totals(sandbox: &Sandbox, source: &str) -> BTreeMap<String, u64> {
    sandbox.run(&format!("export {source} --to pprof -o heap.pb.gz")).ok();
    let raw = sandbox.output(sandbox.command("go").args(["tool", "pprof", "-raw", "heap.pb.gz"]));
    let mut lines = raw.lines().skip_while(|line| *line != "Samples:").skip(1);
    let kinds: Vec<_> = lines.next().unwrap().split_whitespace().collect();
    let mut totals = BTreeMap::new();
    for line in lines.take_while(|line| *line != "Locations") {
        for (kind, figure) in kinds.iter().zip(line.split(':').next().unwrap().split_whitespace()) {
            let kind = kind.split('/').next().unwrap().to_owned();
            *totals.entry(kind).or_default() += figure.parse::<u64>().unwrap();
        }
    }
    totals
}

#[test]
#[ignore = "needs Go; scripts/test runs it"]
fn real_pprof_reads_our_totals() {
    let sandbox = recorded();
    let total = &sandbox.json("allocs")["total"];
    assert_eq!(
        json!(pprof_totals(&sandbox, "out")),
        json!({"alloc_objects": total["count"], "alloc_space": total["bytes"],
            "inuse_objects": total["live_count"], "inuse_space": total["live_bytes"]})
    );
    let top =
        sandbox.output(sandbox.command("go").args("tool pprof -top -lines heap.pb.gz".split(' ')));
    let first = top.lines().skip_while(|line| !line.contains("flat%")).nth(1).unwrap();
    assert!(top.contains("Type: inuse_space") && first.ends_with("make app.lua:2"), "{top}");

    let heap = sandbox.json("histogram --retained");
    assert_eq!(
        json!(pprof_totals(&sandbox, "out/app-exit.heapsnapshot")),
        json!({"inuse_objects": heap["total_count"], "inuse_space": heap["total_bytes"]})
    );
    assert_eq!(json!(pprof_totals(&sandbox, "profile")), json!({"inuse_space": 4096}));
}

#[test]
fn a_dump_folds_into_its_dominators_by_class() {
    let sandbox = Sandbox::with_file("heap", shop(12));
    let folded = sandbox.run("export heap --to folded").ok().stdout;
    let mut lines: Vec<_> = folded.lines().collect();
    lines.sort_unstable();
    assert_eq!(
        lines,
        [
            "(unreachable);Lost 500",
            "global 100",
            "global;Array 80",
            "global;Array;(string) 32",
            "global;Array;Item 12000",
            "global;Link 240"
        ]
    );
}

#[test]
fn what_a_source_lacks_is_not_exported_as_a_number() {
    let sandbox = Sandbox::with_file("profile", PROFILE);
    assert_eq!(sandbox.run("export profile --to folded").ok().stdout, "a:b\\n (app.js:7) 4096\n");
    sandbox.run("export profile --to folded --weight count").says(2, "lacks the figure");
    assert_eq!(
        sandbox.run("export profile --to csv").ok().stdout,
        "id,class,bytes,function,file,line,born,died,freed,count\n1,(unknown),4096,a;b\\n,app.js,7,,,,\n"
    );
    sandbox.run("export profile --to parquet").says(2, "name one with -o");
}
