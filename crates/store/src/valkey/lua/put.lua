local id, upload, chunks, size, record, cursor_key, cursor, max_bytes, now, ttl, page, max_pages = unpack(ARGV)
if redis.call('HLEN', upload_key(upload)) ~= tonumber(chunks) then
  return redis.error_reply('ERR an upload was lost')
end
if has_result(id, now) then
  redis.call('UNLINK', upload_key(upload))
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
