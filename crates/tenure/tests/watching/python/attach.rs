//! `attach` and `dump` on a running interpreter.

use tenure_test_support::*;

/// Adds items for each line that it reads. It keeps running Python code, as a server at work does.
const PROGRAM: &str = "\
import select, sys
class Item: pass
kept = [Item() for _ in range(100)]
modules = set(sys.modules)
print(flush=True)
while True:
    if select.select([sys.stdin], [], [], 0.01)[0]:
        if not sys.stdin.readline(): break
        kept += [Item() for _ in range(5000)]
        print(flush=True)
print(set(sys.modules) - modules)
";

fn start(sandbox: &Sandbox, python: &str, flags: &[&str]) -> Running {
    let mut running = Running::start(sandbox.command(python).args(flags).arg("app.py"));
    running.line();
    running
}

#[test]
#[ignore = "needs Python"]
fn real_python_is_attached_to_again_and_again_and_left_as_it_was() {
    let sandbox = Sandbox::with_file("app.py", PROGRAM);
    let mut program = start(&sandbox, &python(14), &[]);
    let pid = program.id();
    let watching = Running::start(&mut sandbox.tenure(&format!("attach {pid} -q -o out")));
    eventually("it is measured", || {
        sandbox.run("histogram out --filter Item").stdout.contains(" 100 ")
    });
    program.write("\n");
    program.line();
    watching.interrupt();
    watching.finish().ok();
    assert_eq!(sandbox.survivors("Item"), 5100);
    assert_eq!(class(&sandbox.json("lifetimes"), "Item")["alive"], 5000);

    sandbox.run(&format!("dump {pid}")).ok();
    let found = sandbox.json_of(&format!("leaks tenure-out/process-{pid}/app-exit.heapsnapshot"));
    assert_eq!(found["leaks"][0]["holder"], "__main__.kept");
    eventually("our thread has gone", || names_in(format!("/proc/{pid}/task")).len() == 1);
    let ran = program.finish().ok();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("\n\nset()\n", ""));
}

#[test]
#[ignore = "needs Python, and namespaces"]
fn containers_with_python_are_attached_to_from_outside() {
    let sandbox = Sandbox::with_file("app.py", PROGRAM);
    let apart = ["--user", "--map-root-user", "--pid", "--fork", "--mount-proc", &python(14)];
    let program = start(&sandbox, "unshare", &apart);
    let pid = tenure_system::Process::with_id(program.id()).children().next().unwrap().id();
    sandbox.run(&format!("attach {pid} -q -o out --duration 0.1s")).ok();
    assert_eq!((sandbox.survivors("Item"), sandbox.dumps()), (100, vec!["exit".into()]));
    assert_eq!(program.finish().ok().stderr, "");
}

#[test]
#[ignore = "needs Python"]
fn real_python_that_cannot_be_attached_to_is_told_why() {
    let sandbox = Sandbox::with_file("app.py", PROGRAM);
    let cases: [(u32, &[&str], &str); 3] = [
        (11, &[], "needs Python 3.14"),
        (13, &[], "needs Python 3.14"),
        (14, &["-X", "disable-remote-debug"], "turned off"),
    ];
    for (minor, flags, why) in cases {
        let program = start(&sandbox, &python(minor), flags);
        sandbox.run(&format!("attach {}", program.id())).says(2, why);
        assert_eq!(program.finish().ok().stderr, "");
    }
}
