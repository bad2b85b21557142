//! `attach` and `dump` from outside a container, with real namespaces and users.

use std::fs;
use std::path::PathBuf;

use tenure_system::Process;
use tenure_test_support::*;

/// Under `tools`, and the command that runs its program.
const NODE: (&str, &str) = ("node24", "/opt/runtime/bin/node /app/carts.cjs");
const JVM: (&str, &str) = ("jdk17", "/opt/runtime/lib/jvm/bin/java Carts");

struct Container {
    sandbox: Sandbox,
    running: Running,
    process: Process,
}

impl Container {
    /// `variables` are for `workloads/container/run.sh`.
    fn start((runtime, command): (&str, &str), variables: &[(&str, &str)]) -> Self {
        let (sandbox, workload) =
            (Sandbox::empty(), |name| in_repository(&format!("workloads/container/{name}")));
        sandbox.write("carts.cjs", fs::read(workload("carts.cjs")).unwrap());
        if runtime == JVM.0 {
            sandbox.output(sandbox.tool("jdk17/bin/javac").args([
                "-d",
                ".",
                &workload("Carts.java"),
            ]));
        }
        let mut script = sandbox.command("sh");
        script.args([workload("run.sh"), tool(runtime)]).arg(sandbox.path(""));
        let mut running =
            Running::start(script.args(command.split(' ')).envs(variables.iter().copied()));
        assert_eq!(running.line(), "ready");
        let process = Process::with_id(running.id()).children().next().unwrap();
        assert_eq!((process.inner_id(), process.shares("ns/net")), (1, Some(false)));
        Self { sandbox, running, process }
    }

    fn fill(&mut self) {
        self.running.write("\n");
        assert_eq!(self.running.line(), "filled");
    }

    fn inside(&self, path: &str) -> PathBuf {
        self.process.file(&format!("root{path}"))
    }

    fn dump(&self) -> Ran {
        self.sandbox.run(&format!("dump {}", self.process.id()))
    }

    fn assert_leak(&self, dumps: &str) {
        let leak = &self.sandbox.json_of(&format!("leaks {dumps}"))["leaks"][0];
        assert!(
            text(&leak["holder"]).ends_with("carts") && text(&leak["class"]).ends_with("Cart"),
            "{leak}"
        );
    }

    /// It has no file, thread or port of ours, and has printed only its runtime's own notices.
    fn assert_left_alone(self, planted: &[&str]) {
        let is_the_jvms = |name: &String| name.starts_with("hsperfdata_") || name == ".java_pid1";
        let files = names_in(self.inside("/tmp")).into_iter().filter(|name| !is_the_jvms(name));
        assert_eq!(Vec::from_iter(files), planted);
        let tasks = || fs::read_dir(self.process.file("task")).unwrap().flatten();
        let name = |task: fs::DirEntry| fs::read_to_string(task.path().join("comm"));
        let is_ours =
            |name: String| name.to_lowercase().contains("tenure") || name == "WorkerThread\n";
        eventually("our threads end", || !tasks().flat_map(name).any(is_ours));
        let is_open =
            |table: &str| fs::read_to_string(self.process.file(table)).unwrap().contains(" 0A ");
        eventually("no port is open", || !is_open("net/tcp"));
        let ran = self.running.finish().ok();
        let notices = ["Debugger ", "For help, see"];
        assert!(
            ran.stderr.lines().all(|line| notices.iter().any(|it| line.starts_with(it))),
            "{ran:?}"
        );
        assert!(ran.stdout.lines().all(|line| ["ready", "filled"].contains(&line)), "{ran:?}");
    }
}

/// Without root, a container has only our own user.
fn users() -> impl Iterator<Item = (&'static str, &'static str)> {
    let is_root = Process::own().credentials().unwrap().user == 0;
    ["", "4321"].into_iter().take(1 + usize::from(is_root)).map(|user| ("AS_USER", user))
}

#[test]
#[ignore = "needs Node, a JDK and namespaces"]
fn containers_a_leak_is_named_from_outside_with_its_site() {
    for (runtime, user) in users().flat_map(|user| [(NODE, user), (JVM, user)]) {
        let mut container = Container::start(runtime, &[user]);
        let id = container.process.id().to_string();
        let list = container.sandbox.run("attach").ok().stdout;
        let row = list.lines().find(|row| row.split_whitespace().next() == Some(&id)).unwrap();
        assert!(row.contains("container") && row.to_lowercase().contains("carts"), "{list}");

        let words = format!("attach {id} -q -o out --dump-on start,exit");
        let mut tenure = Running::start(&mut container.sandbox.tenure(&words));
        let out = container.sandbox.path("out");
        let dump = |event: &str| names_in(&out).into_iter().find(|name| name.contains(event));
        eventually("the first dump is whole", || out.exists() && dump("-start.").is_some());
        container.fill();
        tenure.interrupt();
        tenure.wait();
        assert_eq!(tenure.finish().ok().stderr, "");

        container.assert_leak(&format!(
            "out/{} out/{}",
            dump("-start.").unwrap(),
            dump("-exit.").unwrap()
        ));
        let report = container.sandbox.json("report");
        assert_eq!(report["recording"]["watching"]["process"].to_string(), id);
        assert_eq!(rows(&report["unmeasured"]).count(), 0, "{report}");
        let sites = container.sandbox.run("allocs out").ok().stdout;
        assert!(sites.contains(" carts.cjs:") || sites.contains(" Carts.java:"), "{sites}");
        container.assert_left_alone(&[]);
    }
}

#[test]
#[ignore = "needs Node, a JDK and namespaces"]
fn containers_that_cannot_load_our_code_still_give_dumps() {
    let user = users().last().unwrap();
    for (runtime, options, notice) in [
        (NODE, "noexec", ""),
        (JVM, "noexec", "mounted noexec"),
        (NODE, "ro", "no temporary folder"),
    ] {
        let mut container = Container::start(runtime, &[user, ("TMP_OPTIONS", options)]);
        let before = container.dump().ok();
        before.says(0, notice);
        container.fill();
        container.assert_leak(&(before.stdout + &container.dump().ok().stdout));
        container.assert_left_alone(&[]);
    }
    let container = Container::start(JVM, &[user, ("TMP_OPTIONS", "ro")]);
    container.dump().says(2, "it needs a /tmp that can be written");
    container.assert_left_alone(&[]);
}

#[test]
#[ignore = "needs Node, a JDK and namespaces"]
fn containers_links_in_their_files_lead_to_none_of_ours() {
    for user in users() {
        let outside = tempfile::tempdir().unwrap();
        let place = outside.path().display();
        let plant = format!("ln -s {place}/a /tmp/.attach_pid1");
        let container = Container::start(JVM, &[user, ("SETUP", &plant)]);
        container.dump().says(2, "cannot write in /tmp");
        container.assert_left_alone(&[".attach_pid1"]);

        // Its folders are swapped for links while we are in them.
        let container = Container::start(NODE, &[user]);
        fs::write(outside.path().join("declined-1-node-0"), "/ours\nour secret").unwrap();
        let words = format!("attach {} -o out --dump-on exit --stable-ids", container.process.id());
        let tenure = Running::start(&mut container.sandbox.tenure(&words));
        eventually("it is recorded", || container.sandbox.path("out/carts.tenure").exists());
        let ours = container.inside("/tmp").join(&names_in(container.inside("/tmp"))[0]);
        fs::remove_dir_all(ours.join("sockets")).unwrap();
        std::os::unix::fs::symlink(outside.path(), ours.join("sockets")).unwrap();
        tenure.interrupt();
        let ran = tenure.finish();
        assert!(
            ran.stderr.contains("dump was skipped") && !ran.stderr.contains("secret"),
            "{ran:?}"
        );
        assert_eq!(names_in(outside.path()), ["declined-1-node-0"]);
        container.assert_left_alone(&[]);
    }
}
