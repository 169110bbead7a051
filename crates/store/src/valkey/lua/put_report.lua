local name, field, report = unpack(ARGV)
if redis.call('EXISTS', session_key(name)) == 0 then return redis.error_reply('ERR the session is gone') end
redis.call('HSET', session_key(name), field, report)
