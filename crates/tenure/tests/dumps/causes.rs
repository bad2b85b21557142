//! One cause is one finding, with the name and the hint that its author would look for.

use serde_json::Value;
use tenure_test_support::*;

/// The findings in a snapshot that is taken after `program`.
fn on_node(node: &str, program: &str) -> (Sandbox, Value) {
    let program = format!("{program}\nrequire('v8').writeHeapSnapshot('app.heapsnapshot');");
    let sandbox = Sandbox::with_file("app.cjs", program);
    Ran::of(sandbox.command(node).arg("app.cjs"), "").ok();
    let leaks = sandbox.json_of("leaks app.heapsnapshot")["leaks"].take();
    (sandbox, leaks)
}

/// The same for the last dump of one of the growth cases.
fn on_the_jvm(jdk: u32, class: &str, arguments: &[&str]) -> Value {
    let (sandbox, source) = (Sandbox::empty(), format!("workloads/growth/{class}.java"));
    sandbox.output(sandbox.tool("jdk17/bin/javac").args(["-d", ".", &in_repository(&source)]));
    let java = tool(&format!("jdk{jdk}/bin/java"));
    let command = [&[&*java, "-cp", ".", class], arguments].concat();
    sandbox.watch("--quiet --pause-budget 0 --dump-on exit", &command).ok();
    sandbox.json_of(&format!("leaks out/{class}-exit.hprof"))["leaks"].take()
}

/// The report on the last dump of a class `App`.
fn of_java_app(program: &str) -> Value {
    let sandbox = Sandbox::with_file("App.java", program);
    sandbox.output(sandbox.tool("jdk17/bin/javac").arg("App.java"));
    sandbox
        .watch("--quiet --pause-budget 0 --dump-on exit", &[&tool("jdk17/bin/java"), "App"])
        .ok();
    sandbox.json_of("leaks out/App-exit.hprof")
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_variable_of_a_block_is_named_or_else_known_to_be_one_of_a_few() {
    let block = |count: &str| {
        format!(
            "if (process.pid) {{
               const label = 'orders'; const audit = []; let count = {count}; const seen = new Set();
               globalThis.add = (id) => {{ count = count; seen.add(label); audit.push(Array(200).fill(id)); }};
             }}
             for (let id = 0; id < 3000; id++) add(id);"
        )
    };
    for node in nodes([18, 22, 24]) {
        let (sandbox, leaks) = on_node(&node, &block("'none'"));
        let cut = rows(&leaks[0]["steps"]).find(|step| step["cut"] == true).unwrap();
        assert_eq!((text(&leaks[0]["holder"]), text(&cut["edge"])), ("audit", "audit"));
        let shared = sandbox.run("check app.heapsnapshot --no-leaks").stdout;
        assert!(shared.contains("kept by audit"), "{shared}");

        // A small integer has no number, so those after it may be off by one.
        let (_, leaks) = on_node(&node, &block("7"));
        let choices = text(&leaks[0]["holder"]).trim_matches(['(', ')']);
        assert!(choices.split('|').any(|name| name == "audit"), "{choices}");
        assert!(choices.split('|').count() <= 2, "{choices}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_only_slices_of_the_buffer_pool_get_its_hint() {
    for node in nodes([18, 24, 26]) {
        for (buffer, hint) in [
            ("(Buffer.allocUnsafe(size), Buffer.allocUnsafe(size), Buffer.from('token'))", true),
            ("Buffer.alloc(Buffer.poolSize)", false),
        ] {
            let program = format!(
                "globalThis.tokens = []; const size = Buffer.poolSize / 2 - 8;
                 for (let id = 0; id < 1000; id++) tokens.push({buffer});"
            );
            let leak = &on_node(&node, &program).1[0];
            assert_eq!(leak["holder"], "tokens");
            assert_eq!(leak["suspect"] == "pooled_buffer", hint, "{leak}");
        }
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_listeners_of_a_signal_get_a_hint_of_their_own() {
    // In Node 20's snapshots a signal is only an `EventTarget`.
    for node in nodes([24, 26]) {
        let program = "globalThis.closing = new AbortController().signal;
            require('events').setMaxListeners(0, closing);
            for (let id = 0; id < 2000; id++) {
              const rows = Array(300).fill(id);
              closing.addEventListener('abort', () => rows.pop(), { once: true });
            }";
        let leak = &on_node(&node, program).1[0];
        assert!(text(&leak["holder"]).starts_with("closing"), "{leak}");
        assert!(text(&leak["explanation"]).contains("never aborted"), "{leak}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_path_through_process_begins_as_the_program_would_write_it() {
    for node in nodes([18, 24, 26]) {
        let program =
            "process.jobs = Array.from({ length: 2000 }, (_, id) => Array(300).fill(id));";
        let leak = &on_node(&node, program).1[0];
        assert_eq!(edges(leak)[1..3], ["process", "jobs"], "{leak}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_timers_are_named_and_cut_at_their_callback() {
    for node in nodes([18, 24, 26]) {
        let program = "class Socket { rows = Array(300).fill(1) }
            const open = (socket) => setInterval(function ping() { socket.rows.pop(); }, 1e6).unref();
            for (let id = 0; id < 2000; id++) open(new Socket());";
        let leak = &on_node(&node, program).1[0];
        let cut = rows(&leak["steps"]).find(|step| step["cut"] == true).unwrap();
        assert_eq!(leak["holder"], "the timer ping (app.cjs:2)");
        assert_eq!((text(&cut["edge"]), text(&leak["suspect"])), ("_onTimeout", "timers"));
    }
    // Here the callback holds nothing, and the data hang from the timer itself.
    let program = "class Socket { rows = Array(300).fill(1) }
        const open = (socket) => setInterval(function ping() {}, 1e6, socket).unref();
        for (let id = 0; id < 2000; id++) open(new Socket());";
    let leak = &on_node(&node(24), program).1[0];
    assert_eq!(
        (text(&leak["holder"]), text(&leak["class"])),
        ("the timer ping (app.cjs:2)", "Socket")
    );
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_name_reaches_past_a_librarys_insides_and_chained_entries_all_count() {
    let program =
        "class Entry { constructor(next) { this.next = next; this.rows = Array(300).fill(1); } }
        const prices = { cache: { data: { hash: { buckets: [] } } } };
        globalThis.add = () => prices.cache.data.hash.buckets.push(new Entry(new Entry(null)));
        for (let id = 0; id < 1000; id++) add();";
    let leak = &on_node(&node(24), program).1[0];
    assert_eq!(leak["holder"], "prices.cache.data.hash.buckets");
    assert_eq!((text(&leak["class"]), number(&leak["count"])), ("Entry", 2000));
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_threads_that_never_end_are_one_finding() {
    for jdk in jdks([17, 25]) {
        let leak = &on_the_jvm(jdk, "Threads", &[])[0];
        assert_eq!(leak["holder"], r#"running threads named "export-*""#);
        assert_eq!(leak["suspect"], "threads");
        assert_within(2, number(&leak["count"]), 1200);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_objects_that_wait_for_their_finalizers_are_a_finding() {
    for jdk in jdks([17, 25]) {
        let leak = &on_the_jvm(jdk, "Finalizers", &[])[0];
        assert_eq!(leak["holder"], "the finalizer queue");
        assert_eq!(
            (text(&leak["class"]), text(&leak["suspect"])),
            ("Finalizers$Receipt", "finalizers")
        );
    }
}

#[test]
#[ignore = "needs a JDK and H2"]
fn real_jdk_old_class_loaders_are_one_finding_with_the_thread_that_keeps_them() {
    for jdk in jdks([17, 25]) {
        let leaks = on_the_jvm(jdk, "Redeploy", &["thread"]);
        let loaders = Vec::from_iter(rows(&leaks).filter(|leak| leak["suspect"] == "class_loader"));
        assert_eq!(loaders, [&leaks[0]]);
        assert_eq!(leaks[0]["holder"], r#"the thread "metrics" through its contextClassLoader"#);
        assert_eq!(leaks[0]["count"], 7);
    }
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_weak_keys_soft_references_and_a_pool_that_no_field_names_are_explained() {
    let program = "import java.lang.ref.*; import java.util.*; import java.util.concurrent.*;
        public class App {
          record Meta(Object key, long[] rows) {}
          static final Map<Object, Meta> META = new WeakHashMap<>();
          static final List<SoftReference<long[]>> THUMBS = new ArrayList<>();
          static void schedule() {
            var pool = Executors.newScheduledThreadPool(1);
            for (int n = 0; n < 30000; n++) pool.schedule(() -> {}, 1, TimeUnit.DAYS).cancel(false);
          }
          public static void main(String[] arguments) {
            for (int n = 0; n < 2000; n++) {
              var key = new Object();
              META.put(key, new Meta(key, new long[200]));
              THUMBS.add(new SoftReference<>(new long[200]));
            }
            schedule();
            System.exit(0);
          }
        }";
    let report = of_java_app(program);
    for (holder, suspect) in [
        ("App.META", "weak_keys"),
        ("App.THUMBS", "soft_references"),
        ("ScheduledThreadPoolExecutor.workQueue", "timers"),
    ] {
        let is_it = |it: &Value| it["holder"] == holder && it["suspect"] == suspect;
        assert!(rows(&report["leaks"]).any(is_it), "{holder}: {report}");
    }
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_captured_variables_are_not_named_as_the_compiler_names_them() {
    let program = "import java.util.*;
        public class App {
          static Runnable lambda, inner;
          public static void main(String[] arguments) {
            var orders = new ArrayList<long[]>();
            var receipts = new ArrayDeque<int[]>();
            lambda = () -> orders.add(new long[200]);
            inner = new Runnable() { public void run() { receipts.add(new int[400]); } };
            new Thread(() -> { for (int n = 0; n < 2000; n++) { lambda.run(); inner.run(); } }).start();
          }
        }";
    let report = of_java_app(program);
    for holder in ["(a captured ArrayList)", "receipts"] {
        assert!(rows(&report["leaks"]).any(|it| it["holder"] == holder), "{holder}: {report}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_a_field_that_holds_a_proxy_keeps_its_name() {
    let program = "globalThis.app = { state: new Proxy({ orders: [] }, {}) };
        for (let id = 0; id < 3000; id++) app.state.orders.push({ id, lines: Array(200).fill(id) });";
    for node in nodes([18, 24]) {
        let (sandbox, leaks) = on_node(&node, program);
        assert_eq!(leaks[0]["holder"], "app.state.orders");
        let said = sandbox.run("leaks app.heapsnapshot").ok().stdout;
        assert!(said.contains("  .state "), "{said}");
    }
}

#[test]
#[ignore = "needs Node"]
fn real_node_two_dumps_tell_containers_that_multiply_from_those_that_fill() {
    let found = |steps: &str| {
        let program = format!(
            "class Row {{ cells = Array(20).fill(0.5); }}
             class Sheet {{ rows = []; }}
             globalThis.sheets = new Map();
             function grow(count, length) {{
               while (sheets.size < count) sheets.set(sheets.size, new Sheet());
               for (const {{ rows }} of sheets.values()) while (rows.length < length) rows.push(new Row());
             }}
             const [before, after] = {steps};
             grow(...before);
             require('v8').writeHeapSnapshot('early.heapsnapshot');
             grow(...after);"
        );
        let (sandbox, _) = on_node(&node(24), &program);
        let leak = sandbox.json_of("leaks early.heapsnapshot app.heapsnapshot")["leaks"][0].take();
        sandbox.write("known", text(&leak["fingerprint"]));
        sandbox.run("check early.heapsnapshot app.heapsnapshot --no-leaks --accept known").ok();
        format!("{} {} in {}", leak["count"], text(&leak["class"]), text(&leak["holder"]))
    };
    assert_eq!(found("[[12, 1000], [24, 1000]]"), "24 Sheet in sheets");
    assert_eq!(found("[[3, 4000], [6, 4000]]"), "6 Sheet in sheets");
    assert_eq!(found("[[2, 4000], [3, 4000]]"), "3 Sheet in sheets");
    assert_eq!(found("[[2, 4000], [3, 6000]]"), "18000 Row in sheets[*].rows");
    assert_eq!(found("[[4, 2000], [16, 2000]]"), "16 Sheet in sheets");
    assert_eq!(found("[[12, 1000], [14, 2000]]"), "28000 Row in sheets[*].rows");
}

#[test]
#[ignore = "needs Node"]
fn real_node_the_compiled_code_of_many_modules_is_no_finding() {
    let sandbox = Sandbox::empty();
    let mut main = "import v8 from 'node:v8'; globalThis.first = [];".to_owned();
    for at in 0..200 {
        let function =
            |n| format!("export function f{n}(x) {{ return [x.a{n}, {at}].map(String); }}");
        sandbox.write(&format!("m{at}.mjs"), String::from_iter((0..20).map(function)));
        main += &format!(
            "import * as m{at} from './m{at}.mjs';
             Object.values(m{at}).forEach((f) => f({{}})); first.push(m{at}.f0);"
        );
    }
    main += "globalThis.rows = Array.from({ length: 3000 }, () => Array(100).fill(0.5));
             v8.writeHeapSnapshot('app.heapsnapshot');";
    sandbox.write("app.mjs", main);
    Ran::of(sandbox.command(&node(24)).arg("app.mjs"), "").ok();
    let leaks = sandbox.json_of("leaks app.heapsnapshot")["leaks"].take();
    assert_eq!(leaks[0]["holder"], "rows", "{leaks}");
    assert!(rows(&leaks).all(|leak| leak["class"] != "(compiled code)"), "{leaks}");
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_old_class_loaders_stay_one_finding_beside_a_dump_in_which_their_tables_were_filling() {
    let program = r#"import java.lang.management.*; import java.net.*; import java.util.*;
        public class App {
          public static class Plugin implements java.util.function.IntConsumer {
            record Shelf(List<long[]> rows) {}
            static final List<Shelf> SHELVES = new ArrayList<>();
            public void accept(int rows) {
              for (int n = 0; n < 100; n++) SHELVES.add(new Shelf(new ArrayList<>()));
              for (int n = 0; n < rows; n++) SHELVES.get(n % 100).rows.add(new long[30]);
            }
          }
          static final List<ClassLoader> LOADERS = new ArrayList<>();
          static void load(int rows) throws Exception {
            var loader = new URLClassLoader(new URL[] {new java.io.File(".").toURI().toURL()}, null);
            // A loader keeps a lock for each name, which gives it a size of its own.
            for (int n = 0; n < 3000; n++) try { loader.loadClass("Missing" + n); } catch (ClassNotFoundException e) {}
            var plugin = loader.loadClass("App$Plugin").getConstructor().newInstance();
            ((java.util.function.IntConsumer) plugin).accept(rows);
            LOADERS.add(loader);
          }
          public static void main(String[] arguments) throws Exception {
            var vm = ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class);
            load(500);
            vm.dumpHeap("1.hprof", true);
            for (int n = 0; n < 5; n++) load(8000);
            vm.dumpHeap("2.hprof", true);
          }
        }"#;
    let sandbox = Sandbox::with_file("App.java", program);
    sandbox.output(sandbox.tool("jdk17/bin/javac").arg("App.java"));
    sandbox.output(sandbox.tool("jdk17/bin/java").arg("App"));
    let leaks = sandbox.json_of("leaks 1.hprof 2.hprof")["leaks"].take();
    assert_eq!(Vec::from_iter(rows(&leaks).map(|it| text(&it["holder"]))), ["App.LOADERS[*]"]);
}
