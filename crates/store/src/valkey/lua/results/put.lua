local upload = KEYS[7]
local id, chunks, size, record, now, ttl = unpack(ARGV)
if has_result(id, RESULT, PAYLOAD, now) then
  redis.call('UNLINK', upload)
elseif redis.call('HLEN', upload) ~= tonumber(chunks) then
  redis.call('UNLINK', upload)
  return redis.error_reply('ERR an upload was lost')
elseif is_live(RESULT, now) and redis.call('HGET', SIZES, id) == size then
  -- Only the payload was lost, so the result keeps its cursors and what it has spent.
  redis.call('RENAME', upload, PAYLOAD)
  mark_read(id, now, redis.call('HGET', RESULT, 'ttl'))
else
  redis.call('UNLINK', RESULT)
  redis.call('RENAME', upload, PAYLOAD)
  redis.call('HSET', RESULT, 'record', record, 'ttl', ttl, 'bytes', 0, 'items', 0, 'pages', 0)
  forget_size(META, 'bytes', SIZES, id)
  redis.call('HSET', SIZES, id, size)
  redis.call('HINCRBY', META, 'bytes', size)
  mark_read(id, now, ttl)
end
add_cursor(unpack(ARGV, 7, 10))
