local key, now = unpack(ARGV)
return is_live(key, now) and redis.call('HGET', key, 'value')
