-- The entry's own keys follow these.
local meta, sizes, by_use, by_expiry = unpack(KEYS, 1, 4)
local field, id, seen_score, counter = unpack(ARGV)
-- Since the survey, another replica may have read the entry, or dropped it.
local score = redis.call('ZSCORE', counter == '' and by_expiry or by_use, id)
if not score or tonumber(score) ~= tonumber(seen_score) then return 0 end

-- Deleting comes first: a server that is out of memory lets a script write only once it has begun to.
redis.call('UNLINK', unpack(KEYS, 5))
redis.call('ZREM', by_use, id)
redis.call('ZREM', by_expiry, id)
forget_size(meta, field, sizes, id)
if counter ~= '' then redis.call('HINCRBY', meta, counter, 1) end
return 1
