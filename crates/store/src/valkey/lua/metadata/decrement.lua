local key = KEYS[1]
local count = tonumber(redis.call('HGET', key, 'value') or 0)
if count > 1 then redis.call('HINCRBY', key, 'value', -1) else redis.call('UNLINK', key) end
