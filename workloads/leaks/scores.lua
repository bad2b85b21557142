-- Keeps the latest games in a ring, which is full after three fifths of the run.
local latest = {}

for number = 1, 50000 do
  latest[number % 30000 + 1] = { player = "player " .. number, rounds = { number, number + 1 } }
end
print(#latest)
