local id, index = unpack(ARGV)
return redis.call('HGET', payload_key(id), index)
