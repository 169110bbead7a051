local id, bookmark, request, now = unpack(ARGV)
local record, cursor = unpack(redis.call('HMGET', result_key(id), 'record', 'at:' .. bookmark))
if not (cursor and has_result(id, now)) then return false end
local bytes, items = earlier(id, request)
return { redis.call('HGET', SIZES, id), record, cursor, spent(id), bytes and { bytes, items } or false }
