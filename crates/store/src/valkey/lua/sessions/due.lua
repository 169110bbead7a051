local by_due, by_expiry = unpack(KEYS)
local now, due = tonumber(ARGV[1]), {}
for _, name in ipairs(redis.call('ZRANGEBYSCORE', by_due, '-inf', ARGV[1], 'LIMIT', 0, 1000)) do
  if tonumber(redis.call('ZSCORE', by_expiry, name) or 0) > now then due[#due + 1] = name end
end
return due
