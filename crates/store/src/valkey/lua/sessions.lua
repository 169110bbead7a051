local now = unpack(ARGV)
return redis.call('ZREVRANGEBYSCORE', SESSIONS, '+inf', '(' .. now)
