local id, cursor_key, request, now = unpack(ARGV)
local record, cursor = unpack(redis.call('HMGET', RESULT, 'record', 'at:' .. cursor_key))
if not (cursor and has_result(id, RESULT, PAYLOAD, now)) then return false end
local bytes, items = earlier_request(request)
return { redis.call('HGET', SIZES, id), record, cursor, spent(), bytes and { bytes, items } or false }
