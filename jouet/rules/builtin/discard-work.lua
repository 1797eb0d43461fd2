local NAMED, LONGEST_NAME, STASHES_NAMED = 3, 100, 10

if jouet.command.subcommands[1] == "stash" then
  local stashes = jouet.stashes()
  if #stashes == 0 then return end
  local older = #stashes - STASHES_NAMED
  return ("This drops stashed work. The stash held %s%s, newest first. "
    .. "`git stash store HASH` brings one back, until git prunes it."):format(
    table.concat(stashes, ", ", 1, math.min(#stashes, STASHES_NAMED)),
    older > 0 and (" and %d more that `git fsck` finds"):format(older) or "")
end

local paths = jouet.discards()
if #paths == 0 then return end

local names = {}
for i = 1, math.min(#paths, NAMED) do
  names[i] = #paths[i] > LONGEST_NAME and "…" .. paths[i]:sub(-LONGEST_NAME) or paths[i]
end
local more = #paths > NAMED and (" and %d more"):format(#paths - NAMED) or ""
local message = ("`git %s` discards uncommitted work in %s%s."):format(
  jouet.command.subcommands[1], table.concat(names, ", "), more)

local saved = jouet.save_snapshot()
if not saved then return message end

local unsaved = table.concat(saved.unsaved, "; ", 1, math.min(#saved.unsaved, NAMED))
if #saved.restore == 0 then
  return ("%s Nothing was saved: %s."):format(message, unsaved)
end
message = ("%s A copy is kept for %d days: `%s` brings it back."):format(
  message, saved.days, table.concat(saved.restore, "`, `", 1, math.min(#saved.restore, NAMED)))
if #saved.restore > NAMED then
  message = message .. " `jouet snapshots` lists the others."
end
return unsaved == "" and message or ("%s Not all of it was saved: %s."):format(message, unsaved)
