local format, signer = unpack(ARGV)
-- Reading first lets a replica register with a server that takes no writes for now.
if redis.call('HEXISTS', META, 'format') == 0 then redis.call('HSET', META, 'format', format) end
if redis.call('HEXISTS', META, 'signer') == 0 then redis.call('HSET', META, 'signer', signer) end
return redis.call('HMGET', META, 'format', 'signer')
