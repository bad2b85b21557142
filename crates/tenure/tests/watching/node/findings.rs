//! Findings name what the program's author would, from dumps of a real heap.

use serde_json::Value;
use tenure_test_support::*;

use super::app;

/// `script` defines `work`, which is called before each of two dumps.
fn leaks_of(script: &str, files: &[(&str, &str)]) -> Value {
    let dumps =
        "for (const n of [1, 2]) work(), require('v8').writeHeapSnapshot(`${n}.heapsnapshot`);";
    let sandbox = app("app.js", &format!("{script}\n{dumps} globalThis.again = work;"));
    files.iter().for_each(|(name, text)| sandbox.write(name, text));
    sandbox.output(sandbox.command(&newest_node()).arg("app.js"));
    sandbox.json_of("leaks 1.heapsnapshot 2.heapsnapshot")["leaks"].take()
}

fn holders(leaks: &Value) -> Vec<&str> {
    rows(leaks).map(|leak| text(&leak["holder"])).collect()
}

#[test]
#[ignore = "needs Node"]
fn real_node_two_leaks_that_share_ids_are_two_findings_and_a_full_cache_is_none() {
    let script =
        "const cache = Array.from({ length: 5e4 }, (_, i) => ({ i, text: `${i}`.repeat(9) }));
        const [sessions, flags] = [new Map(), new (require('events'))().setMaxListeners(0)];
        class Session { cells = new Array(200).fill(0); }
        const watch = (id) => flags.on('change', () => id);
        function work() {
          for (let i = 0; i < 3000; i++) {
            const id = require('crypto').randomUUID();
            sessions.set(id, new Session()), watch(id), cache[i].i++;
          }
        }";
    let leaks = leaks_of(script, &[]);
    assert_eq!(holders(&leaks), ["sessions", "flags._events.change"]);
    assert!(rows(&leaks).all(|leak| rows(&leak["other_holders"]).count() == 0), "{leaks}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_fingerprint_is_the_same_however_the_module_is_reached() {
    let store = "Object.defineProperty(exports, '__esModule', { value: true });
        exports.sessions = new (class Store { byId = new Map(); })();";
    let fill = "for (let i = 0; i < 3000; i++) byId.set(byId.size, new Array(200).fill(i));";
    let scripts = [
        format!(
            "const {{ sessions }} = require('./store'); function work() {{ const {{ byId }} = sessions; {fill} }}"
        ),
        format!(
            "const store_1 = require('./store'); function work() {{ const {{ byId }} = store_1.sessions; {fill} }}"
        ),
        format!("function work() {{ const {{ byId }} = require('./store').sessions; {fill} }}"),
    ];
    let found = scripts.map(|script| leaks_of(&script, &[("store.js", store)]));
    for leaks in &found {
        assert_eq!(holders(leaks), ["sessions.byId"]);
        assert_eq!(leaks[0]["fingerprint"], found[0][0]["fingerprint"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_old_copies_of_a_module_are_cut_at_their_parents_children() {
    let script = "function work() {
          for (let i = 0; i < 100; i++) require('./rules'), delete require.cache[require.resolve('./rules')];
        }";
    let leaks = leaks_of(script, &[("rules.js", "exports.table = new Array(5000).fill(0);")]);
    assert!(holders(&leaks)[0].ends_with(".children") && leaks[0]["suspect"].is_null(), "{leaks}");
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_chain_of_wrappers_is_cut_and_not_what_each_keeps() {
    let script = "const http = require('http');
        function load() {
          const fixture = { rows: Array.from({ length: 5000 }, (_, id) => ({ id })) };
          const original = http.request;
          http.request = function traced() { return fixture && original(); };
        }
        function work() { for (let i = 0; i < 6; i++) load(); }";
    let leaks = leaks_of(script, &[]);
    assert!(
        holders(&leaks)[0].ends_with("request") && leaks[0]["suspect"] == "wrappers",
        "{leaks}"
    );
}

#[test]
#[ignore = "needs Node"]
fn real_node_two_chains_of_wrappers_and_the_contexts_that_they_keep_are_one_finding() {
    let script = "const [vm, fs] = [require('vm'), require('fs')];
        const patch = `var rows = Array.from({ length: 400 }, (_, id) => ({ id, tags: [id] }));
          fs.close = ((before) => function close() { return before(); })(fs.close);
          fs.closeSync = ((before) => function closeSync(fd) { before(fd); })(fs.closeSync);`;
        function work() { for (let i = 0; i < 60; i++) vm.runInNewContext(patch, { fs }); }";
    let leaks = leaks_of(script, &[]);
    assert!(matches!(holders(&leaks)[..], [only] if only.starts_with("fs")), "{leaks}");
    // A context takes over 100 kB.
    assert!(leaks[0]["suspect"] == "wrappers" && number(&leaks[0]["growth_bytes"]) > 6_000_000);
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_program_at_work_gets_baselines_and_the_latest_two_are_kept() {
    let script = "const { existsSync } = require('fs');
        while (!existsSync('out/app-baseline-3.heapsnapshot')) globalThis.last = new Array(100).fill(0);";
    let sandbox = app("app.js", script);
    sandbox.watch("", &[&newest_node(), "app.js"]).ok();
    let names = names_in(sandbox.path("out"));
    assert_eq!(names.iter().filter(|name| name.contains("-baseline-")).count(), 2, "{names:?}");
}
