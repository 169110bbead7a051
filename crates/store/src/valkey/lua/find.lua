local id, cursor_key, request, now = unpack(ARGV)
local record, cursor = unpack(redis.call('HMGET', result_key(id), 'record', 'at:' .. cursor_key))
if not (cursor and has_result(id, now)) then return false end
local bytes, items = earlier_request(id, request)
return { redis.call('HGET', SIZES, id), record, cursor, spent(id), bytes and { bytes, items } or false }
