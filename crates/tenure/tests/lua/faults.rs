//! Bad input and bad luck get a clear message, and what was recorded is kept.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tenure_test_support::*;

const CHURN: &str = "for i = 1, 300000 do local _ = ('x'):rep(math.random(200)) end print('done')";

#[test]
fn a_missing_script_or_another_language_is_refused_before_anything_is_made() {
    let sandbox = Sandbox::with_file("tool", "#!/bin/sh\n");
    sandbox.run("record missing.lua").says(2, "cannot run missing.lua: No such file");
    sandbox.run("record ./tool").says(2, "cannot run ./tool: Permission denied");
    sandbox.run("record -- lua -x").says(1, "lua: unrecognized option '-x'");
    assert!(!sandbox.path("tenure-out").exists());
    sandbox.run("record -- lua missing.lua").says(1, "lua: cannot open missing.lua");
}

#[test]
fn a_syntax_error_is_all_that_is_said() {
    let ran = Sandbox::with("\nlocal = 1").run("record app.lua");
    assert_eq!((ran.status, &*ran.stderr), (1, "lua: app.lua:2: <name> expected near '='\n"));
}

#[test]
fn a_source_that_is_no_recording_is_named() {
    let sandbox = Sandbox::with("print('not a recording')");
    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.write("kept.csv", "kept");
    sandbox.run("report app.lua").says(2, "cannot read app.lua: ");
    sandbox.run("histogram empty").says(2, "the folder holds no .tenure recording");
    sandbox.run("gone.tenure").says(2, "cannot read gone.tenure: No such file");
    sandbox.run("export app.lua --to csv -o kept.csv").says(2, "cannot read app.lua");
    assert_eq!(fs::read(sandbox.path("kept.csv")).unwrap(), b"kept");
}

#[test]
fn recordings_are_private_and_never_overwritten() {
    let sandbox = Sandbox::recorded("");
    let mode = |path| sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("out"), mode("out/app.tenure")), (0o700, 0o600));
    sandbox.run("record -o out app.lua").says(2, "it already holds the recording app.tenure");
    sandbox.run("export out --to csv -o out/app.tenure").says(2, "that is the source itself");
    sandbox.write("input.lua", "print(1)");
    sandbox.run("record --stats-stream input.lua app.lua").says(2, "not an earlier stats stream");
    sandbox.run("record app.lua").says(0, " tenure-out/app\n");
    sandbox.run("record app.lua").says(0, " tenure-out/app-2\n");
    assert_eq!(sandbox.json("report")["partial"], false);
}

#[test]
fn every_report_works_on_a_cut_off_recording() {
    let sandbox = Sandbox::with(CHURN);
    sandbox.run("record -q -o out app.lua").ok();
    let whole = sandbox.json("allocs")["total"]["count"].as_u64().unwrap();
    let bytes = fs::read(sandbox.path("out/app.tenure")).unwrap();
    sandbox.write("out/app.tenure", &bytes[..bytes.len() / 2]);

    for command in ["report", "histogram", "allocs", "timeline", "lifetimes"] {
        assert_eq!(sandbox.json(command)["partial"], true);
        sandbox.run(&format!("{command} out")).says(0, "the recording is cut off at byte");
    }
    let kept = sandbox.json("allocs")["total"]["count"].as_u64().unwrap();
    assert!(whole / 3 < kept && kept < whole * 2 / 3, "{kept} of {whole}");
}

#[test]
fn a_killed_program_keeps_what_it_did_before_it_went_quiet() {
    let script = "local Item, kept = { __name = 'Item' }, {}
        collectgarbage('stop') for i = 1, 1000 do kept[i] = setmetatable({}, Item) end io.read()";
    let sandbox = Sandbox::with(script);
    let mut running = Running::start(&mut sandbox.tenure("record -o out app.lua"));
    eventually("it is written", || sandbox.run("histogram out").stdout.contains("1,000  Item"));
    running.signal(rustix::process::Signal::KILL);
    running.wait();
    assert_eq!(
        (sandbox.survivors("Item"), &sandbox.json("report")["partial"]),
        (1000, &true.into())
    );
}

#[test]
fn a_full_disk_stops_the_recording_and_not_the_program() {
    let sandbox = Sandbox::with(CHURN);
    let limited = "ulimit -f 300 && exec \"$0\" record -o out app.lua";
    let ran = Ran::of(sandbox.command("sh").args(["-c", limited, &binary()]), "").ok();
    assert_eq!((&*ran.stdout, ran.stderr.matches("cannot write to out: ").count()), ("done\n", 1));
    let report = sandbox.json("allocs");
    assert!(report["partial"] == true && number(&report["total"]["count"]) > 10_000);
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_under_a_stream_or_an_export_is_reported() {
    let sandbox = Sandbox::with("");
    sandbox.run("record -o out --stats-stream /dev/full app.lua").says(0, "No space left");
    sandbox
        .run("export out --to csv -o /dev/full")
        .says(2, "cannot write /dev/full: No space left");
}

#[test]
fn a_closed_pipe_ends_a_report_quietly() {
    let sandbox = Sandbox::with(CHURN);
    sandbox.run("record -q -o out app.lua").ok();
    let piped = "{ \"$0\" export out --to csv; echo $? >&2; } | head -1";
    assert_eq!(Ran::of(sandbox.command("sh").args(["-c", piped, &binary()]), "").stderr, "0\n");
}

#[test]
fn names_from_the_heap_stay_text() {
    let sandbox = Sandbox::recorded(
        r#"a = setmetatable({}, { __name = "\27[2J\nevil" })
           b = setmetatable({}, { __name = '=SUM(1,"2")' })
           c = setmetatable({}, { __name = '\u{9b}2J' })"#,
    );
    for command in ["report", "histogram", "histogram --classic", "lifetimes"] {
        let text = sandbox.run(&format!("{command} out --limit 0")).ok().stdout;
        assert!(text.contains(r"\u{1b}[2J\nevil") && !text.contains('\x1b'), "{text}");
    }
    let page = sandbox.run("report out --html -").ok().stdout;
    assert!(page.contains(r"\u009b2J") && !page.contains('\u{9b}'));
    let misuse = sandbox.run("top out a\u{9b}2J");
    assert!(misuse.status == 2 && misuse.stderr.contains(r"a\u{9b}2J"), "{misuse:?}");
    assert_eq!(sandbox.survivors("\x1b[2J\nevil"), 1);
    assert!(sandbox.run("export out --to csv").stdout.contains(r#","'=SUM(1,""2"")","#));
}
