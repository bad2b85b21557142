-- Edits a line again and again. Each state points to the one before, for an undo without limit.
local editor = {}

local function edit(text)
  editor.undo = { text = text, before = editor.undo }
end

for number = 1, 50000 do edit(("word "):rep(20) .. number) end
print(#editor.undo.text)
