-- Weakness that changes after the fact, weak metatables, and iteration over weak tables.
math.randomseed(7)
local rnd, strong = math.random, {}
local modes = { "k", "v", "kv", false }
local shared = {}
local tables = { setmetatable({}, shared), setmetatable({}, shared), {} }
for step = 1, tonumber(arg[1]) or 3000 do
  local op, t, i = rnd(10), tables[rnd(3)], rnd(8)
  if op <= 2 then
    strong[i] = { {} }
  elseif op == 3 then
    t[strong[i] or {}] = strong[rnd(8)] or ("s"):rep(45) .. step
  elseif op == 4 then
    t[i], t["name" .. rnd(20)] = { {} }, strong[i]
  elseif op == 5 and rnd(10) == 1 then
    shared.__mode = modes[rnd(5)]
  elseif op == 6 and rnd(10) == 1 then
    local own = { [{}] = {}, {} }
    tables[3] = setmetatable(own, own)
    own.__mode = modes[rnd(3)]
  elseif op == 7 and rnd(5) == 1 then
    local key, value = next(t)
    if type(value) == "table" then value[1] = nil end
    if rnd(2) == 1 and type(key) == "table" then strong[i] = key end
  elseif op == 8 then
    local forgetful = setmetatable({ __index = { held = {} } }, { __mode = "v" })
    strong[i] = setmetatable({}, forgetful)
  elseif op == 9 and strong[i] then
    strong[rnd(8)] = strong[i].held
  end
end
