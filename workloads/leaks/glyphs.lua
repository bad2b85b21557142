-- Remembers the shape of each glyph in a table with weak keys, which are tables and so do leave.
local shapes = setmetatable({}, { __mode = "k" })

local function shape(glyph)
  shapes[glyph] = shapes[glyph] or { glyph.code, glyph.code * 2, glyph.code * 3 }
  return shapes[glyph]
end

local points = 0
for code = 1, 100000 do points = points + #shape({ code = code }) end
print(points)
