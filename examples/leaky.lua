-- A small server loop with a leak: every request opens a session, but only some close theirs.

local Session = {}
Session.__index = Session

local sessions = {}

local function open_session(id, user)
  local session = setmetatable({ id = id, user = user, opened = os.time(), hits = 0 }, Session)
  sessions[id] = session
  return session
end

function Session:close()
  sessions[self.id] = nil
end

local function parse(line)
  local request = {}
  for key, value in line:gmatch("(%w+)=(%w+)") do
    request[key] = value
  end
  return request
end

local function handle(id, line)
  local request = parse(line)
  local session = sessions[id] or open_session(id, request.user)
  session.hits = session.hits + 1
  if request.page == "missing" then
    return "404 " .. id -- The bug: this path forgets to close the session.
  end
  session:close()
  return "200 " .. id
end

local requests = tonumber(arg[1]) or 100000
for id = 1, requests do
  local page = id % 4 == 0 and "missing" or "home"
  handle(id, ("user=user%d page=%s"):format(id % 50, page))
end
print(("served %d requests"):format(requests))
