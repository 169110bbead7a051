local id, request, cursor_key, cursor, cap_bytes, cap_items, free_repeats, now = unpack(ARGV)
local cost, limit = { unpack(ARGV, 9, 11) }, { unpack(ARGV, 12, 14) }
local page, max_pages = unpack(ARGV, 15, 16)
local key, stale = result_key(id), { 'stale', { 0, 0, 0 } }
if not is_live(key, now) then return stale end

local bytes, items, repeats = earlier_request(id, request)
if bytes and (bytes ~= cap_bytes or items ~= cap_items) then return stale end
local is_free = bytes and tonumber(repeats) < tonumber(free_repeats)
if not is_free then
  local before = spent(id)
  for at = 1, 3 do
    if tonumber(cost[at]) > math.max(0, limit[at] - before[at]) then return { 'declined', before } end
  end
  for at, field in ipairs({ 'bytes', 'items', 'pages' }) do redis.call('HINCRBY', key, field, cost[at]) end
end
local entry = table.concat({ cap_bytes, cap_items, bytes and integer(repeats + 1) or 0 }, ' ')
redis.call('HSET', key, 'ask:' .. request, entry)
redis.call('HSETNX', key, 'at:' .. cursor_key, cursor)
add_page(id, cursor_key, page, max_pages)
-- The result keeps the lifetime that its issuer gave it, whoever reads it.
mark_read(id, now, redis.call('HGET', key, 'ttl'))
return { is_free and 'free' or 'paid', spent(id) }
