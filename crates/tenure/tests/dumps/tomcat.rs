//! From the dump of a server that ran out of memory to the request that did it.

use std::fs;
use std::io::Write;
use std::net::TcpStream;

use tenure_test_support::*;

const TOMCAT: &str = "/usr/share/tomcat10";
const WEBAPP: &str = "webapps/shop/WEB-INF";

fn deploy_shop() -> Sandbox {
    let (sandbox, source) = (Sandbox::empty(), in_repository("workloads/tomcat"));
    let copy = |from: String, to: String| {
        fs::create_dir_all(sandbox.path(&to).parent().unwrap()).unwrap();
        fs::copy(from, sandbox.path(to)).unwrap();
    };
    copy(format!("{source}/server.xml"), "conf/server.xml".into());
    copy(format!("{source}/web.xml"), format!("{WEBAPP}/web.xml"));
    copy("/usr/share/java/h2.jar".into(), format!("{WEBAPP}/lib/h2.jar"));
    let mut javac = sandbox.tool("jdk17/bin/javac");
    javac.args(["-cp", "/usr/share/java/tomcat10-servlet-api.jar", "-d"]);
    sandbox.output(javac.args([format!("{WEBAPP}/classes"), format!("{source}/ShopServlet.java")]));
    sandbox
}

fn export_until_out_of_memory(sandbox: &Sandbox) {
    let options = "-Dport=0 -Xmx64m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Duser.language=en \
        -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=oom.hprof";
    let mut catalina = sandbox.command("sh");
    catalina.args(["-c", &format!("exec {TOMCAT}/bin/catalina.sh run 2>&1")]);
    catalina.env("JAVA_HOME", tool("jdk17")).env("CATALINA_OPTS", options);
    let mut server = Running::start(catalina.env("CATALINA_BASE", ".").env("LC_ALL", "C.UTF-8"));
    let started = regex::Regex::new(r"Starting ProtocolHandler .*-(\d+)").unwrap();
    let port = loop {
        if let Some(found) = started.captures(&server.line()) {
            break found[1].to_owned();
        }
    };
    let mut client = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    client.write_all(b"GET /shop/export?since=0 HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    while !server.line().contains("Heap dump file created") {}
}

#[test]
#[ignore = "needs a JDK and Tomcat; scripts/test runs it"]
fn real_jdk_three_commands_give_the_thread_stack_sql_and_url_of_a_request_to_tomcat() {
    let sandbox = deploy_shop();
    export_until_out_of_memory(&sandbox);

    let report = sandbox.run("report oom.hprof").ok().stdout;
    let first = report.lines().next().unwrap();
    assert!(
        first.starts_with("The thread \"http-nio-") && first.contains("ran out of"),
        "{report}"
    );
    assert!(report.contains("  at ShopServlet.export(ShopServlet.java:"), "{report}");

    // Its loaders are on the way to much, and none of them is stale.
    let leaks = sandbox.run("leaks oom.hprof --limit 0 --json").stdout;
    assert!(leaks.contains("\"holder\"") && !leaks.contains("class_loader"), "{leaks}");

    let thread = sandbox.run("threads oom.hprof --limit 1").ok().stdout;
    assert!(thread.contains("system_range(1, 50000000) where x > 0\""), "{thread}");
    let processor = regex::Regex::new(r"(0x\w+) org.apache.coyote.http11.Http11Processor").unwrap();
    let id = &processor.captures(&thread).unwrap()[1];

    let request =
        sandbox.run(&format!("inspect oom.hprof {id}.inputBuffer.byteBuffer")).ok().stdout;
    assert!(request.contains("GET /shop/export?since=0 HTTP/1.1"), "{request}");
}
