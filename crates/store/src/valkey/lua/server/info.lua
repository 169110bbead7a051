-- The key only chooses the server. An ACL may forbid the command.
local sections = {}
for at, name in ipairs(ARGV) do
  sections[at] = redis.pcall('INFO', name)
  if type(sections[at]) ~= 'string' then return '' end
end
return table.concat(sections)
