//! Our C, under a memory checker.

use tenure_test_support::*;

use crate::support::*;

/// A little of all that the hooks follow.
const PROGRAM: &str = "local weak, kept = setmetatable({}, { __mode = 'k' }), {}
    for i = 1, 150 do
      local key = setmetatable({ i }, { __gc = function(self) kept[i % 7] = self end })
      weak[key] = ('x'):rep(i * 5)
      local step = coroutine.wrap(function(...) kept.last = coroutine.yield(function() return key end) end)
      kept[i % 11] = step(load('return ' .. i))
      if i % 2 == 0 then pcall(step, select(2, pcall(error, { i }))) end
      if i % 50 == 0 then collectgarbage() end
    end
    print(#kept > 0)";

fn checked(sandbox: &Sandbox, program: &str, arguments: &str) -> Ran {
    let mut valgrind = sandbox.command("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=99", "--leak-check=full"]);
    valgrind.args(["--errors-for-leak-kinds=definite", program]).args(arguments.split(' '));
    Ran::of(valgrind.env("LD_LIBRARY_PATH", libraries()), "").ok()
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_no_fault_in_the_lua_hooks() {
    let sandbox = Sandbox::with(PROGRAM);
    for options in ["--verify --trace --dump-on gc:2,exit", "--dump-format hprof"] {
        assert_eq!(
            checked(&sandbox, &binary(), &format!("record -q {options} app.lua")).stdout,
            "true\n"
        );
    }
}

#[test]
#[ignore = "needs valgrind"]
fn valgrind_finds_no_fault_in_the_c_example() {
    let (sandbox, _) = run_c(&example_sources(), &["out", "trace"]);
    checked(&sandbox, "./program", "again trace");
    assert_same_deaths(&deaths(&sandbox, "again"), &deaths(&sandbox, "out"));
}
