-- Strings that come back: found in the intern table, or left as the key of an emptied entry.
math.randomseed(8)
local rnd, set, keep = math.random, {}, {}
for _ = 1, tonumber(arg[1]) or 4000 do
  local op, n = rnd(6), rnd(12)
  if op == 1 then
    set[("long key "):rep(6) .. n] = true
  elseif op == 2 then
    set[("long key "):rep(6) .. n] = nil
  elseif op == 3 then
    keep[rnd(4)] = { "short" .. n }
  elseif op == 4 then
    keep[rnd(4)] = #("short" .. n)
  elseif op == 5 then
    keep.chunk = load(rnd(2) == 1 and "return 'short" .. n .. "'" or "local function f() return {")
  else
    set["short" .. n] = rnd(2) == 1 or nil
  end
end
