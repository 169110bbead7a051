local name, now = unpack(ARGV)
return is_live(session_key(name), now) and redis.call('HMGET', session_key(name), 'document', 'version')
