//! The embedded Lua behaves as the stock `lua` command does.

use std::os::unix::process::CommandExt;

use tenure_test_support::*;

/// Environment, arguments after `lua`, and standard input.
type Case = (&'static [(&'static str, &'static str)], &'static [&'static str], &'static str);

const SHOW_ARGUMENTS: &str = "for i = -9, 9 do if arg[i] then print(i, arg[i]) end end print(...)";

const CASES: &[Case] = &[
    (&[], &["app.lua", "a b", "-v", "--", "é"], ""),
    (&[], &["-W", "-e", "x = 1", "-ex=x+1 print(x)", "--", "app.lua", "z"], ""),
    (&[], &["-l", "mod", "-lother=mod", "-e", "print(mod.name, other == mod)"], ""),
    (&[], &["-l", "nowhere", "app.lua"], ""),
    (&[], &["-", "a"], SHOW_ARGUMENTS),
    (&[], &[], "print(#arg, ...) error('from stdin')"),
    (&[], &["-e", "print(io.read('a'))"], "piped\n"),
    (&[], &["-e", "arg[1] = 'changed'", "app.lua", "given"], ""),
    (&[], &["missing.lua"], ""),
    (&[], &["-e", "x ="], ""),
    (&[], &["-e", "local function f() error('deep') end f()"], ""),
    (&[], &["-e", "error({})"], ""),
    (&[], &["-e", "error(12)"], ""),
    (&[], &["-e", "error(setmetatable({}, { __tostring = function() return 'told' end }))"], ""),
    (&[], &["-e", "print(debug.traceback('here'))"], ""),
    (&[], &["-e", "io.write('unflushed') os.exit(42)"], ""),
    (
        &[],
        &[
            "-e",
            "local x <close> = setmetatable({}, { __close = function() print('closed') end }) os.exit(true, true)",
        ],
        "",
    ),
    (
        &[],
        &["-e", "for i = 1, 3 do _G[i] = setmetatable({}, { __gc = function() print(i) end }) end"],
        "",
    ),
    (&[], &["-W", "-e", "warn('shown') warn('@off') warn('hidden')"], ""),
    (&[], &["-e", "print(collectgarbage('incremental'), collectgarbage('generational'))"], ""),
    (
        &[],
        &[
            "-e",
            "local a = collectgarbage('count') collectgarbage('stop') local t = { 1, x = 2 } print(collectgarbage('count') - a)",
        ],
        "",
    ),
    (&[], &["-e", "print(os.execute('kill -PIPE $$'))"], ""),
    (
        &[],
        &["-e", "print(require('lfs').attributes('.', 'mode'), require('lpeg').C(2):match('abc'))"],
        "",
    ),
    (
        &[],
        &["-e", "print(package.searchpath('pl.List', package.path), math.pow and 'compatible')"],
        "",
    ),
    (&[("LUA_INIT", "print('init')")], &["-e", "print('then')"], ""),
    (&[("LUA_INIT", "error('unused')"), ("LUA_INIT_5_4", "@app.lua")], &["-e", ""], ""),
    (&[("LUA_INIT", "error('stop')")], &["app.lua"], ""),
    (
        &[("LUA_INIT", "error('unused')"), ("LUA_PATH", "x")],
        &["-E", "-e", "print(package.path)"],
        "",
    ),
    (
        &[("LUA_PATH", "first/?.lua;;"), ("LUA_CPATH_5_4", "?.dll")],
        &["-e", "print(package.path, package.cpath)"],
        "",
    ),
];

fn ours(sandbox: &Sandbox, (environment, arguments, stdin): Case) -> Ran {
    let mut command = sandbox.tenure("record --quiet -- lua");
    Ran::of(command.args(arguments).envs(environment.iter().copied()), stdin)
}

#[test]
#[ignore = "needs the system's Lua 5.4, lfs, lpeg and Penlight; scripts/test runs it"]
fn system_lua_gives_the_same_output_and_status() {
    let sandbox = Sandbox::with(SHOW_ARGUMENTS);
    sandbox.write("mod.lua", "return { name = ... }");
    // Where modules are looked for is the distribution's choice, and we cover more than one's.
    let neutral = |mut ran: Ran| {
        ran.stderr = ran
            .stderr
            .lines()
            .filter(|line| !line.contains("/usr/lib64/"))
            .collect::<Vec<_>>()
            .join("\n");
        ran
    };
    for &case in CASES {
        let mut stock = sandbox.command("lua5.4");
        let stock = Ran::of(stock.arg0("lua").args(case.1).envs(case.0.iter().copied()), case.2);
        assert_eq!(neutral(ours(&sandbox, case)), neutral(stock), "{case:?}");
    }
}

#[test]
#[ignore = "needs luacheck and Penlight; scripts/test runs it"]
fn system_lua_programs_run_unchanged() {
    let sandbox = Sandbox::with("local unused = undefined\n");
    let stock = Ran::of(sandbox.command("luacheck").args(["--no-color", "app.lua"]), "");
    let ours = sandbox.run("record -o out -- luacheck --no-color app.lua");
    assert_eq!((ours.status, &ours.stdout), (1, &stock.stdout));
    assert!(ours.stderr.contains("luacheck/") && stock.stdout.contains("2 warnings"), "{ours:?}");

    let lint = [in_repository("workloads/lua/lint.lua"), "/usr/share/lua/5.4/pl/List.lua".into()];
    let stock = Ran::of(sandbox.command("lua5.4").args(&lint), "").ok();
    assert_eq!(Ran::of(sandbox.tenure("record -q").args(&lint), ""), stock);
}

#[test]
#[ignore = "needs lpeg and Penlight; scripts/test runs it"]
fn system_lua_modules_are_exact_and_their_classes_named() {
    let sandbox = Sandbox::recorded(
        "local lpeg, List, class = require('lpeg'), require('pl.List'), require('pl.class')
        local Dog = class()
        kept = { List({ 1 }), List({ 2 }), Dog(), Dog(), Dog() }
        for i = 1, 50 do kept.last = lpeg.Ct((lpeg.C(lpeg.R('az') ^ 1) / string.upper + 1) ^ 0):match('ab c' .. i) end
        kept.pattern = lpeg.P('a')",
    );
    assert_eq!(["List", "Dog", "lpeg-pattern"].map(|name| sandbox.survivors(name)), [2, 3, 1]);
}

#[test]
fn arguments_and_standard_input_reach_the_program() {
    let sandbox = Sandbox::with(SHOW_ARGUMENTS);
    let ran = sandbox.run("record -q app.lua --quiet -- -o").ok();
    assert_eq!(ran.stdout, "-1\tlua\n0\tapp.lua\n1\t--quiet\n2\t--\n3\t-o\n--quiet\t--\t-o\n");
    assert_eq!(ours(&sandbox, (&[], &["-", "a"], "print(arg[0], ...)")).stdout, "-\ta\n");
}

#[test]
fn interactive_mode_prints_values_continues_lines_and_survives_errors() {
    let ran =
        ours(&Sandbox::with(""), (&[], &["-i"], "1 + 1\nt = {\n3 }\nerror('oops')\nt[1], nil\n"))
            .ok();
    assert_eq!(ran.stdout.split_once('\n').unwrap().1, "> 2\n> >> > > 3\tnil\n> \n");
    assert!(ran.stdout.starts_with("Lua 5.4") && ran.stderr.starts_with("stdin:1: oops\n"));
}

#[test]
fn a_script_without_an_extension_is_known_by_its_first_line_however_it_was_saved() {
    let sandbox = Sandbox::with_file("tool", "\u{feff}#!/usr/bin/env lua\r\nprint(arg[0])\r\n");
    assert_eq!(sandbox.run("record -q tool").ok().stdout, "tool\n");
}
