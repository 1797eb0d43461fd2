local NAMED, LONGEST_NAME = 3, 60

local function first(list, separator)
  return table.concat(list, separator, 1, math.min(#list, NAMED))
end

local paths = jouet.discards()
local saved = jouet.save_snapshot()
local unsaved = saved and first(saved.unsaved, "; ") or ""

local message
if #paths > 0 then
  local names = {}
  for i = 1, math.min(#paths, NAMED) do
    names[i] = #paths[i] > LONGEST_NAME and "…" .. paths[i]:sub(-LONGEST_NAME) or paths[i]
  end
  local more = #paths > NAMED and (" and %d more"):format(#paths - NAMED) or ""
  local name = jouet.command.subcommands[1] or jouet.command.args[1]
  message = ("`git %s` discards uncommitted work in %s%s."):format(name, first(names, ", "), more)
elseif unsaved == "" or saved.loses then
  return
else
  message = "This may discard uncommitted work."
end

if not saved then return message end
if saved.stop then
  return ("%s It can't be saved first: %s. Commit, move or delete that work yourself."):format(
    message, unsaved)
end
if #saved.restore == 0 then
  return ("%s Nothing was saved: %s."):format(message, unsaved)
end
local copy = "A copy"
if unsaved ~= "" then
  message, copy = ("%s Not all of it was saved: %s."):format(message, unsaved), "A copy of the rest"
end
message = ("%s %s is kept for %d days: `%s` brings it back."):format(
  message, copy, saved.days, first(saved.restore, "`, `"))
if saved.guessed then
  message = message .. " jouet can't tell which folder this runs in, and saved no work elsewhere."
end
return #saved.restore > NAMED and message .. " `jouet snapshots` lists the others." or message
