local id, now = unpack(ARGV)
return has_result(id, now) and redis.call('HGET', result_key(id), 'record')
