//! A program, and the tools around it, behave as they do alone.

use std::fs;

use tenure_test_support::*;

use super::app;

const ALL: [u32; 4] = [18, 20, 24, 26];
/// Shows the options that it sees, and what has come of them.
const SHOW: &str = "console.log(process.env.NODE_OPTIONS, process.execArgv, Error.stackTraceLimit, process.env.A);";

/// Checks that the command succeeds as it does alone, and that `heaps` are recorded and none is lost.
#[track_caller]
fn assert_unchanged(sandbox: &Sandbox, command: &[&str], heaps: usize) -> String {
    let ran = sandbox.unchanged(command, |_| {}).ok();
    let files = sandbox.files();
    let recordings = files.iter().filter(|file| file.ends_with(".tenure"));
    assert_eq!(recordings.count(), heaps, "{command:?} {files:?}");
    assert!(!sandbox.path("out/unrecorded.jsonl").exists(), "{command:?}");
    ran.stdout
}

#[test]
#[ignore = "needs Node"]
fn real_node_options_in_a_file_apply_wherever_node_is_started() {
    let parent = "
        const { execFileSync, execSync } = require('child_process'), { Worker } = require('worker_threads');
        const [node, stdio] = [process.execPath, 'inherit'];
        for (const env of [process.env, {}]) {
          execFileSync(node, ['--env-file=.env', 'show.js'], { env, stdio });
          execSync(`${node} --env-file .env show.js`, { env, stdio });
        }
        new Worker('./show.js').on('exit', () => new Worker('./show.js', { env: { NODE_OPTIONS: '' } }));";
    let sandbox = app("show.js", SHOW);
    sandbox.write("parent.js", parent);
    sandbox.write(".env", "A=1\nNODE_OPTIONS=\"--stack-trace-limit=21\"\n");
    sandbox.write("later.env", "NODE_OPTIONS=--stack-trace-limit=22\n");
    for node in nodes([20, 24, 26]) {
        let shown = assert_unchanged(&sandbox, &[&node, "--env-file=.env", "show.js"], 1);
        assert!(shown.ends_with(" 21 1\n"), "{shown}");
        let script = format!(
            "set -e; {node} --env-file=.env --env-file-if-exists later.env show.js
            NODE_OPTIONS=--stack-trace-limit=23 {node} --env-file=.env show.js
            NODE_OPTIONS= {node} --env-file=.env show.js
            echo A=piped | {node} --env-file=/dev/stdin show.js"
        );
        assert_unchanged(&sandbox, &["sh", "-c", &script], 4);
        assert_unchanged(&sandbox, &[&node, "parent.js"], 7);
        assert_unchanged(&sandbox, &[&node, "--env-file=later.env", "parent.js"], 7);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_options_in_its_config_file_or_in_npmrc_apply() {
    let (sandbox, node) = (app("show.js", SHOW), newest_node());
    sandbox.write("node.config.json", r#"{"nodeOptions": {"stack-trace-limit": 24}}"#);
    let command = [&node, "--no-warnings", "--experimental-default-config-file", "show.js"];
    assert!(assert_unchanged(&sandbox, &command, 1).contains(" 24 "));

    sandbox.write(".npmrc", "node-options=--stack-trace-limit=25\nupdate-notifier=false");
    sandbox.write("package.json", format!(r#"{{"scripts": {{"start": "{node} show.js"}}}}"#));
    let npm = tool("node24/lib/node_modules/npm/bin/npm-cli.js");
    assert!(assert_unchanged(&sandbox, &[&node, &npm, "start"], 1).contains(" 25 "));
}

#[test]
#[ignore = "needs Node"]
fn real_node_under_the_permission_model_runs_as_it_would_and_the_cause_is_named() {
    // It stays until it has been listed, or has no more input.
    let script = format!(
        "{SHOW} process.exitCode = 3; process.stdin.resume(); console.log(process.permission.has('child'));"
    );
    let sandbox = app("app.js", &script);
    let flags = [(20, "--experimental-permission"), (24, "--permission"), (26, "--permission")];
    for (version, flag) in flags.into_iter().filter(|case| is_full_run() || case.0 == 24) {
        let (node, read) = (node(version), "--allow-fs-read=\"$PWD/*\" --no-warnings");
        sandbox.write(".env", format!("NODE_OPTIONS={flag}"));
        let child = format!(
            "process.exitCode = require('child_process').spawnSync('{node} {flag} {read} app.js',
              {{ env: {{}}, shell: true, stdio: 'inherit' }}).status"
        );
        let scripts = [
            format!("{node} {flag} {read} app.js"),
            format!("NODE_OPTIONS={flag} {node} {read} app.js"),
            format!("{node} --env-file=.env {read} app.js"),
        ];
        let commands = scripts.iter().map(|script| vec!["sh", "-c", script]).chain([
            vec![&*node, flag, "--allow-fs-read=*", "--no-warnings", "app.js"],
            vec![&*node, "-e", &child],
        ]);
        for command in commands {
            let alone = Ran::of(sandbox.command(command[0]).args(&command[1..]), "");
            let running = Running::start(&mut sandbox.record("", &command));
            eventually("it is listed", || sandbox.path("out/unrecorded.jsonl").exists());
            let recorded = running.finish();
            recorded.says(3, "permission model");
            assert_eq!((alone.status, alone.stdout), (3, recorded.stdout), "{command:?}");
        }
    }
}

const BRANCHES: &str = "exports.sign = function sign(n) {
  if (n < 0) {
    return -1;
  }
  return 1;
};
";

#[test]
#[ignore = "needs Node"]
fn real_node_its_test_runner_reports_the_same_coverage() {
    let test = "const { sign } = require('./sign.js');\nrequire('node:test')('signs', () => { sign(1); });\n";
    let reporter = "module.exports = async function* (events) {
        for await (const { type, data } of events)
          if (type === 'test:coverage') yield JSON.stringify(data.summary);
        };";
    let sandbox = app("sign.js", BRANCHES);
    sandbox.write("sign.test.js", test);
    fs::create_dir(sandbox.path("node_modules")).unwrap();
    sandbox.write("node_modules/reporter.js", reporter);
    for node in nodes(ALL) {
        let options =
            ["--experimental-test-coverage", "--test-reporter=./node_modules/reporter.js"];
        for runner in [&["--test"][..], &[]] {
            let command = [&[&*node], runner, &options, &["sign.test.js"]].concat();
            assert!(assert_unchanged(&sandbox, &command, 1).contains("sign.js"));
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_coverage_keeps_its_branches_through_our_dumps() {
    // Like Jest, it starts counting late, and runs a transformed script whose map only V8 has.
    let runner = "
        const fs = require('fs'), session = new (require('inspector').Session)();
        session.connect();
        session.post('Profiler.enable');
        session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
        require('./sign.js').sign(1);
        const padding = '\\n'.repeat(20), filename = require.resolve('./sign.js');
        require('vm').runInThisContext(padding + 'globalThis.kept = (function big() { return new Array(1e6).fill(0); })()', { filename });
        process.on('exit', () => session.post('Profiler.takePreciseCoverage', (_, { result }) =>
          console.log(JSON.stringify(result.filter(({ url }) => url.startsWith('file:')).map((one) => one.functions)))));";
    let files = "
        const fs = require('fs'), names = fs.readdirSync('counts');
        const scripts = names.flatMap((name) => JSON.parse(fs.readFileSync(`counts/${name}`)).result);
        const own = scripts.filter(({ url }) => url.startsWith('file:'));
        console.log(names.length, JSON.stringify(own.map(({ url, functions }) => [url, functions])));
        fs.rmSync('counts', { recursive: true });";
    let sandbox = app("sign.js", BRANCHES);
    sandbox.write("runner.js", runner);
    sandbox.write("app.js", "const { sign } = require('./sign.js');\nsign(1);");
    sandbox.write("files.js", files);
    for node in nodes(ALL) {
        let script = format!("{node} -r ./runner.js app.js");
        assert!(assert_unchanged(&sandbox, &["sh", "-c", &script], 1).contains("\"count\":0"));
        let script = format!("NODE_V8_COVERAGE=counts {node} app.js; {node} files.js");
        assert!(assert_unchanged(&sandbox, &["sh", "-c", &script], 2).contains("\"count\":0"));
    }
}

/// Only a function refers to `receipts`, and nothing to that function once the work is done.
const RECEIPTS: &str = "class Receipt {}
const receipts = [];
function remember() { receipts.push(new Receipt()); }
setTimeout(() => { for (let i = 0; i < 1000; i++) remember(); }, 150);
";

#[track_caller]
fn assert_keeps_receipts(sandbox: &Sandbox, recording: &str) {
    let histogram = sandbox.json_of(&format!("histogram out/{recording}.tenure"));
    assert!((1000..=1001).contains(&number(&class(&histogram, "Receipt")["last_count"])));
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_workers_module_variables_last_until_its_last_dump() {
    let parent = "new (require('worker_threads').Worker)(process.argv[2], { argv: [__filename] });";
    for (node, file) in nodes_with(ALL.map(|v| [(v, "./job.cjs"), (v, "./job.mjs")]).concat()) {
        let sandbox = app("app.js", parent);
        sandbox.write(file, RECEIPTS);
        sandbox.watch("--dump-on none", &[&node, "app.js", file]).ok();
        assert_keeps_receipts(&sandbox, "job.worker");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_program_reads_its_own_source_as_it_is() {
    let hash = "console.log(createHash('md5').update(readFileSync(file)).digest('hex'));";
    let imports = "import { createHash } from 'crypto'; import { readFileSync } from 'fs';";
    let requires = "const { createHash } = require('crypto'), { readFileSync } = require('fs');";
    let sandbox =
        app("app.mjs", &format!("{imports} const file = new URL(import.meta.url); {hash}"));
    sandbox.write("app.cjs", format!("{requires} const file = __filename; `\nimport `; {hash}"));
    sandbox.write("check.cjs", format!("{requires} const file = process.argv[1]; {hash}"));
    // With hooks, another thread reads the main module.
    sandbox.write("hooks.cjs", "require('module').register('data:text/javascript,');");
    for node in nodes([20, 26]) {
        assert_unchanged(&sandbox, &[&node, "-r", "./check.cjs", "app.cjs"], 1);
        assert_unchanged(&sandbox, &[&node, "--no-warnings", "--import=./hooks.cjs", "app.mjs"], 1);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_code_caches_are_those_of_a_run_alone() {
    // A bytecode loader sets flags of its own, in any thread.
    let script = "
        const [fs, v8, vm, threads] = ['fs', 'v8', 'vm', 'worker_threads'].map((name) => require(name));
        function use(file) {
          const source = `(function () { return '${file}'; })()`;
          if (!fs.existsSync(file)) fs.writeFileSync(file, new vm.Script(source).createCachedData());
          const { cachedDataRejected } = new vm.Script(source, { cachedData: fs.readFileSync(file), filename: 'new' });
          console.log(v8.cachedDataVersionTag(), cachedDataRejected);
        }
        const thread = threads.isMainThread ? 'main' : 'worker';
        use(`${thread}.cache`);
        v8.setFlagsFromString(threads.isMainThread ? '--no-lazy' : '--no-flush-bytecode');
        use(`${thread}.flagged.cache`);
        if (threads.isMainThread) new threads.Worker(__filename);";
    for node in nodes(ALL) {
        for flag in ["--no-warnings", "--max-inlined-bytecode-size=100", "--no-addons"] {
            let sandbox = app("app.js", script);
            let shown = assert_unchanged(&sandbox, &[&node, flag, "app.js"], 2);
            assert_eq!(shown.matches(" false").count(), 4, "{shown}");
            let says_so = sandbox.run("report out/app.tenure").stdout.contains("free to inline");
            assert_eq!(says_so, flag == "--no-addons");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_its_compile_cache_is_used_and_the_main_modules_variables_still_last() {
    for (node, file) in nodes_with([24, 26].map(|v| [(v, "app.cjs"), (v, "app.mjs")]).concat()) {
        let sandbox = app(file, RECEIPTS);
        let is_accepted = |mut command: std::process::Command| {
            command.env("NODE_COMPILE_CACHE", "cache").env("NODE_DEBUG_NATIVE", "COMPILE_CACHE");
            let log = Running::start(&mut command).finish().ok().stderr;
            log.lines().any(|line| line.contains(file) && line.contains("was accepted"))
        };
        let recorded = || sandbox.record("--dump-on none", &[&node, file]);
        assert!(!is_accepted(recorded()));
        let mut alone = sandbox.command(&node);
        alone.arg(file);
        assert!(is_accepted(alone) && is_accepted(recorded()));
        assert_keeps_receipts(&sandbox, "app");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_program_sees_neither_our_options_nor_our_worker() {
    let script = format!("process.on('worker', () => console.log('a worker')); {SHOW}");
    let sandbox = app("app.js", &script);
    for node in nodes(ALL) {
        assert_unchanged(&sandbox, &[&node, "app.js"], 1);
        let script = format!("NODE_OPTIONS=\"--no-warnings $NODE_OPTIONS\" {node} app.js");
        assert_unchanged(&sandbox, &["sh", "-c", &script], 1);
    }
    assert_unchanged(&sandbox, &[&newest_node(), "--freeze-flags-after-init", "app.js"], 1);
}
