//! However a program ends, it ends as it would without us.

use std::fs;

use rustix::process::Signal;
use tenure_test_support::*;

use super::{PLANTED, app, dart, planted};

#[test]
#[ignore = "needs Dart"]
fn real_dart_streams_status_and_the_last_census_are_the_programs() {
    let endings = [
        ("end", 0, [PLANTED, PLANTED]),
        ("return", 4, [PLANTED, PLANTED]),
        ("exit", 3, [PLANTED, PLANTED]),
        ("throw", 255, [PLANTED, 0]),
        ("runs", 0, [PLANTED, PLANTED]),
        ("linger", 0, [PLANTED, PLANTED]),
        ("worker-exit", 7, [PLANTED, PLANTED]),
        // It goes on after `main`, whose variables we must not keep alive.
        ("serve", 0, [2 * PLANTED, 0]),
    ];
    let sandbox = app();
    for (ending, status, census) in endings {
        let ran = sandbox.unchanged(&[&dart(), "app.dill", ending], |it| it.write("é\n"));
        assert!(ran.stdout.starts_with("read é\n"), "{ran:?}");
        assert_eq!((ran.status, planted(&sandbox)), (status, census), "{ending}");
        assert_eq!(sandbox.files(), ["endings-exit.dartheap", "endings.tenure"]);
        if census[1] > 0 {
            let dump = sandbox.json_of("histogram --live out/endings-exit.dartheap");
            assert_eq!(number(&class(&dump, "Local")["count"]), PLANTED, "{ending}");
        }
    }
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_call_of_debugger_is_no_end() {
    let sandbox = app();
    sandbox.watch("", &[&dart(), "app.dill", "debugger"]).ok();
    assert_eq!(planted(&sandbox), [PLANTED + 1, PLANTED]);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_signal_takes_the_last_dump_even_in_a_busy_loop() {
    let sandbox = app();
    for (ending, signal) in [("spin", Signal::INT), ("wait", Signal::TERM)] {
        let ran = sandbox.unchanged(&[&dart(), "app.dill", ending], |running| {
            running.write("\n");
            while running.line() != "ready" {}
            running.signal(signal);
            running.wait();
        });
        assert_eq!((ran.status, planted(&sandbox)), (-signal.as_raw(), [PLANTED; 2]));
        assert_eq!(sandbox.files(), ["endings-exit.dartheap", "endings.tenure"]);
    }
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_blocked_program_still_gets_its_signal() {
    let sandbox = app();
    let mut running = Running::start(&mut sandbox.record("", &[&dart(), "app.dill", "block"]));
    running.write("\n");
    while running.line() != "ready" {}
    running.interrupt();
    running.wait();
    assert_eq!(running.finish().status, -2);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_the_program_ends_by_itself_if_tenure_is_killed() {
    let (sandbox, temporary) = (app(), tempfile::tempdir().unwrap());
    sandbox.write(
        "late.dart",
        "import 'dart:io'; import 'dart:isolate';
        void main() async {
          print('ready');
          while (!File('killed').existsSync()) sleep(Duration(milliseconds: 10));
          print(await Isolate.run(() => 'done'));
        }",
    );
    let mut command = sandbox.record("", &[&dart(), "late.dart"]);
    let mut running = Running::start(command.env("TMPDIR", temporary.path()));
    running.line();
    running.signal(Signal::KILL);
    running.wait();
    sandbox.write("killed", "");
    assert_eq!(running.finish().stdout, "ready\ndone\n");
    eventually("the watchdog has tidied up", || {
        fs::read_dir(&temporary).unwrap().count() == 0 && sandbox.files() == ["late.tenure"]
    });
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_other_groups_and_children_with_our_flags_are_recorded_too() {
    let sandbox = app();
    for (ending, output) in [("group", "read null\n"), ("child", "read null\nchild 3\n")] {
        // By default, a slow machine is not stopped at a return of `main` that may not be the end.
        let ran = sandbox.watch("--dump-on exit", &[&dart(), "app.dart", ending]);
        assert_eq!(ran.ok().stdout, output);
        for recording in ["app", "app.2"] {
            let histogram = sandbox.json_of(&format!("histogram out/{recording}.tenure"));
            assert_eq!(number(&class(&histogram, "Local")["last_count"]), PLANTED);
        }
    }
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_after_many_isolates_none_waits_for_us_and_a_new_group_is_still_recorded() {
    let sandbox = app();
    sandbox.write(
        "many.dart",
        "import 'dart:io'; import 'dart:isolate';
        class Kept {}
        Future<void> until(String file) async {
          while (!File(file).existsSync()) await Future.delayed(Duration(milliseconds: 10));
        }
        final kept = [for (var i = 0; i < 70; i++) Kept()];
        void main(List<String> arguments) async {
          if (arguments.isNotEmpty) return until('out/many.${kept.length ~/ 35}.tenure');
          for (var i = 0; i < 12; i++) await Isolate.run(() {});
          print('ready');
          await until('stopped');
          print(await Isolate.run(() => 'ran'));
          final ended = ReceivePort();
          await Isolate.spawnUri(Platform.script, ['group'], null, onExit: ended.sendPort);
          await ended.first;
        }",
    );
    let mut running = Running::start(&mut sandbox.record("", &[&dart(), "many.dart"]));
    running.line();
    running.signal(Signal::STOP);
    sandbox.write("stopped", "");
    assert_eq!(running.line(), "ran");
    running.signal(Signal::CONT);
    running.finish().ok();
    let histogram = sandbox.json_of("histogram out/many.2.tenure");
    assert_eq!(number(&class(&histogram, "Kept")["last_count"]), 70);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_running_out_of_memory_leaves_a_dump_of_the_full_heap() {
    let sandbox = app();
    let command = [&dart(), "--old_gen_heap_size=64", "app.dill", "exhaust"];
    sandbox.watch("--dump-on oom,exit --pause-budget 100", &command).says(255, "Out of Memory");
    // No measurement shows the heap that the error has emptied.
    let report = sandbox.json("report");
    let live = rows(&report["memory"]["live"]).map(|point| number(&point["heap_bytes"]));
    assert!(live.skip_while(|&bytes| bytes < 40_000_000).all(|bytes| bytes > 30_000_000));
    for dump in ["oom", "exit"] {
        let dump = sandbox.json_of(&format!("histogram --live out/endings-{dump}.dartheap"));
        assert!(number(&class(&dump, "_List")["bytes"]) > 40_000_000);
    }
    assert!(planted(&sandbox)[1] > PLANTED);
}

fn assert_hot_main_is_let_go(arguments: &[&str], note: &str) {
    let sandbox = app();
    sandbox.write(
        "hot.dart",
        "import 'dart:io'; import 'dart:isolate';
        bool isOptimised() => File('log').readAsStringSync().contains('hot.dart_::_main');
        void main(List<String> arguments) {
          if (arguments.contains('lasting')) Isolate.spawn((_) => ReceivePort(), null);
          if (arguments.contains('brief')) Isolate.spawn((_) {}, null);
          var x = 0;
          for (final watch = Stopwatch()..start(); watch.elapsed.inSeconds < 90;) {
            for (var i = 0; i < 3000000; i++) x = (x * 31 + i) & 0xffffff;
            if (isOptimised()) exit(5 + (x >> 24));
          }
        }",
    );
    let mut tenure = sandbox.record("", &[&dart(), "--trace-osr", "hot.dart"]);
    tenure.args(arguments);
    let status = tenure.stderr(fs::File::create(sandbox.path("log")).unwrap()).status().unwrap();
    let log = fs::read_to_string(sandbox.path("log")).unwrap();
    assert!(status.code() == Some(5) && log.contains(note), "{log}");
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_hot_loop_in_main_is_let_go_and_optimised() {
    assert_hot_main_is_let_go(&[], "`main` has a hot loop");
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_hot_main_beside_a_worker_is_let_go_without_a_glance_that_could_deadlock() {
    assert_hot_main_is_let_go(&["lasting"], "Other isolates kept Tenure from seeing");
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_hot_main_is_seen_again_once_its_worker_has_ended() {
    assert_hot_main_is_let_go(&["brief"], "`main` has a hot loop");
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_is_stopped_for_long_as_main_returns_only_if_that_is_the_end_or_asked_for() {
    let (sandbox, program) = (Sandbox::empty(), dart_kernel("dart/bulk.dart"));
    for (options, ending, is_dumped) in
        [("", "ends", true), ("", "runs-on", false), ("--dump-on exit", "runs-on", true)]
    {
        sandbox.watch(&format!("--quiet {options}"), &[&dart(), &program, ending]).ok();
        let bytes = sandbox.path("out/bulk-exit.dartheap").metadata().unwrap().len();
        assert_eq!(bytes > 20_000_000, is_dumped, "{options} {ending}: {bytes}");
    }
}
