//! What a dump holds, and when it is taken.

use std::collections::BTreeMap;

use rustix::process::Signal;
use serde_json::{Value, json};
use tenure_test_support::*;

use super::{installed, query, with_workload};

#[test]
#[ignore = "needs Python"]
fn real_python_references_are_named_as_the_program_names_them() {
    let endings = [
        ("C", "held by C code: Marker"),
        ("attribute", "plain: Plain → attribute: Marker"),
        ("cache", "cached: functools._lru_cache_wrapper → […]: Marker"),
        ("cell", "callback: function → variable captured: Marker"),
        ("class attribute", "Plain: Plain → shared: Marker"),
        ("coroutine", "→ waiting: Marker"),
        ("dataclass", "record: Record → field: Marker"),
        ("deque", "queue: collections.deque → [1]: Marker"),
        ("dictionary", "with_dict: Plain → attribute: Marker"),
        ("exit function", "→ [0]: Marker"),
        ("generator", "→ suspended: Marker"),
        ("list", "items: list → [1]: Marker"),
        ("local", "frame → running: Marker"),
        ("number key", "table: dict → [700]: Marker"),
        ("set", "members: set → [0]: Marker"),
        ("slot", "slotted: Slotted → slot: Marker"),
        ("text key", "table: dict → key: Marker"),
        ("traceback", "tb_next: traceback → tb_frame: frame → in_traceback: Marker"),
        ("tuple", "pair: tuple → [0]: Marker"),
    ];
    for python in pythons().chain(["/usr/bin/python3".into()]) {
        let sandbox = with_workload("zoo.py");
        sandbox.watch("--quiet", &[&python, "app.py"]).ok();
        let dump = "out/app-exit.heapsnapshot";
        let sql =
            "SELECT field(id, 'name'), path(id) FROM objects WHERE class = 'Marker' ORDER BY 1";
        let paths = query(&sandbox, dump, sql);
        assert_eq!(paths.len(), endings.len());
        for (row, (name, ending)) in paths.iter().zip(endings) {
            assert!(row[0] == name && text(&row[1]).ends_with(ending), "{python}: {row}");
        }

        assert!(text(&paths[9][1]).contains("atexit → exit_functions: list"), "{paths:?}");

        let sql = "SELECT field(id, 'count'), field(id, 'ratio'), field(id, 'is_open'), \
            field(id, 'parent') FROM objects WHERE class = 'Record'";
        assert_eq!(query(&sandbox, dump, sql), [json!([12_345, 0.5, 1, null])]);
        let shown = |name: &str| sandbox.run(&format!("inspect {dump} {name}")).ok().stdout;
        let keys = ["second", "third", "first"].map(|key| shown("ordered").find(key).unwrap());
        assert!(keys.is_sorted());
        assert!(shown("__main__.table[700].name").contains("\"number key\""));
        assert!(shown("callback.captured.name").contains("\"cell\""));
        assert!(shown("Plain.shared.name").contains("\"class attribute\""));

        let threads = sandbox.json_of(&format!("threads {dump}"));
        let parked = rows(&threads["threads"]).find(|it| it["name"] == "parked").unwrap();
        let worker = rows(&parked["frames"]).find(|it| it["function"] == "worker").unwrap();
        assert!([71, 72].contains(&number(&worker["line"])), "{worker}");
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_what_only_c_holds_is_found_by_its_birth() {
    let sandbox = with_workload("zoo.py");
    sandbox.watch("--quiet", &[&python(14), "app.py"]).ok();
    let sql = "SELECT path(id) FROM objects WHERE class = 'bytes' AND bytes = 3000033";
    let paths = query(&sandbox, "out/app-exit.heapsnapshot", sql);
    assert!(text(&paths[0][0]).starts_with("held by C code"), "{paths:?}");
}

#[test]
#[ignore = "needs Python"]
fn real_python_a_buffer_in_memory_keeps_its_text_once() {
    let program = "\
import io
class Capture(io.StringIO): pass
appended, derived, edited, closed, binary = io.StringIO(), Capture(), io.StringIO(), io.StringIO(), io.BytesIO()
for number in range(2000):
    for text in [appended, derived, edited, closed]: text.write(f'{number:1000}')
    binary.write(bytes(1000))
edited.seek(0); edited.write('x'); closed.close()";
    for python in pythons() {
        let sandbox = Sandbox::with_file("app.py", program);
        sandbox.watch("--quiet", &[&python, "app.py"]).ok();
        let dump = "out/app-exit.heapsnapshot";
        // An edited text has four bytes to a character. Each buffer may have a quarter to spare.
        let sizes = [("appended", 2), ("derived", 2), ("edited", 8), ("closed", 0), ("binary", 2)];
        for (name, megabytes) in sizes {
            let found = number(&sandbox.json_of(&format!("inspect {dump} {name}"))["retained"]);
            let expected = megabytes * 1_000_000..megabytes * 1_250_000 + 1000;
            assert!(expected.contains(&found), "{python}: {name} has {found}");
        }
        let sql = "SELECT path(id) FROM objects WHERE bytes > 1000000";
        let large = query(&sandbox, dump, sql);
        assert!(large.iter().all(|row| !text(&row[0]).contains("held by C")), "{large:?}");
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_a_log_that_grows_in_one_handler_is_no_leak_of_handlers() {
    let program = "\
import io, logging
log = logging.getLogger('app')
log.addHandler(logging.StreamHandler(io.StringIO()))
for number in range(5000): log.error('%s', f'{number:2000}')";
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet", &[&python(14), "app.py"]).ok();
    let leak = sandbox.json_of("leaks out/app-exit.heapsnapshot")["leaks"][0].take();
    assert!(text(&leak["holder"]).ends_with(".stream") && leak["suspect"].is_null(), "{leak}");
}

#[test]
#[ignore = "needs Python"]
fn real_python_what_dies_while_it_is_being_measured_is_counted_once() {
    let program = "\
import os, time
items = [[] for _ in range(2000)]
rows = [[str(number)] for number in range(200_000)]
while not os.path.exists('out/app-every-3.heapsnapshot'):
    items.append([])
    del items[0]
    time.sleep(0.0005)";
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet --dump-on every:300ms", &[&python(14), "app.py"]).ok();
    let sql = "SELECT count(*) - count(DISTINCT id) FROM objects WHERE class = 'list'";
    for number in 1..=3 {
        let dump = format!("out/app-every-{number}.heapsnapshot");
        assert_eq!(query(&sandbox, &dump, sql), [json!([0])]);
    }
}

#[test]
#[ignore = "needs Python and guppy3"]
fn real_python_retained_sizes_are_guppys() {
    let (sandbox, python) = (with_workload("structures.py"), installed("python"));
    let theirs = sandbox.output(sandbox.command(&python).args(["app.py", "guppy"]));
    let theirs: BTreeMap<String, u64> = serde_json::from_str(&theirs).unwrap();
    sandbox.watch("--quiet", &[&python, "app.py"]).ok();
    let retained = |name: &String| {
        let found = sandbox.json_of(&format!("inspect out/app-exit.heapsnapshot {name}"));
        (name.clone(), number(&found["retained"]))
    };
    assert_eq!(BTreeMap::from_iter(theirs.keys().map(retained)), theirs);
    assert_eq!(theirs.len(), 7);
}

#[test]
#[ignore = "needs Python and NumPy"]
fn real_python_an_array_has_its_buffer_and_a_view_keeps_its_array() {
    let program =
        "import numpy\nwhole = numpy.ones(1_000_000)\ncorner = numpy.ones((2000, 2000))[:2, :2]";
    let sandbox = Sandbox::with_file("app.py", program);
    for options in ["", "--sample-interval 64kB"] {
        sandbox.watch(&format!("--quiet {options}"), &[&installed("python"), "app.py"]).ok();
        let found = |name| sandbox.json_of(&format!("inspect out/app-exit.heapsnapshot {name}"));
        assert_within(1, number(&found("whole")["retained"]), 8_000_000);
        assert_within(1, number(&found("corner")["retained"]), 32_000_000);
    }
}

/// Waits for a line, and then replaces the second half of its objects.
const WAITING: &str = "\
class Item: pass
items = [Item() for _ in range(1000)]
print('ready', flush=True)
input()
items[500:] = [Item() for _ in range(500)]
";

#[test]
#[ignore = "needs Python"]
fn real_python_an_idle_program_is_dumped_and_its_objects_keep_their_ids() {
    let sandbox = Sandbox::with_file("app.py", WAITING);
    let options = "--quiet --dump-on start,signal,exit";
    let mut running = Running::start(&mut sandbox.record(options, &[&python(14), "app.py"]));
    running.line();
    running.signal(Signal::USR2);
    eventually("it is dumped", || sandbox.path("out/app-signal-1.heapsnapshot").exists());
    running.write("\n");
    running.finish().ok();
    assert_eq!(sandbox.dumps(), ["exit", "signal-1", "start"]);

    let ids = |source: &str| {
        let all =
            query(&sandbox, source, "SELECT id FROM objects WHERE class = 'Item' ORDER BY id");
        Vec::from_iter(all.iter().map(|row| number(&row[0])))
    };
    let [early, late] = ["signal-1", "exit"].map(|it| ids(&format!("out/app-{it}.heapsnapshot")));
    let recorded = Vec::from_iter(ids("out/app.tenure").into_iter().map(|id| 2 * id + 3));
    assert_eq!((&early[..], &late[500..]), recorded.split_at(1000));
    assert_eq!(early[..500], late[..500]);
    let diff = sandbox.json_of("diff out/app-signal-1.heapsnapshot out/app-exit.heapsnapshot");
    assert_eq!(diff["matched_by"], "id");
}

#[test]
#[ignore = "needs Python"]
fn real_python_is_dumped_when_memory_runs_out_and_in_place_if_asked() {
    let program = "kept = [bytes(1000) for _ in range(5000)]\nbytearray(1 << 60)";
    for (python, options) in [(python(11), ""), (python(14), "--stable-ids")] {
        let sandbox = Sandbox::with_file("app.py", program);
        let options = format!("--quiet --dump-on oom {options}");
        sandbox.watch(&options, &[&python, "app.py"]).says(1, "MemoryError");
        let leaks: Value = sandbox.json_of("leaks out/app-oom.heapsnapshot");
        assert_eq!(leaks["leaks"][0]["holder"], "__main__.kept");
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_classes_of_a_script_keep_their_names_in_what_is_shared() {
    let program = "class Invoice: pass\nkept = [Invoice() for _ in range(100_000)]";
    let sandbox = Sandbox::with_file("app.py", program);
    for python in pythons() {
        sandbox.watch("--quiet", &[&python, "app.py"]).ok();
        for source in ["out", "out/app-exit.heapsnapshot"] {
            let ran = sandbox.run(&format!("check {source} --max-heap 1MB"));
            assert!(ran.status == 1 && ran.stdout.contains("Invoice"), "{ran:?}");
        }
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_numbers_that_look_like_pointers_to_objects_are_not_followed() {
    // A range's iterator shows the collector nothing, and keeps its numbers as plain words.
    let program = "\
import ctypes
class Item: pass
kept, forgeries, iterators = [Item()], [], []
for kind in [list, kept[0]]:
    links, header, storage = [4096, 4096], [1, id(kind)], [1 << 40, 8]
    forgeries.append((ctypes.c_size_t * 64)(*links, *header, *storage))
    address = ctypes.addressof(forgeries[-1]) + 16
    iterators.append(iter(range(address, address + 1)))
";
    let sandbox = Sandbox::with_file("app.py", program);
    for python in pythons() {
        assert_eq!(sandbox.watch("--quiet", &[&python, "app.py"]).ok().stderr, "");
        assert_eq!((sandbox.survivors("Item"), sandbox.dumps()), (1, vec!["exit".into()]));
    }
}

#[test]
#[ignore = "needs Python"]
fn real_python_an_address_that_is_not_in_the_count_holds_nothing() {
    let program = "kept = [bytes(500_000)]\niterator = iter(range(id(kept[0]), id(kept[0]) + 1))";
    let sandbox = Sandbox::with_file("app.py", program);
    for python in pythons() {
        sandbox.watch("--quiet", &[&python, "app.py"]).ok();
        let kept = sandbox.json_of("inspect out/app-exit.heapsnapshot kept");
        assert!(number(&kept["retained"]) > 500_000, "{kept}");
    }
}

#[test]
#[ignore = "needs Python and NumPy"]
fn real_python_data_that_looks_like_an_object_is_not_taken_for_one() {
    let program = "import numpy
words = lambda *first: numpy.array([*first] + [0x7ff0 << 48] * 60, dtype=numpy.uint64)
false_class = words(1, id(type))
false_object = words(1, false_class.ctypes.data)";
    let sandbox = Sandbox::with_file("app.py", program);
    sandbox.watch("--quiet", &[&installed("python"), "app.py"]).ok();
    let sql = "SELECT count(*) FROM objects WHERE class = 'numpy.ndarray' AND bytes > 500";
    assert!(number(&query(&sandbox, "out/app-exit.heapsnapshot", sql)[0][0]) >= 2);
}
