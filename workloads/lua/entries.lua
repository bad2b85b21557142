-- Fills tables of each kind, and writes what `pairs` gives of them. Usage: entries.lua LISTING
local kept = {}

local function filled(table)
  for n = 1, 100 do table["ключ" .. n] = n % 3 == 0 and n or "v" .. n end
  for n = 5, 100, 5 do table["ключ" .. n] = nil end
  return table
end

local all = {
  map = filled({}),
  weak = setmetatable(filled({}), { __mode = "kv" }),
  list = { "a", "b", nil, "d" },
  -- Keys that look like the labels of a dump's own edges.
  mixed = { "a", [-1] = "b", [2.5] = "c", [true] = "d", ["[true]"] = "e", key = "f", metatable = "g", ["7"] = "h" },
  long = { [("k"):rep(150) .. ("é"):rep(40)] = "v" },
  empty = {},
}
kept.note = "of an upvalue"
_G.shop = { all = all, open = function() return kept end, by_table = { [kept] = "of a table" } }

local function spell(value, is_key)
  return type(value) == "string" and '"' .. value .. '"' or is_key and tostring(value) or "?"
end

local listing = assert(io.open(arg[1], "w"))
for name, table in pairs(all) do
  listing:write("= ", name, "\n")
  for key, value in pairs(table) do listing:write(spell(key, true), "\t", spell(value), "\n") end
end
listing:close()
