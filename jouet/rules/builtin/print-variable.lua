local command = jouet.command

local function is_secret(name)
  return name == name:upper() and (jouet.names_secret(name) or name:find("DATABASE_URL$"))
end

local function prints(name)
  return "This prints the secret in " .. name .. "."
end

if command.program == "echo" or command.program == "printf" then
  for _, word in ipairs(command.args) do
    for brace, name, after in word:gmatch("%$({?)([%a_][%w_]*)(:?.?)") do
      local whole = brace == "" or after == "}" or after == ":-"
      if whole and is_secret(name) then return prints(name) end
    end
  end
  return
end

if #command.wrappers > 0 and not command.program:find("env$") then return end
for _, name in ipairs(command.args) do
  if is_secret(name) then return prints(name) end
end
if #command.args > 0 then return end

-- All of the environment is printed, unless a later grep picks something harmless out of it.
local CUES = { "key", "token", "secret", "pass", "cred", "auth", "api", "aws", "database", "db_", "url" }
for position = command.position + 1, command.position + #command.piped_to do
  local stage = jouet.commands[position]
  if (stage.program:find("grep") or stage.program == "rg") and not stage.flags["-v"] then
    local pattern = table.concat(stage.argv, " ", 2):lower()
    for _, cue in ipairs(CUES) do
      if pattern:find(cue, 1, true) then return "This prints variables that may hold secrets." end
    end
    for _, service in ipairs({ "openai", "anthropic", "stripe", "github", "supabase", "azure" }) do
      if pattern:find(service) then return "This prints variables that may hold secrets." end
    end
    return
  end
end
return "This prints the whole environment, with any tokens in it."
