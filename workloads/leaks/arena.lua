-- Spawns monsters on a large map. Each subscribes to the clock, and none unsubscribes when it dies.
local map = {}
for cell = 1, 40000 do map[cell] = { height = cell % 7, items = { cell, cell + 1, cell + 2, cell + 3 } } end

local clock = { subscribers = {} }

local function spawn(number)
  local monster = { name = "monster " .. number, cell = map[number % #map + 1].height }
  table.insert(clock.subscribers, function() monster.cell = monster.cell + 1 end)
  for step = 1, 20 do monster.heading = { step, number } end
end

for number = 1, 10000 do spawn(number) end
print(#clock.subscribers)
