local id, request, cap_bytes, cap_items, free_repeats, now = unpack(ARGV)
local cost, limit = { unpack(ARGV, 7, 9) }, { unpack(ARGV, 10, 12) }
local stale = { 'stale', { 0, 0, 0 } }
if not is_live(RESULT, now) then return stale end

local bytes, items, repeats = earlier_request(request)
if bytes and (bytes ~= cap_bytes or items ~= cap_items) then return stale end
local is_free = bytes and tonumber(repeats) < tonumber(free_repeats)
if not is_free then
  local before = spent()
  for at = 1, 3 do
    if tonumber(cost[at]) > math.max(0, limit[at] - before[at]) then return { 'declined', before } end
  end
  for at, field in ipairs({ 'bytes', 'items', 'pages' }) do redis.call('HINCRBY', RESULT, field, cost[at]) end
end
local entry = table.concat({ cap_bytes, cap_items, bytes and integer(repeats + 1) or 0 }, ' ')
redis.call('HSET', RESULT, 'ask:' .. request, entry)
add_cursor(unpack(ARGV, 13, 16))
-- The result keeps the lifetime that its issuer gave it, whoever reads it.
mark_read(id, now, redis.call('HGET', RESULT, 'ttl'))
return { is_free and 'free' or 'paid', spent() }
