use std::fs;

use serde_json::json;
use tenure_test_support::*;

use super::app;

const TYPESCRIPT: &str = "import { pad } from '@acme/pad';
interface Session { cells: number[] }

const sessions: Session[] = ((globalThis as any).sessions = []);
function openSession(id: number): void {
  sessions.push({ cells: new Array(1e5).fill(id) });
}
const label = (id: number): unknown => pad(id, sessions);
for (let id = 0; id < 20; id++) { openSession(id); label(id); }
";

fn sites(sandbox: &Sandbox) -> Vec<String> {
    let allocs = sandbox.json("allocs");
    let shown =
        rows(&allocs["sites"]).map(|s| format!("{}:{} {}", s["file"], s["line"], s["function"]));
    shown.take(2).map(|site| site.replace('"', "")).collect()
}

#[test]
#[ignore = "needs Node"]
fn real_node_minified_typescript_is_mapped_back_however_the_map_is_kept() {
    let sandbox = app("app.ts", TYPESCRIPT);
    fs::create_dir_all(sandbox.path("node_modules/@acme/pad")).unwrap();
    sandbox.write("node_modules/@acme/pad/package.json", "\u{feff}{\"version\": \"1.2.3\"}");
    let library = "\nexport function pad(id, list) { list.push(new Array(5e4).fill(id)); }";
    sandbox.write("node_modules/@acme/pad/index.js", library);
    let expected = ["app.ts:5 openSession", "@acme/pad@1.2.3/index.js:2 pad"];
    let options = "--dump-on none --pause-budget 0 --sample-interval 128KB";

    for map in ["--sourcemap", "--sourcemap=inline"] {
        let mut esbuild =
            sandbox.command(&tool("node-programs/node_modules/@esbuild/linux-x64/bin/esbuild"));
        let words = ["app.ts", "--bundle", "--minify", "--outfile=dist/a b.js", map];
        sandbox.output(esbuild.args(words));
        sandbox.watch(options, &[&newest_node(), "dist/a b.js"]).ok();
        assert_eq!(sites(&sandbox), expected);
    }
    sandbox.watch("--track", &[&newest_node(), "dist/a b.js"]).ok();
    assert_eq!(sites(&sandbox), expected);

    // A map that is broken costs only the mapping.
    let bundle = fs::read_to_string(sandbox.path("dist/a b.js")).unwrap();
    sandbox.write("dist/a b.js", &bundle[..bundle.len() - 50]);
    sandbox
        .watch(options, &[&newest_node(), "dist/a b.js"])
        .says(0, "of dist/a b.js is missing or broken");
    assert!(sites(&sandbox)[0].starts_with("dist/a b.js:1 "));
}

#[test]
#[ignore = "needs Node"]
fn real_node_maps_give_the_place_that_node_gives() {
    const CODE: &str = "function grow() { console.log(new Error().stack.split('\\n')[1]); return new Array(1e6).fill(0); }
globalThis.kept = grow();
//# sourceMappingURL=";
    let plain = |source| json!({ "version": 3, "sources": [source], "names": [], "mappings": "AAyCA;AACA" });
    let section = json!({ "offset": { "line": 0, "column": 0 }, "map": plain("src/a.ts") });
    for (url, map, file) in [
        ("a.map?v=1", plain("src/a.ts"), "src/a.ts"),
        ("%61.map#x", plain("src/%5Bid%5D%20x.ts"), "src/[id] x.ts"),
        ("a.map", json!({ "version": 3, "sources": [], "sections": [section] }), "src/a.ts"),
    ] {
        let (sandbox, node) = (app("app.js", &format!("{CODE}{url}\n")), newest_node());
        sandbox.write("a.map", map.to_string());
        let alone = sandbox.output(sandbox.command(&node).args(["--enable-source-maps", "app.js"]));
        assert!(alone.contains(&format!("{file}:42:")), "{alone}");
        sandbox.watch("--dump-on none --sample-interval 128KB", &[&node, "app.js"]).ok();
        assert_eq!(sites(&sandbox)[0], format!("{file}:42 grow"));
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_package_keeps_its_name_though_its_map_leads_out_of_it() {
    let sandbox = app("app.js", "globalThis.kept = require('@acme/pad/lib')();");
    fs::create_dir_all(sandbox.path("node_modules/@acme/pad/lib")).unwrap();
    let write =
        |name: &str, text: &str| sandbox.write(&format!("node_modules/@acme/pad/{name}"), text);
    write("package.json", r#"{"version": "1.2.3"}"#);
    write(
        "lib/index.js",
        "module.exports = function pad() { return new Array(1e6).fill(0); };\n//# sourceMappingURL=index.map",
    );
    write(
        "lib/index.map",
        r#"{"version":3,"sources":["../../src/pad.ts"],"names":[],"mappings":"AAyCA"}"#,
    );
    sandbox.watch("--dump-on none --sample-interval 128KB", &[&newest_node(), "app.js"]).ok();
    assert_eq!(sites(&sandbox)[0], "@acme/pad@1.2.3/src/pad.ts:42 pad");
}
