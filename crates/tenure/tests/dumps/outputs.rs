//! What a command may replace, and what it leaves when it cannot finish.

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use tenure_test_support::*;

use crate::commands::shop;

/// Each command, and the file that it writes when given `made`.
const COMMANDS: [(&str, &str); 8] = [
    ("redact heap -o", "made"),
    ("report heap --html", "made"),
    ("export heap --to pprof -o", "made"),
    ("export heap --to folded -o", "made"),
    ("export heap --to parquet -o", "made/edges.parquet"),
    ("export out --to csv -o", "made"),
    ("export out --to htrace -o", "made"),
    ("record -q --stats-stream", "made"),
];

fn sources() -> Sandbox {
    let sandbox = Sandbox::with("kept = {} for at = 1, 5000 do kept[at] = {} end");
    sandbox.run("record -q -o out --trace app.lua").ok();
    sandbox.write("heap", shop(5000));
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> Ran {
    let script = if command.starts_with("record") { "app.lua" } else { "" };
    sandbox.run(&format!("{command} made {script}"))
}

#[test]
fn only_an_earlier_output_of_the_same_kind_is_replaced() {
    let sandbox = sources();
    let clear =
        || fs::remove_dir_all(sandbox.path("made")).or(fs::remove_file(sandbox.path("made")));
    let outputs = COMMANDS.map(|(command, file)| {
        run(&sandbox, command).ok();
        run(&sandbox, command).ok();
        let output = fs::read(sandbox.path(file)).unwrap();
        clear().unwrap();
        output
    });
    let report = sandbox.run("report heap --json").ok().stdout;
    let others =
        [shop(10), report, "<!doctype html><title>Shop</title>".into(), "version 2\n".into()];

    for (own, (command, file)) in COMMANDS.into_iter().enumerate() {
        let kinds =
            outputs.iter().enumerate().filter(|&(at, _)| at != own).map(|(_, one)| &one[..]);
        fs::create_dir_all(sandbox.path(file).parent().unwrap()).unwrap();
        for precious in kinds.chain(others.iter().map(String::as_bytes)) {
            sandbox.write(file, precious);
            run(&sandbox, command).says(2, "it exists, and is not an earlier");
            assert_eq!(fs::read(sandbox.path(file)).unwrap(), precious, "{command}");
        }
        // As `mktemp` leaves it.
        sandbox.write(file, "");
        run(&sandbox, command).ok();
        clear().unwrap();
    }
}

#[test]
fn a_recording_does_not_replace_the_dumps_of_another() {
    let sandbox = sources();
    fs::remove_file(sandbox.path("out/app.tenure")).unwrap();
    let before = fs::read(sandbox.path("out/app-exit.heapsnapshot")).unwrap();
    sandbox.run("record -o out app.lua").says(2, "already holds the dump app-exit.heapsnapshot");
    assert_eq!(fs::read(sandbox.path("out/app-exit.heapsnapshot")).unwrap(), before);
}

#[test]
fn a_size_limit_is_an_error_and_leaves_no_part() {
    let sandbox = sources();
    fs::create_dir(sandbox.path("to")).unwrap();
    for command in ["redact heap -o", "report heap --html", "export out --to csv -o"] {
        let limited = format!("ulimit -f 8 && exec \"$0\" {command} to/made");
        Ran::of(sandbox.command("sh").args(["-c", &limited, &binary()]), "").says(2, "too large");
        assert_eq!(fs::read_dir(sandbox.path("to")).unwrap().count(), 0, "{command}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_leaves_no_part_and_the_earlier_output() {
    let sandbox = sources();
    let recording = fs::read(sandbox.path("out/app.tenure")).unwrap();
    fs::create_dir(sandbox.path("to")).unwrap();
    sandbox.run("export out --to csv -o to/made").ok();
    let earlier = fs::read(sandbox.path("to/made")).unwrap();
    let to = sandbox.path("to").canonicalize().unwrap();
    for signal in [Signal::TERM, Signal::KILL] {
        let mut command = sandbox.tenure("export - --to csv -o to/made");
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        // The export cannot end while its input is open.
        let mut input = child.stdin.take().unwrap();
        input.write_all(&recording[..recording.len() - 1]).unwrap();
        let files = format!("/proc/{}/fd", child.id());
        let is_part = |file: fs::DirEntry| {
            fs::read_link(file.path())
                .is_ok_and(|path| path.starts_with(&to) && !path.ends_with("made"))
        };
        eventually("it writes", || fs::read_dir(&files).unwrap().flatten().any(is_part));
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
        assert_eq!(fs::read_dir(&to).unwrap().count(), 1);
        assert_eq!(fs::read(to.join("made")).unwrap(), earlier);
    }
}
