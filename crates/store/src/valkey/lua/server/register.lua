-- Gives each field its value unless it has one, and returns the values.
local values = {}
for at = 1, #ARGV, 2 do
  local field, value = ARGV[at], ARGV[at + 1]
  -- Reading first lets a replica register with a server that takes no writes for now.
  if redis.call('HEXISTS', KEYS[1], field) == 0 then redis.pcall('HSET', KEYS[1], field, value) end
  values[#values + 1] = redis.call('HGET', KEYS[1], field)
end
return values
