return is_live(RESULT, ARGV[1]) and (redis.call('HGET', RESULT, 'annex') or '')
