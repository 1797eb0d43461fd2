local NAMED, LONGEST_NAME = 3, 60

local function first(list, separator)
  return table.concat(list, separator, 1, math.min(#list, NAMED))
end

local function named(paths)
  local names = {}
  for i = 1, math.min(#paths, NAMED) do
    names[i] = #paths[i] > LONGEST_NAME and "…" .. paths[i]:sub(-LONGEST_NAME) or paths[i]
  end
  return first(names, ", ") .. (#paths > NAMED and (" and %d more"):format(#paths - NAMED) or "")
end

local function name_of(command)
  return ("`git %s`"):format(command.subcommands[1] or command.args[1])
end

-- A rule speaks once for a line, so this also names what the line's later commands destroy.
local function later_losses(paths)
  local seen, parts = {}, {}
  for _, path in ipairs(paths) do seen[path] = true end
  for position = (jouet.command.position or #jouet.commands) + 1, #jouet.commands do
    local command, new = jouet.commands[position], {}
    for _, path in ipairs(command.program == "git" and jouet.discards(position) or {}) do
      if not seen[path] then new[#new + 1], seen[path] = path, true end
    end
    if #new > 0 and #parts == NAMED then return table.concat(parts) .. ", and others in more" end
    if #new > 0 then parts[#parts + 1] = (", and %s in %s"):format(name_of(command), named(new)) end
  end
  return table.concat(parts)
end

local paths = jouet.discards()
local saved = jouet.save_snapshot()
local unsaved = saved and first(saved.unsaved, "; ") or ""

local message
if #paths > 0 then
  message = ("%s discards uncommitted work in %s%s."):format(
    name_of(jouet.command), named(paths), later_losses(paths))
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
