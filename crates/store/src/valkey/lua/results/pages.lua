local id, cursor_key, now = unpack(ARGV)
return has_result(id, RESULT, PAYLOAD, now) and redis.call('HGET', RESULT, 'pages:' .. cursor_key)
