-- Format 1. Every script starts with this file. Times are milliseconds since 1970.

local META = 'weir:meta' -- format, signer, and the bytes of all payloads
local SIZES = 'weir:results:size' -- apart from the results, so that the total survives their loss
local BY_READ = 'weir:results:read'
local BY_EXPIRY = 'weir:results:expiry'
local SESSIONS = 'weir:sessions:expiry'
local DUE = 'weir:sessions:due'

-- Fields: record, ttl, expires_at; bytes, items and pages spent; `at:KEY` cursors; `ask:REQUEST` caps;
-- `pages:KEY` fingerprints, one on each line
local function result_key(id) return 'weir:result:' .. id end
-- Chunks by number, from 0. An upload becomes a payload when it is whole.
local function payload_key(id) return 'weir:payload:' .. id end
local function upload_key(id) return 'weir:upload:' .. id end
-- Fields: form, result
local function form_key(hash) return 'weir:form:' .. hash end
-- Fields: document, version, level, agents, expires_at; `report:TASK` reports
local function session_key(name) return 'weir:session:' .. name end
-- The part of SESSIONS that has the same caller. A name is the JSON of [caller, id].
local function caller_sessions(name) return SESSIONS .. ':' .. cjson.encode(cjson.decode(name)[1]) end
-- Counters (`weir:tally:KEY`) and expiring values (`weir:note:KEY`) have value and expires_at.
-- `weir:issuers` and `weir:modes` map a name to a value.

-- How long the server keeps a key after Weir takes it to have expired. Replicas' clocks differ.
local GRACE = 60000

-- Lua would write a large number with an exponent.
local function integer(number) return string.format('%.0f', number) end

local function is_live(key, now)
  return tonumber(redis.call('HGET', key, 'expires_at') or 0) > tonumber(now)
end

local function set_expiry(key, now, lifetime)
  redis.call('HSET', key, 'expires_at', integer(now + lifetime))
  redis.call('PEXPIRE', key, integer(lifetime + GRACE))
end

-- The size of every chunk but a payload's last. An empty payload has one empty chunk.
local CHUNK = 512 * 1024

local function has_payload(id)
  local size = redis.call('HGET', SIZES, id)
  return size and redis.call('HLEN', payload_key(id)) == math.max(1, math.ceil(size / CHUNK))
end

local function has_result(id, now) return is_live(result_key(id), now) and has_payload(id) end

local function mark_read(id, now, lifetime)
  set_expiry(result_key(id), now, lifetime)
  redis.call('PEXPIRE', payload_key(id), integer(lifetime + GRACE))
  redis.call('ZADD', BY_READ, now, id)
  redis.call('ZADD', BY_EXPIRY, integer(now + lifetime), id)
end

local function spent(id)
  return redis.call('HMGET', result_key(id), 'bytes', 'items', 'pages')
end

-- The cap, in bytes and items, under which a request was first answered, and its repeats since.
local function earlier_request(id, request)
  return string.match(redis.call('HGET', result_key(id), 'ask:' .. request) or '', '(%d+) (%d+) (%d+)')
end

local function add_page(id, cursor_key, page, max_pages)
  if page == '' then return end
  local field, lines = 'pages:' .. cursor_key, { page }
  for other in string.gmatch(redis.call('HGET', result_key(id), field) or '', '[^\n]+') do
    if other ~= page and #lines < tonumber(max_pages) then lines[#lines + 1] = other end
  end
  redis.call('HSET', result_key(id), field, table.concat(lines, '\n'))
end

local function total() return tonumber(redis.call('HGET', META, 'bytes') or 0) end

local function drop_result(id)
  -- Deleting comes first: a server that is out of memory lets a script write only once it has begun to.
  redis.call('UNLINK', result_key(id), payload_key(id))
  redis.call('HSET', META, 'bytes', integer(total() - (redis.call('HGET', SIZES, id) or 0)))
  redis.call('HDEL', SIZES, id)
  redis.call('ZREM', BY_READ, id)
  redis.call('ZREM', BY_EXPIRY, id)
end

local function expired(index, now)
  return ipairs(redis.call('ZRANGEBYSCORE', index, '-inf', now, 'LIMIT', 0, 1000))
end

-- Drops expired results, then the least recently read until at most `max_bytes` bytes stay.
local function evict_to(max_bytes, now)
  for _, id in expired(BY_EXPIRY, now) do drop_result(id) end
  while total() > tonumber(max_bytes) do
    local oldest = redis.call('ZRANGE', BY_READ, 0, 0)[1]
    if not oldest then return end
    drop_result(oldest)
  end
end

local function drop_session(name)
  redis.call('UNLINK', session_key(name))
  redis.call('ZREM', SESSIONS, name)
  redis.call('ZREM', caller_sessions(name), name)
  redis.call('ZREM', DUE, name)
end

