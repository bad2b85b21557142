//! Debian's Maven, which has its plugins in a repository of its own and needs no network.

use std::fs;

use tenure_test_support::*;

const REPOSITORY: &str = "/usr/share/maven-repo";
const PROJECT: &str = "<project><modelVersion>4.0.0</modelVersion>
    <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
    <dependencies><dependency>
      <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version>
    </dependency></dependencies></project>";
const TEST: &str = "public class ShopTest {
    static final java.util.List<Object> KEPT = new java.util.ArrayList<>();
    @org.junit.Test public void leaks() {
        for (int i = 0; i < 30000; i++) KEPT.add(Leak.open());
        for (int i = 0; i < 30000; i++) KEPT.add(org.junit.runner.Description.createSuiteDescription(\"s\"));
    }
}";

/// The goal, in the newest version of its plugin.
fn goal(group: &str, plugin: &str, goal: &str) -> String {
    let folder = format!("{REPOSITORY}/{}/{plugin}", group.replace('.', "/"));
    let versions = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    format!("{group}:{plugin}:{}:{goal}", versions.max().unwrap().display())
}

#[test]
#[ignore = "needs the JDKs and Maven"]
fn real_jdk_under_maven_records_the_program_and_not_maven() {
    let sandbox = Sandbox::with_file("pom.xml", PROJECT);
    sandbox.write("ShopTest.java", TEST);
    let path = "target/classes:/usr/share/java/junit4.jar";
    fs::create_dir_all(sandbox.path("target/classes")).unwrap();
    for class in ["Leak.class", "Leak$Session.class"] {
        fs::copy(format!("{}/{class}", classes(17)), sandbox.path("target/classes").join(class))
            .unwrap();
    }
    let words = ["-d", "target/test-classes", "-cp", path, "ShopTest.java"];
    sandbox.output(sandbox.tool("jdk17/bin/javac").env("LC_ALL", "C.UTF-8").args(words));
    let maven = |words: &[&str]| {
        let repository = format!("-Dmaven.repo.local={REPOSITORY}");
        let mut command = sandbox.record("", &[&["mvn", "-B", "-o", &repository], words].concat());
        command.env("JAVA_HOME", tool("jdk17/lib/jvm")).env("LC_ALL", "C.UTF-8");
        Running::start(command.env("MAVEN_OPTS", QUICK_JIT)).finish().ok()
    };

    let ran = maven(&[&goal("org.apache.maven.plugins", "maven-surefire-plugin", "test")]);
    assert!(ran.stdout.contains("Tests run: 1, Failures: 0"), "{ran:?}");
    assert_eq!(sandbox.files(), ["surefire-exit.hprof", "surefire.tenure"]);
    assert_eq!(sandbox.survivors("Leak$Session"), 30_000);
    let allocs = sandbox.json("allocs");
    let mut files = rows(&allocs["sites"]).filter_map(|site| site["file"].as_str());
    assert!(files.any(|file| file.starts_with("junit") && file.ends_with(".jar/Description.java")));

    let exec = goal("org.codehaus.mojo", "exec-maven-plugin", "java");
    maven(&[&exec, "-Dexec.mainClass=Leak", "-Dexec.args=4000 return"]);
    assert_eq!(sandbox.files(), ["mvn-exit.hprof", "mvn.tenure"]);
    assert_eq!(sandbox.survivors("Leak$Session"), 4000);

    maven(&["validate"]).says(0, "Maven started no program");
}
