-- The size of every chunk but a payload's last. An empty payload has one empty chunk.
local CHUNK = 512 * 1024

local META, SIZES, BY_READ, BY_EXPIRY, RESULT, PAYLOAD = unpack(KEYS, 1, 6)

local function has_result(id, result, payload, now)
  local size = is_live(result, now) and redis.call('HGET', SIZES, id)
  return size and redis.call('HLEN', payload) == math.max(1, math.ceil(size / CHUNK))
end

local function mark_read(id, now, lifetime)
  set_expiry(RESULT, now, lifetime)
  expire_on_server(PAYLOAD, lifetime)
  redis.call('ZADD', BY_READ, now, id)
  redis.call('ZADD', BY_EXPIRY, integer(now + lifetime), id)
end

local function spent()
  return redis.call('HMGET', RESULT, 'bytes', 'items', 'pages')
end

-- The cap, in bytes and items, under which a request was first answered, and its repeats since.
local function earlier_request(request)
  return string.match(redis.call('HGET', RESULT, 'ask:' .. request) or '', '(%d+) (%d+) (%d+)')
end

local function add_cursor(key, cursor, page, max_pages)
  redis.call('HSETNX', RESULT, 'at:' .. key, cursor)
  if page == '' then return end
  local field, lines = 'pages:' .. key, { page }
  for other in string.gmatch(redis.call('HGET', RESULT, field) or '', '[^\n]+') do
    if other ~= page and #lines < tonumber(max_pages) then lines[#lines + 1] = other end
  end
  redis.call('HSET', RESULT, field, table.concat(lines, '\n'))
end

