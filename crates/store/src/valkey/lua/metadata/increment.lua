local key, limit, now, lifetime = KEYS[1], unpack(ARGV)
local count = is_live(key, now) and tonumber(redis.call('HGET', key, 'value')) or 0
if count >= tonumber(limit) then return 0 end
redis.call('HSET', key, 'value', integer(count + 1))
if count == 0 then set_expiry(key, now, lifetime) end
return 1
