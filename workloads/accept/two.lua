-- lua two.lua list|map SECOND: the same as two.cjs.
local collection, second = ...
local Known, Fresh = {}, {}
local function new(class) return setmetatable({ 1, 2, 3, 4, 5, 6, 7, 8 }, class) end

local steady, known, fresh, serial = {}, {}, {}, 0
for at = 1, 2000 do steady[at] = setmetatable({ 1, 2, 3, 4, 5, 6, 7, 8 }, Known) end

local function keep(object)
  serial = serial + 1
  known[collection == "map" and "key-of-entry-" .. serial or serial] = object
end

for _ = 1, 300 do
  for _ = 1, 100 do keep(new(Known)) end
  for _ = 1, second == "none" and 0 or 8 do
    if second == "entry" then
      keep(new(Fresh))
    else
      fresh[#fresh + 1] = new(second == "same" and Known or Fresh)
    end
  end
end
assert(#steady > 0 and next(known))
