local id, upload, chunks, size, record, cursor_key, cursor, max_bytes, now, ttl, page, max_pages = unpack(ARGV)
if redis.call('HLEN', upload_key(upload)) ~= tonumber(chunks) then
  return redis.error_reply('ERR an upload was lost')
end
if has_result(id, now) then
  redis.call('UNLINK', upload_key(upload))
elseif is_live(result_key(id), now) and redis.call('HGET', SIZES, id) == size then
  -- Only the payload was lost, so the result keeps its cursors and what it has spent.
  redis.call('RENAME', upload_key(upload), payload_key(id))
  mark_read(id, now, redis.call('HGET', result_key(id), 'ttl'))
else
  drop_result(id)
  evict_to(max_bytes, now)
  redis.call('RENAME', upload_key(upload), payload_key(id))
  redis.call('HSET', result_key(id), 'record', record, 'ttl', ttl, 'bytes', 0, 'items', 0, 'pages', 0)
  redis.call('HSET', SIZES, id, size)
  redis.call('HINCRBY', META, 'bytes', size)
  mark_read(id, now, ttl)
end
redis.call('HSETNX', result_key(id), 'at:' .. cursor_key, cursor)
add_page(id, cursor_key, page, max_pages)
