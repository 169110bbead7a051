return is_live(KEYS[1], ARGV[1]) and redis.call('HGET', KEYS[1], 'value')
