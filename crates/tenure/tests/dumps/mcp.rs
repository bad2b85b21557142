//! `mcp`: its answers, and what its client cannot reach.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use tenure_test_support::*;

struct Client(Running);

impl Client {
    fn start(sandbox: &Sandbox, words: &str) -> Self {
        let mut client = Self(Running::start(&mut sandbox.tenure(&format!("mcp {words}"))));
        let about = json!({"name": "test", "version": "1"});
        client.ask(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}),
        );
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.0.write(&format!("{message}\n"));
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": 1, "method": method, "params": params}));
        serde_json::from_str::<Value>(&self.0.line()).unwrap()["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let answer = text(&result["content"][0]["text"]);
        if result["isError"] == true {
            Err(answer.into())
        } else {
            Ok(serde_json::from_str(answer).unwrap())
        }
    }

    #[track_caller]
    fn refuses(&mut self, tool: &str, arguments: Value, why: &str) {
        let error = self.call(tool, arguments).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
}

/// For the tests that plant secrets: every tool, every text in every table, and the objects that have
/// or are next to a name or value that is withheld. `part` begins a secret, to invite corrections.
pub fn all_that_tools_say(sandbox: &Sandbox, source: &str, option: &str, part: &str) -> String {
    let (mut client, mut said) =
        (Client::start(sandbox, &format!("{source} {option}")), String::new());
    let mut call = |tool: &str, arguments: Value| {
        let answer = client.call(tool, arguments);
        said += &answer.as_ref().map_or_else(String::clone, Value::to_string);
        answer
    };
    call("histogram", json!({"retained": true, "sort": "name", "limit": 200})).unwrap();
    // The rest would only show again, at a cost, that the search finds a secret where there is one.
    if !option.is_empty() {
        call("query", json!({"sql": "SELECT text FROM strings WHERE text LIKE '%.example'"}))
            .unwrap();
        return said;
    }
    for tool in [
        "report",
        "leaks",
        "allocs",
        "timeline",
        "lifetimes",
        "cycles",
        "top",
        "strings",
        "threads",
        "runtime",
    ] {
        let _ = call(tool, json!({"limit": 30}));
    }
    for mut arguments in
        [json!({"live": true}), json!({"filter": part}), json!({"by": "package"}), json!({})]
    {
        arguments["limit"] = 200.into();
        call("histogram", arguments).unwrap();
    }
    assert_eq!(call("top", json!({"filter": part})).unwrap()["objects"], json!([]));
    call("path", json!({"class": part})).unwrap_err();
    call("diff", json!({"new": source})).unwrap();

    let texts = [
        "class FROM objects WHERE retained",
        "name FROM edges",
        "library FROM classes WHERE retained",
        "text FROM strings",
        "key_text FROM entries",
        "value_text FROM entries",
        "name || ' ' || value FROM fields WHERE value GLOB '*[^0-9]*'",
        "name FROM threads",
        "text(id) FROM objects",
        "holder(id) FROM objects",
    ];
    for query in texts {
        // An answer is short, so SQL looks for the secrets' shapes, where the test would.
        let (column, rest) = query.split_once(" FROM ").unwrap();
        let sql = format!(
            "SELECT group_concat(t, ' ') FROM (SELECT t, row_number() OVER () AS n FROM (SELECT DISTINCT \
            substr({column}, 1, 90) AS t FROM {rest}) WHERE t REGEXP '[a-z]{{9}}|[A-Z]{{10}}|@|sk_') GROUP BY n / 10"
        );
        for offset in (0..).step_by(100) {
            if call("query", json!({"sql": sql, "limit": 100, "offset": offset})).unwrap()["more"]
                == false
            {
                break;
            }
        }
    }
    let sql = "SELECT min(source), max(target), path(max(target)) FROM edges JOIN objects ON id = target
        WHERE name LIKE 'key#%' OR class LIKE '%#%' OR class LIKE '%Session' OR class IN ('java.lang.String', 'char[]')
        GROUP BY class ORDER BY count(*) DESC";
    let near = call("query", json!({"sql": sql, "limit": 12})).unwrap();
    assert_ne!(near["rows"], json!([]));
    for id in rows(&near["rows"]).flat_map(|row| [&row[0], &row[1]]).filter(|id| **id != 0) {
        call("inspect", json!({"id": id, "limit": 40})).unwrap();
        call("path", json!({"id": id})).unwrap();
        call("top", json!({"under": id, "children": true})).unwrap();
    }
    let sql =
        "SELECT min(collection) FROM entries GROUP BY class(collection) ORDER BY count(*) DESC";
    for row in rows(&call("query", json!({"sql": sql})).unwrap()["rows"]) {
        call("inspect", json!({"id": row[0]})).unwrap();
    }
    said
}

/// On the dump that `ThreadStates.java` leaves when it runs out of memory.
pub fn check_a_jvms_own_strings_are_withheld(sandbox: &Sandbox, dump: &str) {
    let [served, allowed] = ["", "--include-data"].map(|option| {
        let mut client = Client::start(sandbox, &format!("{dump} {option}"));
        let calls = [
            ("threads", json!({})),
            ("runtime", json!({"limit": 200})),
            ("histogram", json!({"by": "loader"})),
            ("report", json!({})),
        ];
        calls.map(|(tool, arguments)| client.call(tool, arguments).unwrap().to_string()).concat()
    });
    for value in ["of ada", "since=0", "é=1", "shop.mode", "plugin1"] {
        assert!(allowed.contains(value) && !served.contains(value), "{value}");
    }
    assert!(served.contains("ThreadStates.export") && served.contains("ThreadStates$Plugin"));
}

#[test]
#[ignore = "needs Node and the MCP client; scripts/test runs it"]
fn real_mcp_client_goes_from_a_finding_to_its_object() {
    let sandbox = Sandbox::leaky("--dump-format hprof");
    let mut node = sandbox.tool("node24/bin/node");
    let printed =
        sandbox.output(node.args([&in_repository("oracles/mcp/client.mjs"), &binary(), "out"]));
    let seen: Value = serde_json::from_str(&printed).unwrap();
    assert!(rows(&seen["tools"]).all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let (leak, expected) = (&seen["leaks"]["leaks"][0], &sandbox.json("leaks")["leaks"][0]);
    assert_eq!(
        [&leak["holder"], &leak["fingerprint"]],
        [&json!("sessions"), &expected["fingerprint"]]
    );
    let id = &rows(&leak["steps"]).last().unwrap()["id"];
    assert_eq!([&seen["inspect"]["id"], &seen["path"]["object"]["id"]], [id, id]);
    assert_eq!([&seen["inspect"]["class"], &seen["query"]["rows"][0][1]], ["Session"; 2]);
    assert!(!printed.contains("hunter2"));
}

#[test]
fn a_tool_answers_as_its_command_does_and_follows_a_new_recording() {
    let sandbox = Sandbox::leaky("--dump-on start,exit");
    let mut client = Client::start(&sandbox, "--include-data");
    let (start, exit) = ("out/app-start.heapsnapshot", "out/app-exit.heapsnapshot");
    for (tool, arguments, words) in [
        (
            "top",
            json!({"source": exit, "class": "Session", "offset": 2, "reverse": true}),
            format!("{exit} --class Session --offset 2 --reverse"),
        ),
        (
            "allocs",
            json!({"source": "out", "sort": "count", "bottom_up": false}),
            "out --sort count".into(),
        ),
        ("diff", json!({"source": start, "new": exit}), format!("{start} {exit}")),
        (
            "strings",
            json!({"source": exit, "filter": "hunter2"}),
            format!("{exit} --filter hunter2"),
        ),
    ] {
        let printed = sandbox.run(&format!("{tool} {words} --json --limit 10")).ok().stdout;
        assert_eq!(client.call(tool, arguments), Ok(serde_json::from_str(&printed).unwrap()));
    }
    client.refuses("top", json!({"source": exit, "limit": 0}), "from 1 to 200");
    client.refuses("top", json!({"source": exit, "sort": "age"}), "invalid value 'age'");
    client.refuses("report", json!({"source": exit, "html": "page"}), "does not take `html`");
    client.refuses("inspect", json!({"source": exit, "id": "--help"}), "--help is not an id");

    let count =
        json!({"source": exit, "sql": "SELECT count(*) FROM objects WHERE class = 'Session'"});
    assert_eq!(client.call("query", count.clone()).unwrap()["rows"], json!([[3000]]));
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox.write("app.lua", LEAKY.replace("12000", "400"));
    sandbox.run("record -o out app.lua").ok();
    assert_eq!(client.call("query", count).unwrap()["rows"], json!([[100]]));
}

#[test]
fn the_client_reaches_only_what_was_given_and_no_strings() {
    let sandbox = Sandbox::leaky("");
    let dump = "out/app-exit.heapsnapshot";
    std::fs::create_dir_all(sandbox.path("given/inner")).unwrap();
    std::fs::copy(sandbox.path(dump), sandbox.path("given/a.heapsnapshot")).unwrap();
    symlink(sandbox.path(dump), sandbox.path("given/inner/link.heapsnapshot")).unwrap();
    let mut client = Client::start(&sandbox, "given");
    let listed = client.call("sources", json!({})).unwrap();
    assert_eq!(
        Vec::from_iter(rows(&listed["sources"]).map(|it| &it["source"])),
        ["given/a.heapsnapshot"]
    );
    for source in
        [dump, "given/../out", "given/inner/link.heapsnapshot", "given/inner", "none", "-"]
    {
        client.refuses("top", json!({"source": source}), "not among the sources");
        client.refuses("top", json!({"old": source}), "not among the sources");
        client.refuses("leaks", json!({"source": "a.heapsnapshot", "later": [source]}), "");
    }

    let sql = "SELECT DISTINCT field(id, 'secret'), length(text(ref(id, 'secret'))) FROM objects WHERE class = 'Session'";
    assert_eq!(
        client.call("query", json!({"sql": sql})).unwrap()["rows"],
        json!([["(withheld)", 10]])
    );
    let entry = &client.call("inspect", json!({"id": "sessions"})).unwrap()["entries"][0];
    assert_eq!(text(&entry["value"]), format!("Session {}", text(&entry["value_object"]["id"])));
    client.refuses("inspect", json!({"id": "sessions", "save": "-"}), "does not take `save`");
    client.refuses("strings", json!({}), "--include-data");
    client.refuses(
        "inspect",
        json!({"id": "sessions", "filter": "hunter"}),
        "does not take `filter`",
    );
    client.refuses("inspect", json!({"id": "sessions[1]"}), "keys are withheld");
}

#[test]
#[cfg(target_os = "linux")]
fn a_query_ends_when_its_client_cancels_it() {
    const ENDLESS: &str =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n";
    let sandbox = Sandbox::recorded("");
    let mut client = Client::start(&sandbox, "out");
    let tasks = format!("/proc/{}/task", client.0.id());
    let is_busy = || {
        let status =
            |task| std::fs::read_to_string(format!("{tasks}/{task}/status")).unwrap_or_default();
        names_in(&tasks).into_iter().any(|task| status(task).contains("R (running)"))
    };
    let call = json!({"name": "query", "arguments": {"sql": ENDLESS}});
    client.send(json!({"id": 7, "method": "tools/call", "params": call}));
    client.call("sources", json!({})).unwrap();
    eventually("the query runs", is_busy);
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": 7}}));
    eventually("the query has stopped", || !is_busy());
}

#[test]
#[ignore = "needs a JDK"]
fn real_jdk_a_boxed_number_is_withheld_since_it_may_be_a_key() {
    let sandbox = Sandbox::empty();
    sandbox.output(&mut sandbox.java(17, "Store s.hprof 50"));
    let boxed = "object('Store.LIMITS.boxed')";
    for call in [
        ("query", json!({"sql": format!("SELECT text({boxed})")})),
        ("query", json!({"sql": format!("SELECT field({boxed}, 'value')")})),
        ("query", json!({"sql": format!("SELECT value FROM fields WHERE object = {boxed}")})),
        ("query", json!({"sql": "SELECT field(object('Store.LIMITS'), 'boxed')"})),
        ("inspect", json!({"id": "Store.LIMITS.boxed"})),
    ] {
        let shows = ["", "--include-data"].map(|option| {
            let mut client = Client::start(&sandbox, &format!("s.hprof {option}"));
            let answer = client.call(call.0, call.1.clone()).unwrap().to_string();
            answer.split(|c: char| !c.is_alphanumeric()).any(|word| word == "70000")
        });
        assert_eq!(shows, [false, true], "{call:?}");
    }
}
