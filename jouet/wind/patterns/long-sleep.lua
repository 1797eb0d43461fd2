local LONG_SLEEP = 10

if jouet.command.background then
  return false
end

-- `sleep 1m 30s` sleeps for the sum. A length that can't be read, such as $DELAY, counts as long.
local length = 0
for _, part in ipairs(jouet.command.args) do
  length = length + (jouet.seconds(part) or LONG_SLEEP)
end
return length >= LONG_SLEEP
