//! `attach` and `dump` send nothing to a process that they could not reach.

use tenure_test_support::*;

const OTHER_IDS: [&str; 3] = ["--pid", "true", "another PID namespace"];
const PRIVATE_TMP: [&str; 3] = ["--mount", "mount -t tmpfs none /tmp", "another mount namespace"];

/// The program says `ready`, and waits for the end of its input.
fn assert_left_alone(sandbox: &Sandbox, program: &str, [namespace, setup, message]: [&str; 3]) {
    let mut unshare = sandbox.command("unshare");
    unshare.args(["--map-root-user", "--fork", namespace, "sh", "-c"]);
    let mut running = Running::start(unshare.arg(format!("{setup}; {program}")));
    assert_eq!(running.line(), "ready");
    let child = std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", running.id()));
    for command in ["attach", "dump"] {
        let mut tenure = sandbox.tenure(&format!("{command} {}", child.as_ref().unwrap()));
        Ran::of(tenure.env("TMPDIR", "/tmp"), "").says(2, message);
    }
    let ran = running.finish().ok();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("ready\n", ""));
}

#[test]
#[ignore = "needs the JDKs"]
fn real_jdk_in_other_namespaces_is_sent_nothing() {
    let main = r#"System.out.println("ready"); System.in.read();"#;
    let source =
        format!("class A {{ public static void main(String[] a) throws Exception {{ {main} }} }}");
    let (sandbox, java) = (Sandbox::empty(), tool("jdk17/bin/java"));
    // The sandbox may be in the folder that is hidden.
    let write = format!("cd $(mktemp -dp /tmp); echo '{source}' >A.java");
    let private = format!("{}; {write}", PRIVATE_TMP[1]);
    sandbox.write("A.java", &source);
    for case in [OTHER_IDS, [PRIVATE_TMP[0], &private, PRIVATE_TMP[2]]] {
        assert_left_alone(&sandbox, &format!("LC_ALL=C.UTF-8 exec {java} A.java"), case);
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_in_other_namespaces_is_sent_nothing() {
    let program =
        format!("exec {} -e 'console.log(`ready`); process.stdin.resume()'", newest_node());
    for case in [OTHER_IDS, PRIVATE_TMP, ["--net", "true", "another network namespace"]] {
        assert_left_alone(&Sandbox::empty(), &program, case);
    }
}
