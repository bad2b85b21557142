//! Who is answered, and which files are shown.

use std::fs;

use tenure_test_support::*;

const ROUTES: [&str; 14] = [
    "sources",
    "report",
    "leaks",
    "histogram",
    "timeline",
    "allocs",
    "lifetimes",
    "top",
    "treemap",
    "inspect",
    "path",
    "strings",
    "diff",
    "lines",
];

#[test]
fn every_route_needs_the_token() {
    let sandbox = Sandbox::recorded("");
    let (served, other) = (sandbox.view("out"), sandbox.view("out"));
    assert!(served.host.starts_with("127.0.0.1:") && served.token.len() == 32);
    let (short, long) = (&served.token[..31], &format!("{}0", served.token));
    for route in ROUTES.map(|route| format!("api/{route}")).into_iter().chain([String::new()]) {
        assert!(!served.get(&route).body.contains("no such route"), "{route}");
        let wrong = ["", &other.token, short, long].map(|token| format!("/{token}/{route}"));
        for path in wrong.into_iter().chain([format!("/{route}")]) {
            let reply = served.send(&format!("GET {path} HTTP/1.1\r\nHost: {}", served.host));
            assert_eq!(reply.status, 403, "{path}");
            assert!(!(reply.head + &reply.body).contains(&served.token));
        }
    }
}

#[test]
fn another_host_or_origin_is_refused() {
    let sandbox = Sandbox::recorded("");
    let served = sandbox.view("out");
    let (host, port) = (&served.host, served.host.split_once(':').unwrap().1);
    let cases = [
        (format!("Host: {host}"), 200),
        (format!("host: localhost:{port}\r\nOrigin: http://localhost:{port}"), 200),
        (format!("Host: example.test:{port}"), 403),
        (format!("Host: localhost.example.test:{port}"), 403),
        ("Host: 127.0.0.1".into(), 403),
        ("Accept: */*".into(), 403),
        (format!("Host: {host}\r\nHost: example.test"), 403),
        (format!("Host: {host}\r\nOrigin: http://example.test"), 403),
        (format!("Host: {host}\r\nOrigin: http://127.0.0.1:1"), 403),
        (format!("Host: {host}\r\nOrigin: null"), 403),
    ];
    for (headers, status) in cases {
        for route in ["", "api/sources"] {
            let reply =
                served.send(&format!("GET /{}/{route} HTTP/1.1\r\n{headers}", served.token));
            assert_eq!(reply.status, status, "{headers}");
        }
    }
    let start = |line: String| served.send(&format!("{line}\r\nHost: {host}")).status;
    assert_eq!(start(format!("POST /{}/ HTTP/1.1", served.token)), 405);
    assert_eq!(start(format!("GET /{} HTTP/1.1", served.token)), 303);
    assert_eq!(start("not a request".into()), 400);
}

#[test]
fn the_policy_lets_only_the_pages_own_script_run() {
    let sandbox = Sandbox::recorded("");
    let served = sandbox.view("out");
    let nonce = || {
        let page = served.get("");
        let nonce = page.body.split_once("<script nonce=\"").unwrap().1[..32].to_owned();
        let policy =
            format!("Content-Security-Policy: default-src 'none'; script-src 'nonce-{nonce}';");
        for part in
            [&*policy, "connect-src 'self';", "frame-ancestors 'none'", "no-referrer", "no-store"]
        {
            assert!(page.head.contains(part), "{part} is not in {}", page.head);
        }
        nonce
    };
    assert_ne!(nonce(), nonce());
    for reply in [served.get("api/report"), served.get("missing")] {
        assert!(reply.head.contains("default-src 'none'") && reply.head.contains("nosniff"));
    }
}

#[test]
fn source_lines_come_only_from_named_files_under_the_root() {
    let sandbox = Sandbox::with(
        r#"for _, name in ipairs { "a.lua", "pkg/Deep.java", "twin.lua", "../app.lua", "link.lua",
                                "@shop/cart@1.2.0/add.js", "@shop/cart@1.1.0/add.js" } do
             load("\nreturn {}", "@" .. name)()
           end"#,
    );
    sandbox.run("record -o out app.lua").ok();
    fs::create_dir_all(sandbox.path("root/main/pkg")).unwrap();
    for file in ["main/pkg/Deep.java", "main/twin.lua", "main/pkg/twin.lua", "unnamed.lua"] {
        sandbox.write(&format!("root/{file}"), "one\ntwo\n");
    }
    fs::create_dir_all(sandbox.path("root/node_modules/@shop/cart")).unwrap();
    sandbox.write("root/node_modules/@shop/cart/package.json", r#"{"version": "1.2.0"}"#);
    sandbox.write("root/node_modules/@shop/cart/add.js", "one\ntwo\n");
    std::os::unix::fs::symlink(sandbox.path("app.lua"), sandbox.path("root/link.lua")).unwrap();

    let served = sandbox.view("out --source-root root");
    let wide: Vec<_> = "\u{feff}é\r\ntwo\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in
        ["é\ntwo".as_bytes(), "\u{feff}é\r\ntwo\r\n".as_bytes(), "é\rtwo\r".as_bytes(), &wide]
    {
        sandbox.write("root/a.lua", saved);
        assert_eq!(served.ask("lines?file=a.lua&line=2")["lines"], serde_json::json!(["é", "two"]));
    }
    assert_eq!(served.ask("lines?file=pkg/Deep.java&line=2")["path"], "main/pkg/Deep.java");
    let installed = served.ask("lines?file=@shop/cart@1.2.0/add.js&line=2");
    assert_eq!(installed["path"], "node_modules/@shop/cart/add.js");
    served.refuses("lines?file=@shop/cart@1.1.0/add.js&line=2", 404, "not under the source root");
    served.refuses("lines?file=a.lua&line=3", 404, "has no line 3");
    served.refuses("lines?file=twin.lua&line=2", 404, "several files");
    served.refuses("lines?file=unnamed.lua&line=2", 404, "does not name");
    served.refuses("lines?file=../app.lua&line=2", 404, "not under the source root");
    served.refuses("lines?file=link.lua&line=2", 404, "not under the source root");
    sandbox.view("out").refuses("lines?file=app.lua&line=2", 404, "--source-root");
}

#[test]
fn bad_input_is_named() {
    let sandbox = Sandbox::recorded("");
    sandbox.run("view missing").says(2, "cannot read missing");
    sandbox.run("view out app.lua").says(2, "cannot read app.lua");
    sandbox.run("view -").says(2, "not a pipe");
    sandbox.run("view out --source-root app.lua").says(2, "cannot read app.lua");
    let served = sandbox.view("out");
    let port = served.host.split_once(':').unwrap().1;
    sandbox.run(&format!("view out --port {port}")).says(2, "cannot listen on port");

    served.refuses("top?source=9", 404, "no source 9");
    served.refuses("top?source=1&id=@999999", 404, "none has the id");
    served.refuses("top?source=1&sort=age", 400, "unknown variant");
    served.refuses("top?source=1&limit=0", 400, "`limit` must be");
    served.refuses("inspect?source=1", 400, "needs `id`");
    served.refuses("histogram?source=1&filter=(", 400, "unclosed group");
    served.refuses("allocs?born=9-3", 400, "range of milliseconds");
    served.refuses("allocs?colour=red", 400, "unknown field");
    assert_eq!(
        served.ask(&format!("top?source=1&offset={}", usize::MAX))["objects"],
        serde_json::json!([])
    );
}
