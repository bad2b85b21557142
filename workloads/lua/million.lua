-- Keeps a million objects, and then asks for a dump if it is given an argument.
local Item, kept = {}, {}
for i = 1, 333333 do
  kept[i] = setmetatable({ name = "item " .. i, tags = { i } }, Item)
end
if arg[1] then
  local start = os.clock()
  assert(require("tenure").dump())
  print(os.clock() - start)
end
