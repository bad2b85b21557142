//! Each process has a recording of its own.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use rustix::process::Signal;
use tenure_test_support::*;

use super::{installed, last_count};

fn recordings(sandbox: &Sandbox) -> Vec<String> {
    let names = sandbox.files().into_iter();
    names.filter_map(|name| Some(name.strip_suffix(".tenure")?.into())).collect()
}

#[test]
#[ignore = "needs Python"]
fn real_python_children_are_recorded_however_they_are_started() {
    let program = "\
import multiprocessing, subprocess, sys
class Item: pass
kept = []
def work(count): kept.extend(Item() for _ in range(count))
if __name__ == '__main__':
    work(1)
    for count, method in [(10, 'fork'), (20, 'spawn'), (30, 'forkserver')]:
        child = multiprocessing.get_context(method).Process(target=work, args=(count,))
        child.start()
        child.join()
    subprocess.run([sys.executable, '-c', 'import app; app.work(40)'], preexec_fn=lambda: 0)
";
    for python in pythons() {
        let sandbox = Sandbox::with_file("app.py", program);
        assert_eq!(sandbox.watch("--quiet", &[&python, "app.py"]).ok().stderr, "");
        let names = ["app.child.2", "app.child.3", "app.child", "app", "python"];
        assert_eq!(recordings(&sandbox), names);
        let counts =
            names.map(|name| ["Item", "app.Item"].map(|it| last_count(&sandbox, name, it)));
        assert_eq!(counts.map(|[own, imported]| own + imported), [20, 30, 11, 1, 40]);
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_is_followed_into_exec_and_new_environments_or_else_listed() {
    let program = "\
import os, subprocess, sys
subprocess.run([sys.executable, 'own.py'], env={'ONLY': 'this'})
os.waitpid(os.posix_spawn(sys.executable, [sys.executable, 'own.py'], {}), 0)
subprocess.run(['env', '-i', sys.executable, 'bare.py'])
assert subprocess.check_output('/usr/bin/env', env={}) == b''
os.execv(sys.executable, [sys.executable, 'next.py'])
";
    let sandbox = Sandbox::with_file("app.py", program);
    let wait =
        "import os, time\nwhile not os.path.exists('out/unrecorded.jsonl'): time.sleep(0.01)";
    sandbox.write("bare.py", wait);
    sandbox.write("own.py", "");
    sandbox.write("next.py", "class Item: pass\nkept = Item()");
    sandbox.watch("--quiet", &[&python(14), "app.py"]).ok();
    assert_eq!(recordings(&sandbox), ["app", "next", "own.2", "own"]);
    assert_eq!(last_count(&sandbox, "next", "Item"), 1);
    let unrecorded = std::fs::read_to_string(sandbox.path("out/unrecorded.jsonl")).unwrap();
    assert!(unrecorded.contains("bare.py") && unrecorded.contains("environment"), "{unrecorded}");
}

#[test]
#[ignore = "needs Python, Flask and gunicorn"]
fn real_python_under_gunicorn_has_its_workers_leak_found() {
    let source = std::fs::read(in_repository("workloads/python/leaks/shop.py")).unwrap();
    let (sandbox, folder) = (Sandbox::with_file("shop.py", source), tempfile::tempdir().unwrap());
    let socket = folder.path().join("socket");
    let command =
        [&installed("gunicorn"), "--bind", &format!("unix:{}", socket.display()), "shop:app"];
    let mut record = sandbox.record("--quiet", &command);
    let running = Running::start(record.env("LEAK", "logger").env("HOME", folder.path()));
    eventually("it listens", || UnixStream::connect(&socket).is_ok());
    for product in 0..600 {
        let (mut stream, mut answer) = (UnixStream::connect(&socket).unwrap(), String::new());
        write!(stream, "GET /products/{product}?r=1 HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut answer).unwrap();
        assert!(answer.contains(" 200 OK"), "{answer}");
    }
    running.signal(Signal::TERM);
    running.finish().ok();
    assert_eq!(recordings(&sandbox), ["gunicorn.child", "gunicorn"]);
    let leaks = sandbox.json_of("leaks out/gunicorn.child-exit.heapsnapshot");
    let leak = rows(&leaks["leaks"]).find(|it| it["suspect"] == "loggers").expect("a finding");
    assert!(text(&leak["holder"]).ends_with("loggerDict") && leak["allocated_at"]["line"] == 18);
}

#[test]
#[ignore = "needs Python"]
fn real_python_workers_that_end_faster_than_they_can_be_dumped_leave_no_backlog() {
    // All end at once, after they have stopped being brief.
    let program = "\
import os, time
kept, (waiting, go) = [str(n) for n in range(200_000)], os.pipe()
workers = 20 + 8 * os.cpu_count()
for _ in range(workers):
    if os.fork() == 0:
        os.close(go)
        os.read(waiting, 1)
        os._exit(0)
time.sleep(2.5)
os.close(go)
print(sum(os.wait()[1] == 0 for _ in range(workers)))
";
    let sandbox = Sandbox::with_file("app.py", program);
    let ran = sandbox.watch("--quiet --pause-budget 0", &[&python(14), "app.py"]).ok();
    let workers: usize = ran.stdout.trim().parse().unwrap();
    assert_eq!(recordings(&sandbox).len(), workers + 1);
    let dumps = sandbox.files().into_iter().filter(|name| name.contains("-exit"));
    assert!((8..workers).contains(&dumps.count()));
    assert_eq!(sandbox.json("report")["unmeasured"], serde_json::json!([]));
}

#[test]
#[ignore = "needs Python"]
fn real_python_child_that_its_parent_terminates_is_measured_first_and_dies_of_the_signal() {
    let program = "\
import multiprocessing, time
class Item: pass
def work(ready):
    kept = [Item() for _ in range(70)]
    ready.set()
    time.sleep(1000)
if __name__ == '__main__':
    ready = multiprocessing.Event()
    child = multiprocessing.Process(target=work, args=(ready,))
    child.start()
    ready.wait()
    child.terminate()
    child.join()
    print(child.exitcode)
";
    for python in pythons() {
        let sandbox = Sandbox::with_file("app.py", program);
        assert_eq!(sandbox.watch("--quiet", &[&python, "app.py"]).ok().stdout, "-15\n");
        assert_eq!(last_count(&sandbox, "app.child", "Item"), 70);
    }
}
