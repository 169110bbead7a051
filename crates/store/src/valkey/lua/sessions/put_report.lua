local field, report = unpack(ARGV)
if redis.call('EXISTS', KEYS[1]) == 0 then return redis.error_reply('ERR the session is gone') end
redis.call('HSET', KEYS[1], field, report)
