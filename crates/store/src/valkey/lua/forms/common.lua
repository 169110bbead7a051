-- The key of each form follows these. The forms' own arguments follow the first three.
local META, SIZES, BY_USE = unpack(KEYS, 1, 3)
local NOW, OVERHEAD = unpack(ARGV, 1, 2)

-- Counts a form towards the limit. It then needs no expiry on the server, and without one it is safe
-- from the `volatile-*` eviction policies.
local function index(key, id, used_at)
  local size = redis.call('HSTRLEN', key, 'form') + OVERHEAD
  redis.call('ZADD', BY_USE, used_at, id)
  forget_size(META, 'form_bytes', SIZES, id)
  redis.call('HSET', SIZES, id, size)
  redis.call('HINCRBY', META, 'form_bytes', size)
  redis.call('PERSIST', key)
  return size
end

