local session, by_expiry = unpack(KEYS)
local name, seen_expiry = unpack(ARGV)
-- The session may have been used since it was chosen.
if tonumber(redis.call('ZSCORE', by_expiry, name) or 0) > tonumber(seen_expiry) then return end
redis.call('UNLINK', session)
for at = 2, #KEYS do redis.call('ZREM', KEYS[at], name) end
