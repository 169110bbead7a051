local meta, sizes, by_use, by_expiry = unpack(KEYS)
local field, expired_at, max_expired, max_oldest = unpack(ARGV)

local function first(index, last_score, count)
  local found, entries = redis.call('ZRANGEBYSCORE', index, '-inf', last_score, 'WITHSCORES', 'LIMIT', 0, count), {}
  for at = 1, #found, 2 do
    entries[#entries + 1] = { found[at], found[at + 1], redis.call('HGET', sizes, found[at]) or 0 }
  end
  return entries
end

return { redis.call('HGET', meta, field) or 0, first(by_expiry, expired_at, max_expired), first(by_use, '+inf', max_oldest) }
