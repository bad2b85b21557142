//! The dumps that we write, in the tools that their formats belong to.

use std::collections::BTreeMap;

use serde_json::Value;
use tenure_test_support::*;

fn recorded(format: &str) -> Sandbox {
    let sandbox = Sandbox::with(
        "local Item, weak = {}, setmetatable({}, { __mode = 'v' })
        local kept = { [1.5] = {}, ['é\\0\\255'] = ('long'):rep(500000), co = coroutine.create(print) }
        for i = 1, 30000 do kept[i] = setmetatable({ 'name' .. i, ['key' .. i % 40] = {} }, Item) end
        weak[1], weak[2] = kept, {}",
    );
    sandbox.run(&format!("record -o out --dump-format {format} app.lua")).ok();
    assert_eq!(sandbox.survivors("Item"), 30_000);
    sandbox
}

#[test]
#[ignore = "needs Node and DevTools; scripts/test runs it"]
fn real_node_devtools_counts_our_snapshot_as_we_do() {
    let sandbox = recorded("heapsnapshot");
    let words = [&in_repository("oracles/devtools/oracle.mjs"), "out/app-exit.heapsnapshot"];
    let theirs: Value =
        serde_json::from_str(&sandbox.output(sandbox.tool("node24/bin/node").args(words))).unwrap();
    let counts = rows(&theirs["classes"])
        .map(|row| (text(&row["name"]).replace("(string)", "string"), number(&row["count"])));
    assert_eq!(counts.collect::<BTreeMap<_, _>>(), sandbox.last_census());
    assert_eq!(theirs["totals"]["size"], sandbox.json("histogram")["last_bytes"]);
}

#[test]
#[ignore = "needs JDK 17 and VisualVM; scripts/test runs it"]
fn real_jdk_visualvm_counts_our_hprof_as_we_do() {
    let sandbox = recorded("hprof");
    let (mut counts, mut total) = (BTreeMap::new(), 0);
    for line in visualvm(&sandbox, "Histogram", &["out/app-exit.hprof"]).lines() {
        let [count, bytes, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        total += bytes.parse::<u64>().unwrap();
        if count != "0" && !name.ends_with("[]") {
            *counts.entry(name.to_owned()).or_default() += count.parse::<u64>().unwrap();
        }
    }
    assert_eq!(counts, sandbox.last_census());
    let ours = number(&sandbox.json("histogram")["last_bytes"]);
    assert!(total.abs_diff(ours) < ours / 20, "{total} against {ours}");
}
