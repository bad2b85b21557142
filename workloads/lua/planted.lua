-- Plants the lines of secrets.txt as values, keys, names and characters, and leaks sessions and
-- the entries under a secret key.
local secrets = {}
for line in io.lines("secrets.txt") do
  secrets[#secrets + 1] = line
end
local word, other = secrets[1], secrets[2]

-- The alphabet, and then the letters of the first secret.
local Spelt = {}
local spelt = setmetatable({ characters = {} }, Spelt)
for letter in ("abcdefghijklmnopqrstuvwxyz" .. word):gmatch(".") do
  table.insert(spelt.characters, letter)
end

local planted = { spelt }
for _, secret in ipairs(secrets) do
  local class, name = {}, "_" .. secret:gsub("%W", "_")
  _G[secret] = class
  local source = ("local function X() local X = { X = {} } return X end return X, X()"):gsub("X", name)
  planted[secret] = {
    { [secret] = secret },
    setmetatable({}, class),
    setmetatable({}, { __name = secret }),
    setmetatable({ [secret] = planted }, { __mode = "v" }),
    { load(source)() },
    { load(source, "=" .. secret)() },
    { load(source, "@" .. secret .. ".lua")() },
  }
end

local Session = {}
local registry, by_user = { sessions = {} }, { [other] = {} }
_G.registry, _G.by_user, _G.planted = registry, by_user, planted
for id = 1, 5000 do
  local token = secrets[id % #secrets + 1] .. "-" .. id
  registry.sessions[token] = setmetatable({ token = token, [word] = { 1, 2, 3, 4 } }, Session)
  by_user[other][id] = { [word] = {} }
end
