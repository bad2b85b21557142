//! The program does not notice.

use rustix::process::Signal;
use tenure_test_support::*;

use super::{installed, last_count};

const SURROUNDINGS: &str = "\
import atexit, gc, os, signal, sys, threading, time, warnings
print(sorted(sys.modules), sys.path, sys.flags, sys.meta_path == sys.meta_path[:4], sys.gettrace())
print(gc.callbacks, gc.isenabled(), threading.enumerate()[1:], signal.pthread_sigmask(signal.SIG_BLOCK, []))
print(os.fork, os._exit, getattr(sys, 'customized', None), [key for key in os.environ if 'PYTHON' in key])
class Cycle:
    def __del__(self): print('finalized')
gc.disable()
cycle = Cycle(); cycle.me = cycle; del cycle
signal.signal(signal.SIGCHLD, lambda *_: print('a child has ended'))
time.sleep(0.4)
try: os.wait()
except ChildProcessError: print('no children')
signal.signal(signal.SIGCHLD, signal.SIG_DFL)
warnings.simplefilter('always')
for _ in range(20):
    if os.fork() == 0: os._exit(7)
    assert os.wait()[1] == 7 << 8
os.closerange(3, 1000)
print(os.dup(1), flush=True)
atexit.register(print, 'at exit')
sys.exit(3)
";

#[test]
#[ignore = "needs Python"]
fn real_python_sees_no_module_thread_child_or_descriptor_of_ours() {
    let sandbox = Sandbox::with_file("app.py", SURROUNDINGS);
    sandbox.write("sitecustomize.py", "import sys; sys.customized = True");
    for (python, flags) in pythons().zip(["-B", "-IB", "-B"].into_iter().cycle()) {
        let ran = sandbox.unchanged(&["env", "PYTHONPATH=.", &python, flags, "app.py"], |_| {});
        assert_eq!((ran.status, &*ran.stderr), (3, ""));
        assert_eq!(ran.stdout.contains("> True ["), flags == "-B", "{}", ran.stdout);
        assert_eq!(last_count(&sandbox, "app", "Cycle"), 1);
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_tracemalloc_works_and_the_recording_misses_nothing() {
    let program = "\
import tracemalloc
class Item: pass
for _ in range(2):
    tracemalloc.start()
    kept = [Item() for _ in range(5000)]
    buffer = bytes(100_000)
    print(tracemalloc.get_object_traceback(buffer), tracemalloc.get_traced_memory()[0] // 200_000)
    tracemalloc.stop()
last = [Item() for _ in range(300)]
";
    for (python, flags) in pythons().flat_map(|it| [(it.clone(), "-B"), (it, "-Xtracemalloc")]) {
        let sandbox = Sandbox::with_file("app.py", program);
        let ran = sandbox.unchanged(&[&python, flags, "app.py"], |_| {}).ok();
        assert!(ran.stdout.contains("app.py:6 "), "{ran:?}");
        assert_eq!(sandbox.survivors("Item"), 5300);
        let lifetimes = sandbox.json("lifetimes");
        if lifetimes["coverage"] == "all" {
            let items = class(&lifetimes, "Item");
            assert_eq!([number(&items["died"]), number(&items["alive"])], [5000, 5300]);
            assert_eq!(items["inexact"], 0);
            assert!(!lifetimes["recording"]["notes"].to_string().contains("hook"), "{lifetimes}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_leaves_the_hook_to_another_tool_and_says_so() {
    let program = "\
import ctypes
class Item: pass
kept = [Item() for _ in range(1000)]
harmless = ctypes.CDLL(None).abs
ctypes.pythonapi.PyRefTracer_SetTracer(harmless, 8)
kept = [bytes(100_000)]
ctypes.pythonapi.PyRefTracer_GetTracer.restype = ctypes.c_void_p
theirs = ctypes.pythonapi.PyRefTracer_GetTracer(None)
assert theirs == ctypes.cast(harmless, ctypes.c_void_p).value
";
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet", &[&python(14), "app.py"]).says(0, "Another tool took");
    assert_eq!(sandbox.survivors("Item"), 0);
    let lifetimes = sandbox.json("lifetimes");
    assert_eq!(class(&lifetimes, "Item")["inexact"], 1000);
}

#[test]
#[ignore = "needs Python"]
fn real_python_ends_as_it_would_alone_and_is_measured_first() {
    let start = "import os, signal, sys\nclass Item: pass\nkept = [Item()]\nprint(flush=True)\n";
    let endings: [(&str, Option<Signal>, i32); 5] = [
        ("raise ValueError", None, 1),
        ("os._exit(5)", None, 5),
        ("input()", Some(Signal::TERM), -15),
        (
            // Python runs no handler for a signal that came just before a call blocked, until it returns.
            "signal.signal(15, lambda *_: sys.exit(4))\nprint(flush=True)\nimport time\nwhile 1: time.sleep(1)",
            Some(Signal::TERM),
            4,
        ),
        (
            "import threading\nthreading.Thread(target=lambda: os._exit(6)).start()\nsignal.pause()",
            None,
            6,
        ),
    ];
    for (python, (ending, signal, status)) in pythons().cycle().zip(endings) {
        let sandbox = Sandbox::with_file("app.py", format!("{start}{ending}"));
        let ran = sandbox.unchanged(&[&python, "app.py"], |running| {
            (0..=ending.matches("print").count()).for_each(|_| drop(running.line()));
            signal.into_iter().for_each(|signal| running.signal(signal));
            running.wait();
        });
        assert_eq!(ran.status, status, "{ran:?}");
        assert_eq!((sandbox.survivors("Item"), sandbox.dumps()), (1, vec!["exit".into()]));
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_runs_on_when_tenure_is_killed() {
    let program = "print(flush=True)\ninput()\nprint(sum(len([n]) for n in range(3_000_000)))";
    let (sandbox, temporary) =
        (Sandbox::with_file("app.py", program), tempfile::tempdir().unwrap());
    let mut record = sandbox.record("--quiet", &[&python(14), "app.py"]);
    let mut running = Running::start(record.env("TMPDIR", temporary.path()));
    running.line();
    running.signal(Signal::KILL);
    running.write("\n");
    assert_eq!(running.line(), "3000000");
    running.finish();
}

#[test]
#[ignore = "needs Python"]
fn real_python_that_is_killed_has_every_birth_recorded() {
    let program =
        "import os\nclass Item: pass\nkept = [Item() for _ in range(777)]\nos.kill(os.getpid(), 9)";
    let sandbox = Sandbox::with_file("app.py", program);
    assert_eq!(sandbox.watch("--quiet", &[&python(14), "app.py"]).status, -9);
    assert_eq!(class(&sandbox.json("lifetimes"), "Item")["alive"], 777);
}

#[test]
#[ignore = "needs Python"]
fn real_python_threads_finalizers_and_other_interpreters_survive_constant_dumps() {
    let program = "\
import gc, threading, time
from concurrent import interpreters
class Slow:
    def __del__(self): time.sleep(0.0005)
def churn():
    for turn in range(300):
        garbage = Slow(); garbage.me = garbage
        totals.append(sum(len({str(n): [n]}) for n in range(300)))
        if turn % 20 == 0: gc.collect()
def apart():
    other = interpreters.create()
    other.exec('for n in range(300_000): [str(n)]')
    other.close()
totals = []
threads = [threading.Thread(target=work) for work in [churn, churn, churn, apart, apart]]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(sum(totals))
";
    let sandbox = Sandbox::with_file("app.py", program);
    for options in ["", "--sample-interval 1kB"] {
        let options = format!("--quiet --pause-budget 100 --dump-on every:100ms,exit {options}");
        let ran = sandbox.watch(&options, &[&python(14), "app.py"]).ok();
        assert_eq!((&*ran.stdout, &*ran.stderr), ("270000\n", ""));
        assert_eq!(sandbox.json("report")["recording"]["misuses"], 0);
    }
}

#[test]
#[ignore = "needs Python and pytest"]
fn real_python_runs_a_script_a_module_and_a_command_of_a_virtual_environment() {
    let test = "class Item: pass\nkept = [Item()]\ndef test_one(): assert kept";
    let sandbox = Sandbox::with_file("test_one.py", test);
    let path = format!("{}:{}", installed(""), std::env::var("PATH").unwrap());
    let commands: [(&[&str], &str, &str); 3] = [
        (&["test_one.py"], "test_one", "Item"),
        (&["python", "-m", "test_one"], "test_one", "Item"),
        (&["pytest", "-q"], "pytest", "test_one.Item"),
    ];
    for (command, name, item) in commands {
        sandbox.output(sandbox.record("--quiet --dump-on none", command).env("PATH", &path));
        assert_eq!(last_count(&sandbox, name, item), 1);
    }
}

#[test]
#[ignore = "needs old and free-threaded Pythons"]
fn python_versions_that_we_do_not_know_run_untouched_and_say_why() {
    let sandbox = Sandbox::with_file("app.py", "import sys\nprint(len(sys.modules))");
    for (name, why) in [("python39", "knows the releases"), ("python314t", "free-threaded")] {
        let python = tool(&format!("{name}/bin/python3"));
        let ran = sandbox.watch("--quiet", &[&python, "app.py"]);
        ran.says(0, why);
        assert_eq!(ran.stdout, sandbox.output(sandbox.command(&python).arg("app.py")));
    }
}

#[test]
#[ignore = "needs CPython's own tests"]
fn python_versions_pass_their_own_tests_as_they_do_alone() {
    let modules = "gc weakref weakset finalization threading thread threading_local generators \
        exceptions frame tracemalloc fork1 wait4 atexit asyncio.test_tasks asyncio.test_streams \
        multiprocessing_fork";
    let modules = Vec::from_iter(modules.split(' ').map(|name| format!("test_{name}")));
    let mut command = vec!["/usr/bin/python3", "-m", "test"];
    command.extend(modules.iter().map(String::as_str));
    let sandbox = Sandbox::empty();
    let mut alone = sandbox.command(command[0]);
    alone.args(&command[1..]);
    let [alone, recorded] = [alone, sandbox.record("--quiet", &command)].map(|mut command| {
        let ran = Ran::of(&mut command, "");
        let summary = ran.stdout.split_once("== Tests result").unwrap().1;
        (ran.status, summary.split("Total duration").next().unwrap().to_owned())
    });
    assert_eq!(alone, recorded);
    assert!(sandbox.path("out/test.tenure").exists());
}
