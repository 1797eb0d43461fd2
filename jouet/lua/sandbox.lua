-- Builds the world that a script lives in. Whatever is not named here is out of its reach.
local max_instructions = ...
local STEP = 1000

local file, stopped, missing, line
local api, known = {}, {}

local function current_line()
  for level = 2, 10 do
    local frame = debug.getinfo(level, "Sl")
    if frame and frame.source == file then return frame.currentline end
  end
end

local function stop(reason)
  if not stopped then
    stopped = reason
    line = current_line()
  end
  error(stopped, 0)
end

local env = {}
for name in ([[
  assert error ipairs math next pairs rawequal rawget rawlen rawset select string table
  tonumber tostring type utf8
]]):gmatch("%S+") do
  env[name] = _G[name]
end
env._G = env
string.dump = nil

local function unless_stopped(...)
  if stopped then error(stopped, 0) end
  return ...
end

function env.pcall(...)
  return unless_stopped(pcall(...))
end

-- Lua's own xpcall would run the handler inside the hook, where no instruction is counted.
function env.xpcall(body, handler, ...)
  local results = table.pack(env.pcall(body, ...))
  if results[1] then return table.unpack(results, 1, results.n) end
  return false, handler(results[2])
end

-- A finalizer runs uncounted too, and even after the script has ended.
function env.setmetatable(value, meta)
  if type(meta) == "table" and rawget(meta, "__gc") ~= nil then
    error("__gc is not available", 2)
  end
  return setmetatable(value, meta)
end

function env.getmetatable(value)
  return type(value) == "table" and getmetatable(value) or nil
end

-- These two can loop in C for as long as they are told to, without using memory.
local rep, move = string.rep, table.move

function string.rep(text, times, separator)
  if text == "" and (separator or "") == "" then return "" end
  return rep(text, times, separator)
end

function table.move(from, first, last, ...)
  if last + 0.0 - first > max_instructions then error("too many elements to move", 2) end
  return move(from, first, last, ...)
end

env.jouet = setmetatable({}, {
  __metatable = false,
  __index = function(_, name)
    if known[name] then return api[name] end
    missing = type(name) == "string" and name:match("^[%a_][%w_]*$") or nil
    stop("there is no jouet." .. tostring(name))
  end,
})

local sandbox, chunk = {}, nil
local spent = 0

local function count()
  spent = spent + STEP
  if spent > max_instructions then
    stop("it ran past " .. max_instructions .. " instructions")
  end
end

function sandbox.provide(name, value)
  api[name], known[name] = value, true
end

-- The script gets a Lua function, and so never holds a Python object.
function sandbox.offer(name, host)
  sandbox.provide(name, function(...)
    local ok, result = host(...)
    if ok then return result end
    -- After a tail call the frame above is ours, and its line would mean nothing to the author.
    error("jouet." .. name .. ": " .. result, debug.getinfo(2, "S").source == file and 2 or 0)
  end)
end

function sandbox.make_global(name)
  env[name] = api[name]
end

function sandbox.load(source, name)
  local problem
  file = "@" .. name
  chunk, problem = load(source, file, "t", env)
  return problem
end

local function counted()
  debug.sethook(count, "", STEP)
  return (chunk())
end

function sandbox.run()
  local ok, result = pcall(counted)
  debug.sethook()
  if stopped then return false, stopped, missing, line end
  if not ok and type(result) ~= "string" then result = "it raised a " .. type(result) end
  return ok, result, nil, nil
end

return sandbox
