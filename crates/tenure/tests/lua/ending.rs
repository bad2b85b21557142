//! However a program ends, its locals are still there for the last census.

use tenure_test_support::*;

const LEAK: &str = "
local Item = { __name = 'Item' }
local kept = {}
for i = 1, 50 do kept[i] = setmetatable({}, Item) end
setmetatable({}, Item)
";

#[test]
fn a_leak_through_a_local_survives_every_kind_of_end() {
    let ends = [
        ("", 0),
        ("return", 0),
        ("return Item", 0),
        ("return tostring(1)", 0),
        ("local function main() local n = #kept end return main()", 0),
        ("local function main() return #kept end return main()", 0),
        ("os.exit(7)", 7),
        ("os.exit(false, true)", 1),
        ("coroutine.wrap(os.exit)(3)", 3),
        ("setmetatable({}, { __gc = function() os.exit(4) end }) collectgarbage()", 4),
        ("error('no')", 1),
        ("error({})", 1),
        ("local function f() return 1 + f() end f()", 1),
    ];
    for (end, status) in ends {
        let sandbox = Sandbox::with(&format!("{LEAK}{end}"));
        sandbox.run("record -o out --verify app.lua").says(status, " 0 mismatches");
        assert_eq!(sandbox.survivors("Item"), 50, "{end}");
        assert_eq!(sandbox.json("report")["partial"], false);
    }
}

#[test]
fn errors_that_the_program_survives_are_not_its_end() {
    let survived = "pcall(error) load(function() error('reader') end) coroutine.resume(coroutine.create(error))";
    assert_eq!(Sandbox::recorded(&format!("{survived}{LEAK}")).survivors("Item"), 50);
}

#[test]
fn the_end_runs_no_finalizer_that_lua_would_not() {
    let script = "collectgarbage('stop') setmetatable({}, { __gc = function() print('run') end })";
    let printed = |end| Sandbox::with(&format!("{script} {end}")).run("record app.lua").ok().stdout;
    assert_eq!([printed("os.exit(0)"), printed("os.exit(0, true)")], ["", "run\n"]);
}

#[test]
fn an_end_in_the_middle_of_a_sweep_is_sound() {
    for steps in (1..400).step_by(19) {
        let garbage = "for i = 1, 700 do local _ = { { i } } end";
        let stepping = format!("for _ = 1, {steps} do collectgarbage('step') end");
        let script = format!("collectgarbage('incremental', 100, 10, 1) {garbage} {stepping}");
        assert_eq!(Sandbox::recorded(&format!("{LEAK}{script}")).survivors("Item"), 50);
    }
}

#[test]
fn ctrl_c_raises_an_error_and_leaves_a_whole_recording() {
    let sandbox = Sandbox::with(&format!("{LEAK}print('ready') while true do end"));
    let mut running = Running::start(&mut sandbox.tenure("record -o out app.lua"));
    running.line();
    running.interrupt();
    running.finish().says(1, "interrupted!\nstack traceback:");
    assert_eq!(sandbox.survivors("Item"), 50);
}

const QUITTING_MODULE: &str = r#"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
static void farewell(void) { puts("farewell"); }
static void on_signal(int signal) { exit(6); }
int quit(void *state) { atexit(farewell); exit(5); }
int quit_in_handler(void *state) { atexit(farewell); signal(SIGUSR1, on_signal); return raise(SIGUSR1); }
"#;

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn a_c_module_that_calls_exit_ends_the_program_as_os_exit_does() {
    let ends = [
        ("from_c('quit')()", 5, false),
        ("coroutine.wrap(function() pcall(from_c('quit')) end)()", 5, false),
        ("setmetatable({}, { __gc = from_c('quit') }) collectgarbage()", 5, false),
        ("last = setmetatable({}, { __gc = from_c('quit') })", 5, false),
        ("from_c('quit_in_handler')()", 6, true),
    ];
    for (end, status, partial) in ends {
        let loader = "local function from_c(name) return package.loadlib('./quit.so', name) end";
        let sandbox = Sandbox::with(&format!("{LEAK}{loader} {end}"));
        sandbox.write("quit.c", QUITTING_MODULE);
        Ran::of(sandbox.command("cc").args(["-shared", "-fPIC", "-o", "quit.so", "quit.c"]), "")
            .ok();
        let ran = sandbox.run("record -o out --verify app.lua");
        assert_eq!((ran.status, &*ran.stdout), (status, "farewell\n"), "{end}: {ran:?}");
        assert_eq!(ran.stderr.contains(" 0 mismatches"), !partial, "{end}: {ran:?}");
        if !partial {
            assert_eq!((sandbox.survivors("Item"), sandbox.dumps()), (50, vec!["exit".into()]));
            assert_eq!(sandbox.json("report")["partial"], false);
        }
    }
}
