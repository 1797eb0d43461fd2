local LONG_SLEEP = 10

local function set(words)
  local members = {}
  for word in words:gmatch("[^,%s][^,]*") do
    members[word] = true
  end
  return members
end

local PROBES = set(
  "curl, wget, nc, ps, pgrep, lsof, ss, netstat, pg_isready, gh run, gh pr checks, gh pr view, "
    .. "gh pr status, gh api, docker ps, docker logs, docker inspect, docker compose ps, "
    .. "docker compose logs, kubectl get, kubectl logs, pitchfork status, pitchfork logs, "
    .. "jouet job ls, jouet job logs, jouet pr status"
)
local READERS = set("cat, tail, head, grep, wc, ls, test, [, [[")

local function probes(command)
  local words = command.program
  for index = 2, 4 do
    if PROBES[words] then
      return true
    end
    words = words .. " " .. (command.subcommands[index - 1] or command.argv[index] or "")
  end
  return words:find("^kill %-0 ") ~= nil
end

local sleep = jouet.command
if sleep.background then
  return false
end

-- A loop over a list or its input, or one that never ends, may sleep only to pace its work.
local function loop_polls()
  local function says(pattern)
    return jouet.call.text:find("%f[%w]" .. pattern)
  end
  local endless = says("while%s+true") or says("while%s+:")
  if says("until%s") or (says("while%s") and not endless and not says("read%s")) then
    return true
  end
  local ends_early = says("break%f[%W]") or says("exit%f[%W]")
  local repeats = endless or says("seq%s") or says("%d+%.%.%d+}")
  for _, command in ipairs(jouet.commands) do
    local looks = probes(command) or (ends_early and READERS[command.program])
    if command.in_loop and looks and (ends_early or repeats) then
      return true
    end
  end
end

if sleep.in_loop and loop_polls() then
  return true
end

local length = 0
for _, part in ipairs(sleep.args) do
  length = length + (jouet.seconds(part) or 0)
end
if length < LONG_SLEEP then
  return false
end
for position = sleep.position + 1, #jouet.commands do
  local command = jouet.commands[position]
  local filters = #jouet.commands[position - 1].piped_to > 0
  if probes(command) or (READERS[command.program] and not filters) then
    return true
  end
end
