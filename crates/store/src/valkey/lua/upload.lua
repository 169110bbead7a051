local upload, index, chunk = unpack(ARGV)
redis.call('HSET', upload_key(upload), index, chunk)
redis.call('PEXPIRE', upload_key(upload), GRACE)
