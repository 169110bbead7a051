local key, value, now, lifetime = unpack(ARGV)
redis.call('HSET', key, 'value', value)
keep(key, now, lifetime)
