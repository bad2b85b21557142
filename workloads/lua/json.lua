-- Encodes and decodes a nested document with dkjson.
local json, doc, bytes = require("dkjson"), {}, 0
for i = 1, tonumber(arg[1]) or 2000 do
  doc[i] = { id = i, name = "user" .. i, tags = { "a", "b" .. i % 7 }, at = { x = i / 3, y = -i } }
end
for _ = 1, tonumber(arg[2]) or 15 do local text = json.encode(doc); bytes = bytes + #text; doc = json.decode(text) end
print(bytes)
