//! The README and the pages under `docs`: their commands run, their options exist, and their links lead somewhere.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use regex::Regex;
use rustix::process::Signal;
use tenure_test_support::*;

fn pages() -> Vec<(PathBuf, String)> {
    let folders =
        ["docs", "docs/guides"].map(|folder| fs::read_dir(in_repository(folder)).unwrap());
    let docs = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    paths.sort();
    paths.insert(0, in_repository("README.md").into());
    paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

pub fn matches(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].into()).collect()
}

#[test]
fn the_manual_has_every_option_and_its_tables_have_no_others() {
    let sandbox = Sandbox::empty();
    let commands = matches(r"(?m)^  ([a-z]+)  ", &sandbox.run("--help").ok().stdout);
    let help = |command: &String| sandbox.run(&format!("help {command}")).ok().stdout;
    let helps: String = commands.iter().map(help).collect();
    let offered = BTreeSet::from_iter(matches(r"(?m)^ +(?:-\w, )?(--[a-z-]+)", &helps));
    let manual: String = pages().into_iter().map(|(_, text)| text).collect();
    let named = BTreeSet::from_iter(matches("(--[a-z][a-z-]+)", &manual));
    let in_tables = BTreeSet::from_iter(matches(r"(?m)^\| `(--[a-z-]+)", &manual));
    assert!(offered.len() > 40 && in_tables.len() > 20);
    assert_eq!(Vec::from_iter(offered.difference(&named)), ["--output"]);
    assert_eq!(Vec::from_iter(in_tables.difference(&offered)), [""; 0]);
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let anchor = |heading: &String| {
        let kept = heading.to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (page, text) in pages() {
        for link in matches(r"\]\(([^):]+)\)", &text) {
            let (file, wanted) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let headings = || matches("(?m)^#+ (.*)", &fs::read_to_string(&target).unwrap());
            let is_there = || wanted.is_empty() || headings().iter().any(|h| anchor(h) == wanted);
            assert!(target.exists() && is_there(), "{link} in {page:?}");
        }
    }
}

/// The lines that can be typed as they stand, but for a process id. The others are synopses.
fn examples(page: &str) -> Vec<String> {
    // Maven and Jest are slow, and have tests of their own.
    let left_out = Regex::new(r"\[|SOURCE|DUMP|^tenure dump PID$|mvn|jest").unwrap();
    let mut lines = matches(r"(?m)^(?:    )?(tenure [^#\n]*[^#\s])", page);
    lines.retain(|line| !left_out.is_match(line));
    lines
}

/// With Tenure and the runtimes on its path.
pub fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let ours = libraries().parent().unwrap().display().to_string();
    let runtimes = ["node24/bin", "jdk17/bin", "dart/bin", "python314/bin"].map(tool).join(":");
    let mut shell = sandbox.command("sh");
    shell.env("PATH", format!("{ours}:{runtimes}:{}", std::env::var("PATH").unwrap()));
    shell.env("LC_ALL", "C.UTF-8").env("npm_config_update_notifier", "false");
    shell.env("HOME", sandbox.path("")).args(["-ec", script]);
    shell
}

/// A project with every file that the examples name.
struct Project(Sandbox);

impl Project {
    fn new() -> Self {
        let project = Self(Sandbox::with("local kept = {} for i = 1, 1000 do kept[i] = {} end"));
        let sandbox = &project.0;
        let dart = "class Session {} final kept = [Session()]; void main() => print(kept.length);";
        fs::create_dir(sandbox.path("bin")).unwrap();
        for (name, text) in [
            ("app.js", "setTimeout(() => {}, 1200);"),
            ("server.js", ""),
            ("upload.sh", "test -f \"$2\""),
            ("app.py", ""),
            ("shop.py", ""),
            ("package.json", r#"{"scripts": {"start": "node server.js", "soak": "node app.js"}}"#),
            (
                "App.java",
                "class App { public static void main(String[] args) { new Session(); } } class Session {}",
            ),
            ("app.dart", dart),
            ("bin/shop.dart", dart),
            ("pubspec.yaml", "name: shop\nenvironment: {sdk: ^3.0.0}"),
            ("known-leaks.txt", "bd4d6c04a9e0 listeners"),
        ] {
            sandbox.write(name, text);
        }
        let dumps = "javac App.java && jar cfe app.jar App App.class Session.class && dart pub get --offline
            for script in server.js app.jar app.dart; do tenure record -q -o dumps/$script $script; done
            for name in java_pid42 early late after main dumps/one; do ln dumps/*/*.hprof $name.hprof; done
            for name in 1 2 3; do ln dumps/*/*.dartheap $name.dartheap; done
            ln dumps/*/*.heapsnapshot app.heapsnapshot";
        project.start(dumps).finish().ok();
        project
    }

    fn start(&self, script: &str) -> Running {
        Running::start(&mut shell(&self.0, script))
    }

    fn run(&self, example: &str) {
        let mut watched = example.contains("PID").then(|| self.start("exec node -e '0' -i"));
        let pid = watched.as_ref().map_or(0, Running::id).to_string();
        if let Some(watched) = &mut watched {
            watched.line();
        }
        let mut running = self.start(&match example.contains("&&") {
            true => example.into(),
            false => format!("exec {}", example.replace("PID", &pid)),
        });
        if example.starts_with("tenure view") {
            assert!(running.line().starts_with("http://127.0.0.1:"));
            running.signal(Signal::TERM);
            return running.wait();
        }
        if watched.is_some() {
            let recording = format!("timeline tenure-out/process-{pid}");
            eventually("it is attached", || self.0.run(&recording).status == 0);
            running.interrupt();
        }
        let ran = running.finish();
        let may_fail = example.starts_with("tenure check") && ran.status == 1;
        let has_recorded = !ran.stderr.contains("nothing was recorded");
        assert!((ran.status == 0 || may_fail) && has_recorded, "{example}: {ran:?}");
    }
}

#[test]
#[ignore = "needs Node, a JDK, Dart, Python and Go"]
fn manual_examples_run() {
    let (project, mut count) = (Project::new(), 0);
    for (_, page) in pages() {
        let _ = fs::remove_dir_all(project.0.path("tenure-out"));
        for example in examples(&page) {
            project.run(&example);
            count += 1;
        }
    }
    assert!(count > 20);
}
