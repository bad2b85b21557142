//! Tables and functions get the names that their author would use.

use tenure_test_support::*;

#[track_caller]
fn assert_survivors(sandbox: &Sandbox, expected: &[(&str, u64)]) {
    let found: Vec<_> = expected.iter().map(|&(name, _)| (name, sandbox.survivors(name))).collect();
    assert_eq!(found, expected, "{}", sandbox.run("histogram out --limit 0").stdout);
}

#[test]
fn a_metatable_is_named_by_its_name_field_or_by_where_it_is_kept() {
    let sandbox = Sandbox::with(
        "kept = {}
        local function keep(n, make) for _ = 1, n do kept[#kept + 1] = make() end end
        local Named = { __name = 'Declared' }
        keep(2, function() return setmetatable({}, Named) end)
        local Point = {}
        keep(3, function() return setmetatable({}, Point) end)
        Account = {}
        function Account:new() return setmetatable({}, self) end
        keep(4, function() return Account:new() end)
        keep(5, require('queue').new)
        local shapes = { Circle = {} }
        keep(6, function() return setmetatable({}, shapes.Circle) end)
        local Late = {}
        keep(7, function() return setmetatable({}, Late) end)
        Late.__name = 'Renamed'
        keep(1, io.tmpfile)",
    );
    sandbox.write(
        "queue.lua",
        "local M = {} function M.new() return setmetatable({}, M) end return M",
    );
    sandbox.run("record -o out --verify app.lua").ok();
    let expected = [("Declared", 2), ("Point", 3), ("Account", 4), ("queue", 5), ("Circle", 6)];
    assert_survivors(&sandbox, &expected);
    assert_survivors(&sandbox, &[("Renamed", 7), ("FILE*", 4)]);
    let report = sandbox.json("histogram --filter ^queue$");
    assert_eq!(report["classes"][0]["library"], "queue.lua");
}

#[test]
fn classes_from_one_factory_and_metatables_for_one_object_are_told_apart() {
    let sandbox = Sandbox::recorded(
        "local function class() local c = {} c.__index = c
          return setmetatable(c, { __call = function(cls) return setmetatable({}, cls) end }) end
        local function new(methods) return setmetatable({}, { __index = methods }) end
        local Cat, Dog, Bird, Fish = class(), class(), {}, {}
        kept = {}
        for i = 1, 100 do
          kept[i] = { Cat(), Dog(), Dog(), new(Bird), new(Fish), new(Fish), setmetatable({}, {}) }
        end
        for i = 1, 30 do _G['Kind' .. i] = class() kept[-i] = _G['Kind' .. i]() end",
    );
    assert_survivors(&sandbox, &[("Cat", 100), ("Dog", 200), ("Bird", 100), ("Fish", 200)]);
    assert_survivors(&sandbox, &[("object@app.lua:7", 100), ("Kind1", 1), ("Kind30", 1)]);
}

#[test]
fn a_factory_that_gave_one_name_many_times_can_give_another() {
    let sandbox = Sandbox::recorded(
        "local function class() return {} end
        local function new(c) return setmetatable({}, c) end
        kept = {}
        for i = 1, 20 do local Handler = class() kept[i] = new(Handler) end
        local Order, Player = class(), { __instanceDict = {} }
        kept.some = { new(Order), new(Order), new(Player.__instanceDict) }",
    );
    assert_survivors(&sandbox, &[("Handler", 20), ("Order", 2), ("Player", 1)]);
}

#[test]
fn plain_tables_and_functions_are_named_by_where_they_are_made_and_put() {
    let sandbox = Sandbox::recorded(
        "local cache = {}
        cache[1] = { id = 1, tags = {}, at = 2, more = 3, most = 4 }
        cache[2] = table.pack(1)
        function cache:flush()
        end
        local function helper() end
        cache[3] = function() end
        local mt = {}
        cache[4] = setmetatable({}, mt)
        cache[5] = setmetatable(setmetatable({}, mt), nil)",
    );
    let names = [
        "cache@app.lua:1",
        "{id, tags, at, …}@app.lua:2",
        "tags@app.lua:2",
        "table@app.lua:3",
        "function cache.flush@app.lua:4",
        "function helper@app.lua:6",
        "function@app.lua:7",
        "mt object@app.lua:8",
        "table@app.lua:10",
    ];
    assert_survivors(&sandbox, &names.map(|name| (name, 1)));
}

#[test]
fn a_site_keeps_its_name_after_its_chunk_has_been_collected() {
    let sandbox = Sandbox::recorded(
        "kept = {}
        for i = 1, 3 do
          local source = ('\\n'):rep(i) .. 'local function make() return {} end return (make())'
          kept[i] = load(source, '@made' .. i .. '.lua')()
          collectgarbage()
        end",
    );
    let report = sandbox.json("allocs --filter ^make$");
    let sites: Vec<_> =
        rows(&report["sites"]).map(|s| format!("{}:{}", s["file"], s["line"])).collect();
    assert_eq!(sites, [r#""made1.lua":2"#, r#""made2.lua":3"#, r#""made3.lua":4"#]);
}

#[test]
fn chunks_compiled_from_strings_cannot_make_sites_without_end() {
    let sandbox = Sandbox::with(
        "for i = 1, 9000 do
          load('return { ' .. i .. ' }')()
          load('return { field' .. i .. ' = 1 }', '=request ' .. i)()
          setmetatable({}, { __name = 'Class' .. i })
        end",
    );
    sandbox.run("record -o out app.lua").ok();
    let report = sandbox.json("lifetimes");
    assert!(rows(&report["sites"]).count() < 300 && rows(&report["classes"]).count() < 5600);
}

#[test]
fn a_shared_report_has_only_the_names_in_the_code_even_without_a_dump() {
    let sandbox = Sandbox::with(
        "local function class(name) return { __name = name } end
        local word = ('terces'):reverse()
        kept = { setmetatable({}, class('Session')), setmetatable({}, class('a literal')) }
        local late = class(dofile('names.lua'))
        collectgarbage()
        kept.late = setmetatable({}, late)
        kept.named = setmetatable({}, class(word))
        _G[word:upper()], _G[word] = {}, { [word] = string.gmatch('a', '.') }
        kept.global = setmetatable({}, _G[word:upper()])
        kept.match = _G[word][word]()
        local source = ('local function X() return { X = 1 } end return (X())'):gsub('X', word)
        for _, name in ipairs { source, '=' .. word, '@' .. word .. '.lua' } do
          kept[#kept + 1] = setmetatable({}, load(source, name)())
        end",
    );
    sandbox.write("names.lua", "return 'Collected'");
    sandbox.run("record -o out app.lua").ok();
    sandbox.run("record -o bare --dump-on none app.lua").ok();
    assert_survivors(&sandbox, &[("secret", 1), ("SECRET", 1)]);
    for source in ["out", "bare", "out/app-exit.heapsnapshot"] {
        let page = sandbox.run(&format!("report {source} --html -")).ok().stdout;
        let answers =
            page.split_once("id=\"answers\"").unwrap().1.split_once("</script>").unwrap().0;
        assert!(!answers.to_lowercase().contains("secret"), "{source}");
        for name in ["Session", "a literal", "Collected", "kept@app.lua:3"] {
            assert!(answers.contains(&format!("\"{name}\"")), "{name} in {source}");
        }
    }
}
