local now, expected, new = unpack(ARGV)
if not is_live(RESULT, now) or (redis.call('HGET', RESULT, 'annex') or '') ~= expected then return 0 end
redis.call('HSET', RESULT, 'annex', new)
return 1
