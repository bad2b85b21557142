//! The ways to start Dart, and those that cannot be recorded.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use tenure_test_support::*;

use super::{PLANTED, app, dart, planted};

#[test]
#[ignore = "needs Dart"]
fn real_dart_a_package_and_a_bare_script_are_recorded() {
    let sandbox = app();
    let mut bare = sandbox.tenure("record -o out app.dart end");
    Running::start(bare.env("PATH", tool("dart/bin"))).finish().ok();
    assert_eq!(planted(&sandbox), [PLANTED; 2]);

    fs::create_dir(sandbox.path("bin")).unwrap();
    sandbox.write("pubspec.yaml", "name: shop\nenvironment:\n  sdk: ^3.0.0\n");
    sandbox.write(
        "bin/shop.dart",
        "import '../app.dart' as app;
        void main() {
          final kept = List.generate(7, app.Local.new);
          assert(() { print(const String.fromEnvironment('MODE')); return true; }());
        }",
    );
    let ran = sandbox.watch("", &[&dart(), "run", "--enable-asserts", "-DMODE=x", "bin/shop.dart"]);
    assert_eq!((ran.ok().stdout.as_str(), planted(&sandbox)), ("x\n", [0, 7]));
    sandbox.watch("", &[&dart(), "run"]).ok();
    assert_eq!(planted(&sandbox), [0, 7]);
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_the_token_is_in_no_output_command_line_or_file() {
    let (sandbox, temporary) = (Sandbox::empty(), tempfile::tempdir().unwrap());
    sandbox.write(
        "app.dart",
        "import 'dart:developer'; import 'dart:io';
        void main() async {
          print((await Service.getInfo()).serverUri!.pathSegments.first);
          await stdin.drain();
        }",
    );
    let mut command = sandbox.record("--dump-on none", &[&dart(), "app.dart"]);
    let mut running = Running::start(command.env("TMPDIR", temporary.path()));
    let token = running.line();
    assert!(token.len() > 8);
    // The token comes on standard input, or grep would find its own command line.
    let search = "grep -rlsaF -D skip -f - \"$0\" out /proc/[0-9]*/cmdline";
    let mut grep = sandbox.command("sh");
    let mut grep = Running::start(grep.args(["-c", search]).arg(temporary.path()));
    grep.write(&token);
    assert_eq!(grep.finish().stdout, "");
    let ran = running.finish().ok();
    assert_eq!(ran.stdout, format!("{token}\n"));
    assert!(!ran.stderr.contains(&token));
}

#[test]
#[ignore = "needs Dart"]
fn real_dart_what_cannot_be_recorded_runs_and_is_told_what_would_work() {
    let sandbox = Sandbox::with_file("app.dart", "void main() => print('hello');");
    sandbox.output(sandbox.command(&dart()).args(["compile", "exe", "app.dart", "-o", "app"]));
    let ran = sandbox.watch("", &["./app"]);
    assert_eq!(ran.stdout, "hello\n");
    ran.says(0, "compiled Dart, which has no VM service");

    sandbox.write("bad.dart", "void main() { oops }");
    let ran = sandbox.watch("", &[&dart(), "bad.dart"]);
    ran.says(254, "bad.dart:1:15: Error");
    ran.says(254, "Dart ended before the program had started");
    sandbox.watch("", &[&dart(), "run", "--observe", "app.dart"]).says(2, "Leave out --observe");
}

#[test]
fn an_old_dart_is_named_and_runs_without_our_flags() {
    let sandbox = Sandbox::empty();
    let script = "#!/bin/sh\necho 'Dart SDK version: 2.18.2 (stable)' >&2\necho \"$@\"\n";
    sandbox.write("dart", script);
    fs::set_permissions(sandbox.path("dart"), Permissions::from_mode(0o755)).unwrap();
    let ran = sandbox.watch("", &["./dart", "app.dart"]);
    assert_eq!(ran.stdout, "app.dart\n");
    ran.says(0, "Dart 2.18.2 is too old. Use Dart 3 or later");
}
