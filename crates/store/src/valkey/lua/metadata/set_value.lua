local value, now, lifetime = unpack(ARGV)
redis.call('HSET', KEYS[1], 'value', value)
set_expiry(KEYS[1], now, lifetime)
