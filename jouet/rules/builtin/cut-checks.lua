-- Bash spells it PIPESTATUS, and zsh pipestatus.
if jouet.command.pipefail or jouet.call.text:lower():find("%${?pipestatus") then
  return false
end
for _, program in ipairs(jouet.command.piped_to) do
  if program == "head" or program == "tail" then
    return true
  end
end
