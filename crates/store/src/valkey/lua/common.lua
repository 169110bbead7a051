-- Every script starts with this file. Times are milliseconds since 1970.

-- How long the server keeps a key after Weir takes it to have expired, at most.
local GRACE = 60000

-- Lua would write a large number with an exponent.
local function integer(number) return string.format('%.0f', number) end

local function is_live(key, now)
  return tonumber(redis.call('HGET', key, 'expires_at') or 0) > tonumber(now)
end

local function expire_on_server(key, lifetime)
  redis.call('PEXPIRE', key, integer(lifetime + math.min(GRACE, 4 * lifetime)))
end

local function set_expiry(key, now, lifetime)
  redis.call('HSET', key, 'expires_at', integer(now + lifetime))
  expire_on_server(key, lifetime)
end

-- Takes an entry's size out of `sizes`, and out of the total in the `field` of `meta`.
local function forget_size(meta, field, sizes, id)
  local size = tonumber(redis.call('HGET', sizes, id) or 0)
  -- A server that evicts keys may have lost the total and kept the sizes.
  redis.call('HSET', meta, field, integer(math.max(0, (redis.call('HGET', meta, field) or 0) - size)))
  redis.call('HDEL', sizes, id)
  return size
end

