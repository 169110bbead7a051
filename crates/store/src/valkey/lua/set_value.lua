local key, value, now, lifetime = unpack(ARGV)
redis.call('HSET', key, 'value', value)
set_expiry(key, now, lifetime)
