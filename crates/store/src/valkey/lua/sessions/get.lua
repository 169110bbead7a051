local now = unpack(ARGV)
return is_live(KEYS[1], now) and redis.call('HMGET', KEYS[1], 'document', 'version')
