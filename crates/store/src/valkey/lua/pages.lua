local id, cursor_key, now = unpack(ARGV)
return has_result(id, now) and redis.call('HGET', result_key(id), 'pages:' .. cursor_key)
