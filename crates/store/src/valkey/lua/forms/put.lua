local epoch_bytes = tonumber(ARGV[3])
local earlier, added = {}, 0
for at = 4, #KEYS do
  local key, id, form, result = KEYS[at], unpack(ARGV, 3 * at - 8, 3 * at - 6)
  earlier[at - 3] = redis.call('HGET', key, 'form')
  if not earlier[at - 3] then
    redis.call('HSET', key, 'form', form, 'result', result)
    added = added + index(key, id, NOW)
  end
end
if added > 0 and redis.call('HINCRBY', META, 'epoch_bytes', added) > epoch_bytes then
  redis.call('HSET', META, 'epoch_at', NOW, 'epoch_bytes', 0)
end
return earlier
