local now = unpack(ARGV)
local due = {}
for _, name in expired(DUE, now) do
  if is_live(session_key(name), now) then due[#due + 1] = name end
end
return due
