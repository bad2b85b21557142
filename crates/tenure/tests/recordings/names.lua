-- Recorded by the first release, which named things after data, into names.heapsnapshot.gz and names.hprof.gz.
local secret = ("2retnuh"):reverse()
local Session, class = {}, {}
local registry = { sessions = { [secret] = setmetatable({}, Session) } }
local source = ("local function X() return { X = {} } end return X, X()"):gsub("X", secret)
_G[secret:upper()] = class
_G.registry, _G.planted = registry, {
  setmetatable({}, class),
  setmetatable({}, { __name = secret }),
  { load(source)() },
  { load(source, "=" .. secret)() },
  { load(source, "@" .. secret .. ".lua")() },
}
