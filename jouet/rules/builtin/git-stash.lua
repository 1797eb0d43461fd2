local command = jouet.command
local action = command.subcommands[2]
local reads_only = action == "list" or action == "show" or action == "create"
local by_hash = action == "apply" and (command.args[1] or ""):match("^%x%x%x%x%x%x+$")
return not (reads_only or by_hash) and jouet.worktrees() > 1
