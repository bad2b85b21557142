//! The pool from which Lua takes its small blocks.

use tenure_test_support::*;

const CHURN: &str = "math.randomseed(7)
    local kept, checked = {}, 0
    for step = 1, 100000 do
      local slot = math.random(3000)
      local old = kept[slot]
      if old then
        assert(old.text == old.letter:rep(old.length))
        for at, value in ipairs(old) do assert(value == at + old.length) end
        checked = checked + 1
      end
      local new = { letter = string.char(65 + step % 26), length = math.random(0, 600) }
      new.text = new.letter:rep(new.length)
      for at = 1, new.length % 40 do new[at] = at + new.length end
      kept[slot] = new
      if step % 25000 == 0 then kept = {} collectgarbage() end
    end
    print(checked, math.floor(collectgarbage('count')))";

#[test]
fn blocks_of_every_size_keep_their_contents_as_they_do_without_it() {
    let sandbox = Sandbox::with(CHURN);
    let unpooled = sandbox.run("record -q --dump-on none --memory-limit 1GB app.lua").ok();
    assert!(unpooled.stdout.starts_with("88"), "{unpooled:?}");
    assert_eq!(sandbox.run("record -q --dump-on none app.lua"), unpooled);
}

#[test]
#[cfg(target_os = "linux")]
fn empty_pages_go_back_to_the_system() {
    let sandbox = Sandbox::with(
        "local function resident()
          return tonumber(io.open('/proc/self/status'):read('a'):match('VmRSS:%s*(%d+)'))
        end
        local kept = {}
        for at = 1, 300000 do kept[at] = ('x'):rep(440) end
        local full = resident()
        kept = nil
        collectgarbage()
        print((full - resident()) // 1000)",
    );
    let ran = sandbox.run("record -q --dump-on none app.lua").ok();
    // The strings take 144 MB, of which the pool keeps 17.
    assert!(ran.stdout.trim().parse::<i64>().unwrap() > 80, "{ran:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn it_takes_nothing_from_a_limit_on_addresses() {
    let sandbox =
        Sandbox::with("print(io.open('/proc/self/status'):read('a'):match('VmSize:%s*(%d+)'))");
    let script = "ulimit -v 20000000; exec \"$0\" record -q app.lua";
    let ran = Ran::of(sandbox.command("sh").args(["-c", script, &binary()]), "").ok();
    assert!(ran.stdout.trim().parse::<u64>().unwrap() < 4_000_000, "{ran:?}");
}
