//! SIGTERM ends the program as it would `lua`, after the last census and dump.

use rustix::process::Signal;
use tenure_test_support::*;

const START: &str = "
local Item = { __name = 'Item' }
local kept = {}
for i = 1, 50 do kept[i] = setmetatable({}, Item) end
local last <close> = setmetatable({}, { __close = function() io.stderr:write('closed') end })
local function ready() print('ready') io.stdout:setvbuf('full') io.write('never flushed') end
";

fn terminate(sandbox: &Sandbox, start: &str) -> Running {
    let command = format!("{start} exec {} record -q -o out app.lua", binary());
    let mut running = Running::start(sandbox.command("sh").args(["-c", &command]));
    assert_eq!(running.line(), "ready");
    running.signal(Signal::TERM);
    running
}

#[track_caller]
fn assert_dies(mut running: Running) {
    running.wait();
    let ran = running.finish();
    assert_eq!((-ran.status, &*ran.stdout, &*ran.stderr), (Signal::TERM.as_raw(), "ready\n", ""));
}

#[test]
fn a_program_that_runs_is_measured_and_runs_no_further() {
    let bodies = [
        "ready() while true do end",
        "coroutine.wrap(function() ready() while true do local _ = {} end end)()",
        "debug.sethook(function() end, 'l') ready() while true do pcall(error) end",
    ];
    for body in bodies {
        let sandbox = Sandbox::with(&format!("{START}{body} io.stderr:write('ran on')"));
        assert_dies(terminate(&sandbox, ""));
        assert_eq!((sandbox.survivors("Item"), sandbox.dumps()), (50, vec!["exit".into()]));
        assert_eq!(sandbox.json("report")["partial"], false);
    }
}

#[test]
fn a_program_that_waits_for_input_is_measured_and_sees_no_error() {
    for read in ["io.read()", "for _ in io.lines() do end"] {
        let sandbox = Sandbox::with(&format!("{START} ready() {read} io.stderr:write('ran on')"));
        let mut running = Running::start(&mut sandbox.tenure("record -q -o out app.lua"));
        assert_eq!(running.line(), "ready");
        let process = tenure_system::Process::with_id(running.id());
        eventually("it waits", || process.status("State:").is_none_or(|state| state == "S"));
        running.signal(Signal::TERM);
        assert_dies(running);
        assert_eq!(sandbox.survivors("Item"), 50);
    }
}

#[test]
fn a_program_that_stays_in_a_c_function_dies_all_the_same() {
    let endless = "('a'):rep(60):find(('a*'):rep(30) .. 'b')";
    let sandbox = Sandbox::with(&format!("{START} ready(); {endless}"));
    assert_dies(terminate(&sandbox, ""));
}

#[test]
fn a_program_that_ignores_it_runs_on() {
    let sandbox = Sandbox::with(&format!("{START} ready() io.read()"));
    assert_eq!(terminate(&sandbox, "trap '' TERM;").finish().ok().stderr, "closed");
}
