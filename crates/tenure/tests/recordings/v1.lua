-- The program behind v1.tenure: `tenure record --trace --dump-on none v1.lua`.
local Ticket = {}
Ticket.__index = Ticket
KEPT = {}
for number = 1, 300 do
  local ticket = setmetatable({ number }, Ticket)
  if number % 3 == 0 then KEPT[#KEPT + 1] = ticket end
  if number % 100 == 0 then collectgarbage() end
end
